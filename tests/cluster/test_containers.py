"""`container:`, with a stand-in for Apptainer that runs the command where it is."""

import hashlib
import os
import re
import shutil
import subprocess
import tomllib

import pytest
import yaml
from support import ROOT
from support.modules import script
from support.sessions import measure, refusal
from support.studies import Workspace

from varimap.measure import building, journal

STAND_IN = """echo "rank $PMI_RANK: $*" >> "$CALLS"
until [ "${1%.sif}" != "$1" ]; do shift; done
shift; PATH=$IMAGE_PATH:$PATH exec "$@"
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
        f"rank {n}: exec --bind /scratch {tmp_path}/my image.sif solver deck" for n in (0, 1)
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
