"""`container:`, with a stand-in for Apptainer that runs the command where it is."""

import contextlib
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from support import ROOT
from support.journals import as_first_released
from support.modules import script
from support.sessions import measure, refusal
from support.studies import Workspace

from varimap.errors import InputError
from varimap.measure import building, containers, journal

# The image sets MODE and its search paths. The variables follow Apptainer's rules.
STAND_IN = r"""[ "$1" != inspect ] || exec echo 'export MODE=image'
echo "rank $PMI_RANK: $*" >> "$CALLS"
options=$* passed=$(env | sed -n 's/^APPTAINERENV_\([A-Z_]*\)=.*/\1/p')
until [ "${1%.sif}" != "$1" ]; do shift; done
case $options in *--cleanenv*) unset VARIMAP_BLOCK ;; esac
export MODE=image PATH=$IMAGE_PATH:/usr/bin:/bin LD_LIBRARY_PATH=/image/lib
for name in $passed; do
  case $options in
    *--no-eval*) export "$name=$(printenv APPTAINERENV_$name)" ;;
    *) eval "export $name=\"$(printenv APPTAINERENV_$name | sed 's/"/\\"/g')\"" ;;
  esac
done
shift; PATH=${PREPEND_PATH:+$PREPEND_PATH:}$PATH${APPEND_PATH:+:$APPEND_PATH} exec "$@"
"""


@pytest.fixture
def calls(tmp_path, monkeypatch):
    script(tmp_path / "bin" / "apptainer", STAND_IN)
    (tmp_path / "my image.sif").write_bytes(b"an image")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("IMAGE_PATH", str(tmp_path / "inside"))
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return lambda: sorted((tmp_path / "calls").read_text().splitlines())


def test_the_launcher_is_outside_and_the_digest_is_recorded(tmp_path, calls):
    script(tmp_path / "inside" / "solver", "true")
    script(tmp_path / "bin" / "mpiexec", 'shift 2; PMI_RANK=0 "$@" && PMI_RANK=1 "$@"')
    container = {"image": "my image.sif", "args": "--bind /scratch"}
    experiment = {"command": "{launcher} solver deck", "options": {"ranks": 2}, "repeat": 1}
    assert measure(tmp_path, experiment | {"container": container}).frame["status"].tolist() == [
        "ok"
    ]
    assert calls() == [
        f"rank {n}: exec --bind /scratch --bind {tmp_path} {tmp_path}/my image.sif solver deck"
        for n in (0, 1)
    ]
    (path,) = journal.files(Workspace(tmp_path).journal)
    digest = hashlib.sha256(b"an image").hexdigest()
    assert next(journal.read(path))["provenance"]["image my image.sif"] == f"sha256:{digest}"


def test_all_of_a_pipeline_is_inside(tmp_path, calls):
    script(tmp_path / "inside" / "solver", "echo 7")
    experiment = {"command": "true | solver", "metrics": {"answer": r"(\d)"}, "repeat": 1}
    assert measure(tmp_path, experiment | {"container": "my image.sif"}).frame[
        "answer"
    ].tolist() == [7]
    assert len(calls()) == 1


def test_a_probe_is_the_images_own(tmp_path, calls):
    (tmp_path / "inside").mkdir()
    compile_it = [
        "cc",
        "-pthread",
        building.PROBES / "fileio.c",
        "-o",
        "inside/varimap-fileio",
        "-lm",
    ]
    subprocess.run(compile_it, cwd=tmp_path, check=True)
    experiment = {"benchmark": "fileio", "options": {"file_size": "1MiB"}, "repeat": 1}
    assert (
        measure(tmp_path, experiment | {"container": "my image.sif"}).frame["throughput"].min() > 0
    )
    assert "varimap-fileio" in calls()[0]


@pytest.mark.parametrize("args", ["", "--cleanenv", "--no-eval"])
def test_the_studys_variables_win_inside(tmp_path, calls, args):
    script(tmp_path / "inside" / "solver", 'echo "$MODE|$LD_LIBRARY_PATH|$PATH|$VARIMAP_BLOCK"')
    env = {"MODE": "{mode}", "PATH": "/a:$PATH:/z", "LD_LIBRARY_PATH": "/lib2:$LD_LIBRARY_PATH"}
    mode = 'a "b" `echo c` $HOME \\'
    experiment = {"command": "solver", "env": env, "options": {"mode": mode}, "repeat": 1}
    measure(tmp_path, experiment | {"container": {"image": "my image.sif", "args": args}})
    libraries = "/lib2" if args == "--no-eval" else "/lib2:/image/lib"
    (run,) = Workspace(tmp_path).records()
    assert run["stdout"] == f"{mode}|{libraries}|/a:{tmp_path}/inside:/usr/bin:/bin:/z|1\n"


def test_a_sites_libraries_are_extended():
    site = {"SINGULARITYENV_LD_LIBRARY_PATH": "/mpi", "LD_LIBRARY_PATH": "/host"}
    passed = containers.passing({"LD_LIBRARY_PATH": "/a:$LD_LIBRARY_PATH"}, site, evaluated=True)
    assert set(passed.values()) == {"/a:/mpi"}


def test_singularity_serves_and_a_run_in_its_own_folder_sees_the_study(tmp_path, calls):
    if shutil.which("apptainer", path=os.environ["PATH"].partition(":")[2]):
        pytest.skip("a real apptainer would be preferred")
    (tmp_path / "bin" / "apptainer").rename(tmp_path / "bin" / "singularity")
    (tmp_path / "deck").touch()
    experiment = {"command": "true", "files": ["deck"], "container": "my image.sif", "repeat": 1}
    assert measure(tmp_path, experiment).frame["status"].tolist() == ["ok"]
    assert f"exec --bind {tmp_path} {tmp_path}/my image.sif" in calls()[0]


def test_each_folder_is_bound_once_and_whole():
    folders = map(Path, ["/runs/x", "/a,b/study", "/a,b/study/.varimap"])
    line = shlex.split(containers.entry(Path("i.sif"), "", folders, {"PATH": ""}))
    assert line == ["apptainer", "exec", "--bind", r"/a\,b/study", "--bind", "/runs/x", "i.sif"]


@pytest.mark.parametrize(
    ("env", "args", "said"),
    [
        ({"MODE": "x"}, "", "image's own MODE"),
        ({"LD_LIBRARY_PATH": "/a"}, "", "LD_LIBRARY_PATH did not reach"),
        ({"OTHER": "x"}, "--cleanenv", "OTHER did not reach"),
        ({"OTHER": "x", "MODE": "x", "APPTAINERENV_MODE": "x"}, "--bind /etc", None),
    ],
)
def test_released_runs_whose_variables_stayed_outside(tmp_path, calls, env, args, said):
    container = {"image": "my image.sif", "args": args}
    experiment = {"command": "true", "env": env, "container": container, "repeat": 1}
    measure(tmp_path, experiment)
    as_first_released(Workspace(tmp_path).journal)
    with pytest.raises(InputError, match=said) if said else contextlib.nullcontext():
        assert len(measure(tmp_path, experiment).frame) == 1


def test_a_missing_image_is_refused(tmp_path, calls):
    assert "there is no image file" in refusal(tmp_path, {"command": "true", "container": "no.sif"})


def test_the_definition_copies_all_that_the_wheel_needs():
    listed = re.findall(
        r"^    (\S+) /opt/\S+$", (ROOT / "containers/varimap.def").read_text(), re.M
    )
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    bundled = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert {"src", "pyproject.toml", project["project"]["readme"], *bundled} <= set(listed)
    assert all((ROOT / name).exists() for name in listed)


def test_the_conda_environment_has_what_the_steps_import():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    *conda, pip = yaml.safe_load((ROOT / "envs/varimap.yaml").read_text())["dependencies"]
    listed = {each.replace(" ", "").replace("-base", "") for each in [*conda, *pip["pip"]]}
    assert {each for each in needed if not each.startswith(("snakemake", "typer"))} <= listed


def test_a_real_image(tmp_path):
    image = os.environ.get("VARIMAP_TEST_IMAGE")
    if not image or not shutil.which("apptainer"):
        pytest.skip(
            "containers cannot start without CAP_SYS_RESOURCE; where they can, build "
            "containers/varimap.def and set VARIMAP_TEST_IMAGE"
        )
    experiment = {"benchmark": "fileio", "options": {"file_size": "1MiB"}, "repeat": 1}
    assert measure(tmp_path, experiment | {"container": image}).frame["throughput"].min() > 0
