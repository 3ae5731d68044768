"""Where mpiexec puts ranks and agents outside Slurm, and which released runs it put elsewhere."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import absent
from support.modules import script
from support.sessions import measure, planned
from support.studies import SCRIPTS, Workspace

from varimap.measure import launchers
from varimap.measure.conduct import Earlier
from varimap.measure.site import Site
from varimap.measure.tasks import task_of

VERSIONS = {
    "open": "mpiexec (OpenRTE) 4.1.6",
    "spectrum": "mpiexec (IBM Spectrum MPI) 10.4.0.03rtm0",
    "intel": "Intel(R) MPI Library for Linux* OS, Version 2021.9",
    "hydra": "HYDRA build details:\n    Configure options: --with-openmp",
}
HYBRID = {"command": "{launcher} app", "options": {"ranks": 4, "threads": 2}}
BY_NODE = {"command": "{launcher} app", "options": {"nodes": 2, "ranks": 4}}
EVERYWHERE = {"command": "true", "each_node": True}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return lambda name, version: script(tmp_path / "bin" / name, f"echo '{version}'")


@pytest.mark.parametrize(
    ("family", "flags"),
    [
        ("open", "--map-by ppr:2:node"),
        ("spectrum", "--map-by ppr:2:node"),
        ("intel", "-ppn 2"),
        ("hydra", "-ppn 2"),
    ],
)
def test_each_mpi_is_told_in_its_own_words(tmp_path, installed, family, flags):
    installed("mpiexec", VERSIONS[family])
    task = task_of(planned(tmp_path, BY_NODE, site=Site(submits="lsf")).workload, {})
    assert task.command == f"mpiexec -n 4 {flags} app"
    assert task.env.get("I_MPI_JOB_RESPECT_PROCESS_PLACEMENT") == ("0" if "-ppn" in flags else None)


@pytest.mark.parametrize(
    ("cores", "hosts"), [("aaaaaabb", "aaab"), ("aaabbbcccdd", "abcd"), ("aabb", "aabb")]
)
def test_each_rank_has_its_cores_on_one_host(cores, hosts):
    assert "".join(launchers.hosts_of_ranks(cores, 4, 2)) == hosts


def test_a_real_hydra_spreads_threaded_ranks_as_the_job_has_cores(tmp_path, monkeypatch):
    if not (SCRIPTS / "mpiexec").exists():
        absent("the mpi extra")
    script(tmp_path / "bin" / "mpiexec", f'exec {SCRIPTS / "mpiexec"} -launcher fork "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("LSB_MCPU_HOSTS", "127.0.0.2 6 127.0.0.3 2")
    experiment = HYBRID | {"command": "{launcher} printenv MPI_LOCALNRANKS", "repeat": 1}
    measure(tmp_path, experiment, site=Site(allocation=["127.0.0.2", "127.0.0.3"]))
    assert Counter(Workspace(tmp_path).records()[0]["stdout"].split()) == {"3": 3, "1": 1}


@pytest.fixture
def open_mpi(monkeypatch):
    folders = [*os.environ["PATH"].split(":"), "/opt/lammps/bin"]
    found = filter(None, (shutil.which("ompi_info", path=each) for each in folders))
    if not (program := next(found, None)):
        absent("Open MPI")
    monkeypatch.setenv("PATH", f"{Path(program).parent}:{os.environ['PATH']}")
    for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
        monkeypatch.setenv(name, "1")


def test_a_real_open_mpi_maps_threaded_ranks_as_the_job_has_cores(tmp_path, monkeypatch, open_mpi):
    (tmp_path / "nodes").write_text("127.0.0.2\n" * 6 + "127.0.0.3\n" * 2)
    torque = {"PBS_ENVIRONMENT": "PBS_BATCH", "PBS_JOBID": "1.server", "PBS_NUM_PPN": "2"}
    job = torque | {
        "PBS_NODEFILE": str(tmp_path / "nodes"),
        "HWLOC_SYNTHETIC": "pack:1 core:8 pu:1",
    }
    for name, value in job.items():
        monkeypatch.setenv(name, value)
    only_map = {"launcher_args": "--runtime-options donotlaunch --display map", "repeat": 1}
    experiment = HYBRID | only_map | {"command": "{launcher} true"}
    measure(tmp_path, experiment, site=Site(allocation=["127.0.0.2", "127.0.0.3"]))
    (run,) = Workspace(tmp_path).records()
    assert re.findall(r"Num procs: (\d+)", run["stdout"] + run["stderr"]) == ["3", "1"]


def test_a_real_open_mpi_leaves_an_agent_every_core(tmp_path, monkeypatch, open_mpi):
    monkeypatch.setenv("LSB_MCPU_HOSTS", "127.0.0.1 1")  # not our name, so mpiexec starts it
    counting = {"command": "env -u OMP_NUM_THREADS nproc", "metrics": {"cores": r"(\d+)"}}
    frame = measure(tmp_path, EVERYWHERE | counting | {"repeat": 1}).frame
    assert frame["cores"].tolist() == [len(os.sched_getaffinity(0))]


@pytest.mark.parametrize(
    ("experiment", "here", "facts", "said"),
    [
        (EVERYWHERE, {"mpiexec": VERSIONS["open"]}, {}, "bound them to one core"),
        (EVERYWHERE, {"mpiexec": VERSIONS["open"]}, {"nodes": "a"}, ""),
        (EVERYWHERE, {"mpiexec": VERSIONS["hydra"]}, {}, ""),
        (EVERYWHERE, {"srun": "slurm 23.11.1"}, {"partition": "p"}, "CPUs of one task"),
        (EVERYWHERE, {"srun": "slurm 23.11.1"}, {"partition": "p", "cores": "1"}, ""),
        (EVERYWHERE, {"srun": "slurm-wlm 23.02.7"}, {"partition": "p"}, ""),
        (HYBRID, {}, {}, "piled"),
        (HYBRID, {"qsub": "pbs_version = 23.06"}, {}, ""),
        (HYBRID, {}, {"nodes": "a"}, ""),
        (HYBRID, {"mpiexec": VERSIONS["spectrum"]}, {"nodes": ""}, "Spectrum"),
        (BY_NODE, {"mpiexec": VERSIONS["intel"]}, {}, ""),
        (
            BY_NODE | {"options": {"nodes": 2, "threads": 2}},
            {"mpiexec": VERSIONS["intel"]},
            {},
            "Intel",
        ),
        (BY_NODE | {"options": {"nodes": 2, "threads": 2}}, {"mpiexec": VERSIONS["hydra"]}, {}, ""),
    ],
)
def test_released_runs_that_were_placed_otherwise(
    tmp_path, installed, experiment, here, facts, said
):
    for name, version in here.items():
        installed(name, version)
    job = {"host": "a", "nodes": "a b", "cores": "8"} | facts
    placed = " -ppn 2" * ("nodes" in experiment.get("options", {}))
    record = {"factors": {}, "command": f"mpiexec -n 4{placed} app"}
    earlier = Earlier(planned(tmp_path, experiment).workload)
    difference = earlier.difference({"placement": "own job", "provenance": job}, record)
    assert said in difference if said else not difference
