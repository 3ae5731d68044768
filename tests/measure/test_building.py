import shlex

import pytest
from support import absent
from support.modules import script, use_modules
from support.sessions import measure, planned, refusal
from support.studies import SCRIPTS, Workspace

from varimap.errors import InputError
from varimap.measure import building


def built(folder, experiment):
    measured = planned(folder, experiment)
    building.build(measured.workload, measured.configurations.values())


def test_a_build_for_each_combination_that_it_names(tmp_path, monkeypatch):
    use_modules(monkeypatch, tmp_path, gnu="setenv WHO g", intel="setenv WHO i")
    experiment = {
        "modules": ["{cc}"],
        "build": "echo $WHO-{opt} | tee -a log > app-{cc}-{opt}",
        "command": "grep . app-{cc}-{opt} && echo {size}",
        "factors": {"cc": ["gnu", "intel"], "opt": [2, 3], "size": [1, 2]},
        "repeat": 2,
    }
    assert measure(tmp_path, experiment).frame["status"].tolist() == ["ok"] * 16
    assert sorted((tmp_path / "log").read_text().split()) == ["g-2", "g-3", "i-2", "i-3"]


def test_builds_that_would_overwrite_each_other_are_refused(tmp_path):
    experiment = {"build": "cc -O{opt} a.c", "command": "./a.out", "factors": {"opt": [2, 3]}}
    assert "every run would start the last build" in refusal(tmp_path, experiment)


def test_a_failed_build_quotes_its_error(tmp_path):
    experiment = {"build": "printf 'a.c:1: %s: no\\nmake: stop' error; exit 2", "command": "true"}
    with pytest.raises(InputError, match=r"failed: a\.c:1: error: no$"):
        built(tmp_path, experiment)


def test_a_probe_is_compiled_for_each_set_of_modules(tmp_path, monkeypatch):
    for name in ("gnu", "intel"):
        script(tmp_path / name, f'echo {name} >> {tmp_path}/log; exec cc "$@"')
    use_modules(monkeypatch, tmp_path, **{n: f"setenv CC {tmp_path / n}" for n in ("gnu", "intel")})
    factors = {"compiler": ["gnu", "intel"], "threads": [1, 2]}
    built(tmp_path, {"benchmark": "fileio", "modules": ["{compiler}"], "factors": factors})
    assert (tmp_path / "log").read_text().split() == ["gnu", "intel"]
    assert len(list(tmp_path.rglob("probes/*/fileio"))) == 2


def test_on_a_cray_cc_is_the_mpi_compiler():
    assert building.compiler({"CRAYPE_VERSION": "2"}, mpi=True) == ["cc"]
    assert building.compiler({"CC": "icx"}, mpi=True) == ["mpicc"]


def test_the_mpi_example(tmp_path, monkeypatch):
    if not (SCRIPTS / "mpichversion").exists():
        absent("the MPICH wheel")
    # Both of the site's libraries are the wheel, and each notes its use.
    for mpi in ("mpich", "openmpi"):
        for name in ("mpicc", "mpiexec"):
            real = shlex.quote(str(SCRIPTS / name))
            script(tmp_path / mpi / name, f'echo {mpi} {name} >> {tmp_path}/log; exec {real} "$@"')
    libraries = {mpi: f"prepend-path PATH {tmp_path / mpi}" for mpi in ("mpich", "openmpi")}
    use_modules(monkeypatch, tmp_path, gcc="", **libraries)
    Workspace(tmp_path).call("init", "--example", "mpi")
    frame = measure(tmp_path, (tmp_path / "study.yaml").read_text(), "heat").frame
    assert frame["status"].tolist() == ["ok"] * 24
    assert frame["ranks_seen"].tolist() == frame["nodes"].tolist()
    uses = (tmp_path / "log").read_text().splitlines()
    assert (uses.count("openmpi mpicc"), uses.count("openmpi mpiexec")) == (2, 12)
