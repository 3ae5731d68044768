import os

import numpy as np
import pytest
from support.analyses import checked
from support.benchmarks import PATH, mpi_program
from support.sessions import measure, refusal

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.noise.job_kinds import Recorded
from varimap.analyses.running import run_analysis
from varimap.models.simulate.expansion import expanded
from varimap.models.simulate.loggops import simulate
from varimap.models.simulate.program import CALLS
from varimap.models.simulate.recorded import program_of
from varimap.models.simulate.schedule import Network

# Rank 2 works for 20 ms in each of five turns. The others talk, and then wait for it.
PROGRAM = r"""
#include <mpi.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int rank, in[4], out[4] = {0};
    MPI_Comm pair;
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, -rank, &pair);
    for (int turn = 0; turn < 5; turn++) {
        if (rank == 2) usleep(20000);
        MPI_Irecv(in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests);
        MPI_Isend(out, 3, MPI_INT, (rank + 1) % 3, turn, MPI_COMM_WORLD, requests + 1);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Sendrecv(out, 1, MPI_INT, MPI_PROC_NULL, 0, in, 1, MPI_INT, MPI_PROC_NULL, 0, pair,
                     MPI_STATUS_IGNORE);
        MPI_Bcast(out, 2, MPI_INT, 0, pair);
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    usleep(100000);
    return MPI_Finalize();
}
"""


def recorded(folder, monkeypatch, record_mpi=True):
    mpi_program("mpicc")
    monkeypatch.setenv("PATH", PATH)
    (folder / "app.c").write_text(PROGRAM)
    experiment = {
        "build": "mpicc app.c -o app",
        "command": "{launcher} ./app",
        "options": {"ranks": 3},
        "record_mpi": record_mpi,
        "repeat": {"runs": 1},
    }
    runs = measure(folder, experiment)
    (run,) = runs.frame.query("status == 'ok'")["run"]
    return runs, runs.traces["calls", run], runs.traces["intervals", run]


def as_program(calls):
    columns = {name: calls[name].to_numpy() for name in calls}
    return program_of(columns, calls.attrs["ranks"], calls.attrs["cut"])


def test_an_unmodified_program_is_recorded_and_replayed(tmp_path, monkeypatch):
    runs, calls, intervals = recorded(tmp_path, monkeypatch)
    assert len(intervals) == 12 and intervals.query("rank == 2")["duration"].min() >= 0.02
    received = calls.query("rank == 0 and call == 'irecv' and peer >= 0")
    assert received[["peer", "tag", "bytes"]].to_numpy().tolist() == [[2, n, 12] for n in range(5)]
    assert calls.query("rank == 1 and call == 'bcast'")["peer"].tolist() == [2] * 5
    program = as_program(calls)
    assert set(program.calls["stretch"]) == set(range(5))
    assert np.count_nonzero(program.calls["kind"] == CALLS.index("isend")) == 15
    for copies in (1, 11):
        ends = simulate(expanded(program, copies), Network())
        assert len(ends) == 3 * copies and ends.min() >= 0.1
        assert ends.max() <= (calls["start"] + calls["duration"]).max() * 1.05
    whole = Recorded({"application": "e"}, np.empty((0, 0)), Network(), [calls]).source(3)(0)
    assert simulate(whole, Network()).min() >= 0.2, "the work after the last call is missing"
    noise = {"duration": "1ms", "period": "10ms"}
    settings = {"profile": noise, "application": "e", "schedule": "recorded", "ranks": [2, 100]}
    analysis = find_analysis({"method": "interference", **settings})
    result = checked(run_analysis(Inputs(analysis, {"e": runs}, 1)))
    (row,) = result.tables["slowdown"].itertuples()
    assert (row.ranks, row.method) == (99, "loggops") and 1.1 < row.slowdown < 2
    assert "below the 3 recorded ranks" in result.warnings[0]
    assert not [name for _, _, names in os.walk(tmp_path) for name in names if ".mpi" in name]


def test_a_record_that_is_full_says_so_and_still_replays(tmp_path, monkeypatch):
    _, calls, intervals = recorded(tmp_path, monkeypatch, {"calls": 70})
    assert len(intervals) == 12 and "raise `record_mpi.calls`" in calls.attrs["cautions"][0]
    assert simulate(expanded(as_program(calls)), Network()).min() >= 0.04


@pytest.mark.parametrize("experiment", [{"command": "true"}, {"benchmark": "detour"}])
def test_only_mpi_can_be_recorded(tmp_path, experiment):
    assert "record_mpi" in refusal(tmp_path, experiment | {"record_mpi": True})
