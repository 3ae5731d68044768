import subprocess

import pytest
from support import absent
from support.modules import MODULE_SYSTEMS, script, use_modules
from support.sessions import measure, refusal
from support.studies import SCRIPTS, Workspace

from varimap.measure import environment
from varimap.measure.environment import Environments, user_environment


def test_snakemakes_variables_are_undone_and_the_schedulers_restored():
    environ = {"OMP_NUM_THREADS": "8", "PATH": "/mine", "OTHER": "kept"}
    environment.remember_user_values(environ)
    job = {"SLURM_NTASKS": "4", "TMPDIR": "/job"}
    environ |= job
    environment.remember_job_values(environ)
    del environ["SLURM_NTASKS"]
    environ |= {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "TMPDIR": "/tmp"}
    environ |= {"PATH": "/conda/bin:/mine", "CONDA_PREFIX": "/conda"}
    assert (
        user_environment(environ)
        == {"OMP_NUM_THREADS": "8", "PATH": "/mine", "OTHER": "kept"} | job
    )


@pytest.mark.parametrize("system", MODULE_SYSTEMS)
def test_a_module_can_be_a_factor_and_is_recorded(tmp_path, monkeypatch, system):
    for name, number in (("old", 1), ("new", 2)):
        script(tmp_path / name / "solver", f'echo version {number}; echo "$NOTE"')
    paths = {name: f"prepend-path PATH {tmp_path / name}" for name in ("old", "new")}
    use_modules(monkeypatch, tmp_path, system, base='setenv NOTE "a b=c"', **paths)
    experiment = {
        "command": "solver",
        "modules": ["base", "{library}"],
        "factors": {"library": ["old", "new"]},
        "metrics": {"version": r"version (\d)\na b=c"},
        "repeat": 2,
    }
    frame = measure(tmp_path, experiment).frame
    assert set(zip(frame["library"], frame["version"], strict=True)) == {("old", 1), ("new", 2)}
    recorded = {each["modules"] for each in Workspace(tmp_path).records()}
    assert recorded == {"base/1.0:old/1.0", "base/1.0:new/1.0"}


@pytest.mark.parametrize("system", MODULE_SYSTEMS)
def test_a_missing_module_is_refused_before_any_run(tmp_path, monkeypatch, system):
    use_modules(monkeypatch, tmp_path, system, there="")
    experiment = {"command": "true", "modules": ["{m}"], "factors": {"m": ["there", "absent"]}}
    assert "experiments.e.modules: cannot load absent: " in refusal(tmp_path, experiment)


def shell_says(command, folder, *, mpi=True, modules=()):
    env = Environments(folder / "work", mpi=mpi)(modules)
    done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
    return (done.stdout + done.stderr).strip()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder for the site's programs, behind an activated environment that has the wheel."""
    if not (SCRIPTS / "mpichversion").exists():
        absent("the MPICH wheel")
    monkeypatch.setenv("PATH", f"{SCRIPTS}:{tmp_path / 'site'}")
    return tmp_path / "site"


@pytest.mark.parametrize("mpi", [True, False])
def test_the_wheel_does_not_shadow_the_sites_mpi(site, tmp_path, mpi):
    for name in ("mpiexec", "mpicc", "python"):
        script(site / name, f'echo site {name} "$@"')
    said = shell_says("mpiexec 'a b'; mpicc; command -v python", tmp_path, mpi=mpi)
    assert said.splitlines() == ["site mpiexec a b", "site mpicc", str(SCRIPTS / "python")]


def test_the_wheel_does_not_fill_the_gaps_of_another_mpi(site, tmp_path):
    script(site / "mpicc", "echo site mpicc")
    said = shell_says("mpicc; mpiexec -n 2 true", tmp_path)
    assert said.splitlines() == ["site mpicc", "the MPI of this site has no mpiexec"]


def test_the_wheel_serves_where_there_is_no_other(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(site))
    assert shell_says("command -v mpiexec", tmp_path) == str(SCRIPTS / "mpiexec")
    assert not shell_says("command -v mpiexec", tmp_path, mpi=False)
