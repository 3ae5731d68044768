import json
import os
import shlex
import time
from pathlib import Path

import numpy as np
import pytest
from support import sessions
from support.benchmarks import measure, mpi_program, preloadable, shell, shell_line

from varimap.benchmarks.bsp import BSP
from varimap.benchmarks.detour import Detour, Ftrace

SPIN = "while :; do :; done"
TRACEFS = Path("/sys/kernel/tracing")
MAY_TRACE = os.access(TRACEFS / "instances", os.W_OK)


def test_a_measured_trace_is_parsed_from_the_journal(tmp_path):
    study = {"benchmark": "detour", "options": {"duration": "100ms"}, "repeat": 2}
    runs = sessions.measure(tmp_path, study)
    assert runs.frame["status"].tolist() == ["ok", "ok"] and runs.schema.traces == ["detours"]
    for row in runs.frame.itertuples():
        trace = runs.traces["detours", row.run]
        assert trace["duration"].sum() / trace.attrs["span"] == pytest.approx(row.overhead)


def test_a_command_beside_takes_its_share_and_is_ended(tmp_path):
    beside = "(while :; do echo >> alive; done) & wait"
    assert measure(Detour(duration=0.3, beside=beside), tmp_path)["overhead"] > 0.15
    time.sleep(0.3)
    size = (tmp_path / "alive").stat().st_size
    time.sleep(0.2)
    assert (tmp_path / "alive").stat().st_size == size


@pytest.mark.parametrize(
    ("settings", "cause"), [({"beside": "exit 3"}, "status 3"), ({"cpu": 99_999}, "CPU 99999")]
)
def test_a_run_that_would_mislead_fails(tmp_path, settings, cause):
    done = shell(shell_line(Detour(duration=0.3, **settings)), tmp_path)
    assert done.returncode and cause in done.stderr


def with_tracefs(line):
    """`line`, with tracefs mounted for it alone if the machine's own will not do."""
    mounted = f"mount -t tracefs nodev {TRACEFS} || exit; {line}"
    return line if MAY_TRACE else shlex.join(["unshare", "--mount", "sh", "-c", mounted])


@pytest.mark.skipif(MAY_TRACE, reason="this user may trace")
def test_ftrace_says_what_it_needs(tmp_path):
    done = shell(shell_line(Ftrace(duration=0.3)), tmp_path)
    assert done.returncode and "root" in done.stderr and "`benchmark: detour`" in done.stderr


def test_ftrace_names_the_tasks_and_removes_its_instance(tmp_path):
    if shell(with_tracefs(f"test -w {TRACEFS}/instances"), tmp_path).returncode:
        pytest.skip("this user may not mount tracefs")
    adapter, run = Ftrace(duration=0.3, beside=SPIN), f"test-{os.getpid()}"
    done = shell(with_tracefs(shell_line(adapter)), tmp_path, VARIMAP_RUN=run)
    assert done.returncode == 0, done.stderr
    assert adapter.parse(done.stdout)["overhead"] > 0.15
    tasks = adapter.recordings(done.stdout)["detours"].columns["task"]
    # On a busy machine, any task may be the first to take the core.
    assert len(tasks) and all(task and task != "varimap-loop" for task in tasks)
    left = shell(with_tracefs(f"ls {TRACEFS}/instances"), tmp_path)
    assert left.returncode == 0 and run not in left.stdout


def test_ftrace_blames_a_task_alone_only_if_it_also_gave_the_core_back():
    loop, sh, cron = "varimap-loop:5", "sh:6", "cron:7"
    switches = [(1.1, loop, sh), (1.2, sh, loop), (1.5, loop, sh), (1.8, cron, loop)]
    lines = [f"x-1 [001] {t}: sched_switch: {a} [120] R ==> {b} [120]" for t, a, b in switches]
    record = {"probe": "detour", "cpu": 1, "begin": 1e9, "span": 1e9, "full": 0, "beside_ended": 0}
    output = "\n".join(["# tracer: nop", *lines, json.dumps(record)])
    assert Ftrace().parse(output)["overhead"] == pytest.approx(0.4)
    assert list(Ftrace().recordings(output)["detours"].columns["task"]) == ["sh", "sh and others"]


@pytest.mark.parametrize(("distribution", "mean"), [("exponential", 1), ("pareto", 1.5)])
def test_bsp_draws_its_work(tmp_path, distribution, mean):
    adapter = BSP(work=2e-5, distribution=distribution, iterations=3000, seed=1)
    traces = adapter.recordings(shell(shell_line(adapter, ranks=1), tmp_path).stdout)
    ideal = traces["barriers"].columns["ideal"]
    assert ideal.mean() == pytest.approx(mean * 2e-5, rel=0.08)
    assert np.all(traces["intervals"].columns["duration"] >= ideal - 2e-9)


def test_bsp_feels_injected_noise(tmp_path):
    adapter = BSP(work=0.01, iterations=5, noise_duration=0.001, noise_period=0.002)
    assert measure(adapter, tmp_path)["slowdown"] > 1.8


# Puts the wall clock of rank 1 five seconds ahead.
FAST_CLOCK = r"""
#include <stdlib.h>
#include <time.h>
int clock_gettime(clockid_t clock, struct timespec *now) {
    int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    int status = real(clock, now);
    const char *rank = getenv("PMI_RANK");
    if (clock == CLOCK_REALTIME && rank && atoi(rank) == 1) now->tv_sec += 5;
    return status;
}
"""


def test_bsp_finds_how_far_a_nodes_clock_is_ahead(tmp_path):
    if "HYDRA" not in shell(f"{mpi_program('mpiexec')} --version", tmp_path).stdout:
        pytest.skip("only MPICH can be told to take each rank for a node of its own")
    variables = {"MPIR_CVAR_NOLOCAL": "1", "LD_PRELOAD": preloadable(FAST_CLOCK, tmp_path)}
    result = measure(BSP(work=0.001, iterations=5), tmp_path, **variables)
    assert result["hosts"] == 2 and result["clock_error"] < 1
    assert result["clock_offset"] == pytest.approx(5, abs=result["clock_error"] + 1e-6)
