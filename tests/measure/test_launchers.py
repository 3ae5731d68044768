import shlex

import pytest
from support.sessions import planned, refusal

from varimap.errors import InputError
from varimap.measure import scheduler
from varimap.measure.launchers import Shape, mpiexec, shape_of
from varimap.measure.site import Site
from varimap.measure.submitting import submit_line
from varimap.measure.tasks import task_of


@pytest.mark.parametrize(
    ("values", "shape"),
    [
        ({}, (1, 1, 1, None)),
        ({"nodes": 4}, (4, 4, 1, None)),
        ({"ranks": 8}, (None, 8, None, None)),
        ({"nodes": 2, "ranks": 8, "threads": 3}, (2, 8, 4, 3)),
        ({"nodes": 2, "ranks_per_node": 3}, (2, 6, 3, None)),
        ({"ranks": 9, "ranks_per_node": 4}, (3, 9, 4, None)),
        ({"ranks": 2, "ranks_per_node": 4}, (1, 2, 2, None)),
    ],
)
def test_two_counts_give_the_third(values, shape):
    assert shape_of(values, mpi=True) == shape


def test_without_mpi_threads_are_the_programs_own_business():
    assert shape_of({"threads": "many"}, mpi=False) == (1, 1, 1, None)


@pytest.mark.parametrize(
    "values",
    [
        {"nodes": 4, "ranks": 2},
        {"nodes": 2, "ranks": 8, "ranks_per_node": 2},
        {"nodes": 0},
        {"ranks": 1.5},
        {"ranks": True},
    ],
)
def test_impossible_counts_are_refused(values):
    with pytest.raises(InputError):
        shape_of(values, mpi=True)


@pytest.mark.parametrize(
    ("site", "more", "line"),
    [
        (Site(), {}, "mpiexec -n 4"),
        (
            Site(submits="slurm"),
            {"launcher_args": "--mpi=pmix"},
            "srun --nodes=2 --ntasks=4 --ntasks-per-node=2 --kill-on-bad-exit=1 --mpi=pmix",
        ),
        (Site(launcher="aprun -n {ranks} -N {ranks_per_node}"), {}, "aprun -n 4 -N 2"),
        (Site(launcher="aprun"), {"launcher": "mine {nodes}x{threads}"}, "mine 2x1"),
    ],
)
def test_the_launcher_follows_the_site(tmp_path, site, more, line):
    experiment = {"command": "{launcher} app", "options": {"nodes": 2, "ranks": 4}} | more
    assert task_of(planned(tmp_path, experiment, site=site).workload, {}).command == f"{line} app"


def test_mpiexec_is_told_where_the_ranks_go():
    shape = Shape(2, 4, 2, 3)
    assert mpiexec(shape, placement=True, open_mpi=False)[3:] == ["-ppn", "2"]
    assert mpiexec(shape, placement=True, open_mpi=True)[3:] == ["--map-by", "ppr:2:node:PE=3"]
    # Two a node would leave the third node empty.
    with pytest.raises(InputError, match="cannot spread 4 ranks over 3 nodes"):
        mpiexec(Shape(3, 4, 2), placement=True, open_mpi=False)


def test_more_nodes_than_the_allocation_has_are_refused(tmp_path):
    experiment = {"command": "true", "factors": {"nodes": [1, 3]}}
    cause = refusal(tmp_path, experiment, site=Site(allocation=["a", "b"]))
    assert "needs 3 nodes, but this allocation has 2" in cause


SITE = {"runtime": "90", "account": "physics", "queue": "big", "exclusive": "1"}


@pytest.mark.parametrize(
    ("kind", "shape", "resources", "line"),
    [
        (
            "pbs",
            Shape(2, 8, 4, 3),
            SITE | {"node_extra": "ngpus=4", "submit_extra": "-W group_list=a"},
            "qsub -A physics -q big -l select=2:ncpus=12:mpiprocs=4:ompthreads=3:ngpus=4 "
            "-l place=scatter:exclhost -l walltime=01:30:00 -W group_list=a",
        ),
        (
            "pbs",
            Shape(None, 8),
            {},
            "qsub -l select=8:ncpus=1:mpiprocs=1:ompthreads=1 -l place=free",
        ),
        (
            "torque",
            Shape(2, 8, 4, 3),
            SITE | {"mem_mb": "500"},
            "qsub -A physics -q big -l nodes=2:ppn=12 -l mem=1000mb -l walltime=01:30:00 -n",
        ),
        ("lsf", Shape(2, 8, 4, 3), SITE, "bsub -P physics -q big -W 90 -n 24 -R span[ptile=12] -x"),
        ("lsf", Shape(3, 3, 1), {}, "bsub -n 3 -R span[ptile=1]"),
        ("lsf", Shape(None, 8), {}, "bsub -n 8"),
        ("slurm", Shape(None, 8), {}, "sbatch --ntasks=8 --cpus-per-task=1"),
    ],
)
def test_submit_lines(kind, shape, resources, line):
    assert submit_line(kind, shape, resources) == shlex.split(line)


def test_the_nodes_of_pbs_and_lsf_jobs(tmp_path):
    (tmp_path / "nodes").write_text("b\nb\na\na\n")
    assert scheduler.allocated_nodes({"PBS_NODEFILE": str(tmp_path / "nodes")}) == ["b", "a"]
    assert scheduler.allocated_nodes({"LSB_MCPU_HOSTS": "b 2 a 2 "}) == ["b", "a"]
    assert scheduler.allocated_nodes({}) == []


def test_a_program_that_fails_under_srun_is_no_lost_node():
    launch = "srun: error: Task launch for StepId=7.0 failed on node n2: "
    assert scheduler.lost_a_node(launch + "Communication connection failure")
    assert not scheduler.lost_a_node(launch + "Invalid MPI plugin name")
    assert not scheduler.lost_a_node("srun: error: n2: task 1: Exited with exit code 1")
