"""The microbenchmarks of two-phase I/O, real and simulated."""

import json
import subprocess

import pytest
from support.benchmarks import measure, mpi_program, preloadable, shell, shell_line

from varimap.benchmarks.burst import Burst
from varimap.benchmarks.collective import Collective
from varimap.benchmarks.simulated_two_phase import SimulatedTwoPhase
from varimap.errors import InputError
from varimap.study.fields import validated

# Logs each write of 1234 bytes as `rank offset`. Rank 3 takes 0.2 s over each.
WRITES = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
ssize_t write(int file, const void *bytes, size_t size) {
    if (size == 1234) {
        FILE *log = fopen("log", "a");
        fprintf(log, "%s %ld\n", getenv("PMI_RANK"), (long)lseek(file, 0, SEEK_CUR));
        fclose(log);
        if (atoi(getenv("PMI_RANK")) == 3) usleep(200000);
    }
    return ((ssize_t (*)(int, const void *, size_t))dlsym(RTLD_NEXT, __func__))(file, bytes, size);
}
"""
MESSAGES = r"""
#include <mpi.h>
#include <stdio.h>
int MPI_Alltoallv(const void *out, const int *counts, const int *offsets, MPI_Datatype type,
    void *in, const int *in_counts, const int *in_offsets, MPI_Datatype in_type, MPI_Comm all) {
    int rank, ranks;
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &ranks);
    FILE *log = fopen("log", "a");
    for (int peer = 0; peer < ranks; peer++)
        if (counts[peer]) fprintf(log, "%d %d\n", rank, peer);
    fclose(log);
    return PMPI_Alltoallv(out, counts, offsets, type, in, in_counts, in_offsets, in_type, all);
}
"""


def logged(folder):
    return sorted(tuple(map(int, line.split())) for line in (folder / "log").open())


@pytest.mark.parametrize(
    ("settings", "writers"),
    [({"writers": 2}, [0, 2]), ({"writers": 3, "writer_ranks": [1]}, [1, 0, 3])],
)
def test_chosen_ranks_write_their_own_regions_in_rounds(settings, writers, tmp_path):
    probe = Burst(layout="shared", size=1234, rounds=1, partial_writers=1, **settings)
    [row] = measure(probe, tmp_path, ranks=4, LD_PRELOAD=preloadable(WRITES, tmp_path))
    expected = [(rank, (3 * n + turn) * 1234) for n, rank in enumerate(writers) for turn in (0, 1)]
    assert logged(tmp_path) == sorted([*expected, (writers[0], 2 * 1234)])
    assert row["bytes"] == 1234 * (2 * len(writers) + 1)
    times = [row[f"{kind}_round_time"] for kind in ("first", "full", "partial")]
    assert times == row["round_times"]
    assert min(times[:2]) >= 0.2 * (3 in writers)  # a round lasts as long as its slowest writer
    assert not list(tmp_path.glob("varimap-*"))


def test_with_no_further_rounds_only_the_first_is_timed(tmp_path):
    [row] = measure(Burst(layout="shared", size=4096, rounds=0), tmp_path)
    assert (row["writers"], row["bytes"], len(row["round_times"])) == (2, 8192, 1)
    assert "full_round_time" not in row


@pytest.mark.parametrize(
    ("senders", "receivers", "messages"),
    [(2, 1, [(0, 3), (2, 3)]), (4, 2, [(0, 3), (1, 3), (2, 1), (3, 1)])],
)
def test_each_sender_sends_one_message(senders, receivers, messages, tmp_path):
    (tmp_path / "shim.c").write_text(MESSAGES)
    build = [mpi_program("mpicc"), "-shared", "-fPIC", "shim.c", "-o", "shim.so"]
    subprocess.run(build, cwd=tmp_path, check=True)
    once = {"message_size": 64, "iterations": 1, "warmup_iterations": 0}
    probe = Collective(operation="alltoallv", senders=senders, receivers=receivers, **once)
    line = shell_line(probe, ranks=4).replace("-n 4 ", "-n 4 env LD_PRELOAD=./shim.so ")
    assert json.loads(shell(line, tmp_path).stdout)["latency"] > 0
    assert logged(tmp_path) == messages


def test_more_writers_than_ranks_fail_the_run(tmp_path):
    done = shell(shell_line(Burst(layout="shared", writers=3), ranks=1), tmp_path)
    assert done.returncode
    assert "1 ranks cannot hold 3 writers" in done.stderr


@pytest.mark.parametrize(
    ("benchmark", "settings", "cause"),
    [
        (Burst, {"writers": 2}, "writers: this needs `layout: shared`"),
        (Burst, {"layout": "shared", "ranks": 2, "writer_ranks": "1-2"}, "only from 0 to 1"),
        (Burst, {"layout": "shared", "writer_ranks": [1, 1]}, "listed twice"),
        (Burst, {"layout": "shared", "writers": 2, "partial_writers": 3}, "only 2 writers"),
        (Collective, {"senders": 2, "receivers": 1}, "only alltoallv"),
        (Collective, {"operation": "alltoallv", "senders": 2}, "give both"),
        (Collective, {"operation": "alltoallv", "senders": 1, "receivers": 2}, "add `where"),
        (SimulatedTwoPhase, {"compute_nodes": 1, "writers": 17}, "writers: there can be 16"),
    ],
)
def test_impossible_settings_are_named(benchmark, settings, cause):
    with pytest.raises(InputError, match=cause):
        validated(benchmark, settings)


def test_the_simulation_repeats_itself_only_in_the_same_slot(tmp_path):
    write = SimulatedTwoPhase(writers=136)
    first, again, other = (measure(write, tmp_path, VARIMAP_REPLICATE=n) for n in "112")
    assert first == again != other


def test_simulated_rounds_slow_down_to_the_disks_once_the_cache_is_full(tmp_path):
    rounds = SimulatedTwoPhase(operation="rounds", compute_nodes=512, writers=544, rounds=200)
    times = measure(rounds, tmp_path)["round_times"]
    assert 5e9 < 544 * 16 * 2**20 * 100 / sum(times[100:200]) < 10e9
    assert times[1] < min(times[100:200])
