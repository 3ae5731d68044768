import json

import pytest
from support.benchmarks import measure, preloadable, shell, shell_line

from varimap.benchmarks.burst import Burst
from varimap.benchmarks.collective import Collective
from varimap.errors import InputError
from varimap.study.fields import validated

# Rank 1's clock is 1000 s ahead, and it takes 0.3 s longer to flush.
SKEWED = r"""
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static int second(void) { const char *rank = getenv("PMI_RANK"); return rank && *rank == '1'; }
int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = ((int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, __func__))(clock, time);
    if (clock == CLOCK_MONOTONIC && second()) time->tv_sec += 1000;
    return result;
}
int fsync(int file) { return second() ? usleep(300000) : 0; }
"""
SLOW_RANK = r"""
#include <stdlib.h>
#include <time.h>
/* Rank 1's clock gains a second at each reading. */
int clock_gettime(clockid_t clock, struct timespec *time) {
    static int gained;
    const char *rank = getenv("PMI_RANK");
    int result = ((int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, __func__))(clock, time);
    if (clock == CLOCK_MONOTONIC && rank && *rank == '1') time->tv_sec += gained++;
    return result;
}
"""


@pytest.mark.parametrize("layout", ["per_process", "collective"])
def test_a_burst_spans_its_steps_and_leaves_nothing(layout, tmp_path):
    probe = Burst(layout=layout, size=250_000, transfer_size="64KiB", bursts=2)
    rows = measure(probe, tmp_path)
    assert [(row["iteration"], row["ranks"], row["bytes"]) for row in rows] == [
        (0, 2, 500_000),
        (1, 2, 500_000),
    ]
    for row in rows:
        assert row["burst_time"] >= max(row[f"{step}_time"] for step in ("open", "write", "close"))
        assert row["bandwidth"] == pytest.approx(500_000 / row["burst_time"])
    assert not list(tmp_path.iterdir())


def test_a_burst_ends_with_its_slowest_rank_whatever_its_clock_says(tmp_path):
    shim = preloadable(SKEWED, tmp_path)
    line = shell_line(Burst(size=4096))
    done = shell(line, tmp_path, LD_PRELOAD=shim, MPIR_CVAR_NOLOCAL="1")
    record = json.loads(done.stdout)
    if record["hosts"] != 2:
        pytest.skip("this MPI cannot treat two local ranks as two nodes")
    assert len(record["write"]) == 2
    assert 0.3 <= record["write"][1] <= record["burst_time"] < 100
    assert record["clock_error"] < 100


def test_a_burst_records_the_hints_that_took_effect(tmp_path):
    settings = {"layout": "collective", "size": 4096, "cb_nodes": 2, "cb_buffer_size": "1MiB"}
    [row] = measure(Burst(**settings), tmp_path)
    assert (row["cb_nodes"], row["cb_buffer_size"]) == (2, 2**20)
    [row] = measure(Burst(**settings, cb_config_list="*:1"), tmp_path)
    assert row["cb_nodes"] == 1


def test_a_hint_that_mpi_drops_fails_the_run(tmp_path):
    with pytest.raises(ValueError, match="ignored the hint romio_no_such"):
        measure(Burst(layout="collective", size=4096, hints={"romio_no_such": 1}), tmp_path)


@pytest.mark.parametrize("layout", ["per_process", "collective"])
def test_a_burst_names_the_file_that_it_cannot_open(layout, tmp_path):
    done = shell(shell_line(Burst(layout=layout, folder="no such")), tmp_path)
    assert done.returncode
    assert "cannot open no such/varimap-test" in done.stderr


def test_missing_bursts_fail_the_run(tmp_path):
    output = shell(shell_line(Burst(size=4096), ranks=1), tmp_path).stdout
    with pytest.raises(ValueError, match="1 results, not 2"):
        Burst(bursts=2).parse(output)


@pytest.mark.parametrize("operation", ["allreduce", "alltoall", "alltoallv"])
def test_a_collective_gives_a_row_for_each_size(operation, tmp_path):
    probe = Collective(
        operation=operation, min_size=12, max_size=50, iterations=3, warmup_iterations=1
    )
    rows = measure(probe, tmp_path)
    assert [(row["message_size"], row["ranks"]) for row in rows] == [(12, 2), (24, 2), (48, 2)]
    for row in rows:
        assert 0 < row["min_latency"] <= row["median_latency"] <= row["max_latency"]
        parts = row["min_latency"] + row["median_latency"] + row["max_latency"]
        assert row["latency"] == pytest.approx(parts / 3, rel=1e-5)


def test_the_slowest_rank_counts(tmp_path):
    probe = Collective(message_size=8, iterations=2, warmup_iterations=0)
    [row] = measure(probe, tmp_path, LD_PRELOAD=preloadable(SLOW_RANK, tmp_path))
    assert row["min_latency"] >= 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"message_size": 6}, "message_size: allreduce sums floats"),
        ({"min_size": "2MiB"}, "min_size: 2097152 is above max_size"),
    ],
)
def test_bad_sizes(settings, cause):
    with pytest.raises(InputError, match=cause):
        validated(Collective, settings)
