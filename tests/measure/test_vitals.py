"""Vitals of real programs, against what those programs know of themselves."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from support import absent
from support.sessions import measure, refusal

from varimap.measure import journal, remedies, shell
from varimap.measure.process import Supervisor
from varimap.measure.vitals.counters import Counters
from varimap.measure.vitals.watch import Watch

MIB = 2**20
SPIN = "import time\nwhile time.thread_time() < 0.25: pass\n"


def python(folder, code):
    (folder / "p.py").write_text(code)
    return f"{sys.executable} -S p.py"


def watched(command, folder, limit=None, **start):
    with Supervisor() as supervisor:
        return supervisor.run(command, os.environ, str(folder), limit, Watch(), **start)


def test_totals_cover_children_and_agree_with_the_programs_own(tmp_path):
    code = f"{SPIN}import resource\nx = b'x' * {150 * MIB}\ntime.sleep(0.2)\n"
    code += "print(*resource.getrusage(0))"
    outcome = watched(f"{python(tmp_path, code)} | cat; sleep 0.2", tmp_path)
    own, vitals = resource.struct_rusage([*map(float, outcome.stdout.split())]), outcome.vitals
    assert vitals["user"] + vitals["system"] == pytest.approx(own[0] + own[1], abs=0.08)
    assert vitals["max_rss"] == pytest.approx(160 * MIB, rel=0.06)
    assert own.ru_minflt <= vitals["minor_faults"] < own.ru_minflt + 2000
    assert vitals["blocked"] > 0.1
    assert len(json.dumps(vitals, separators=(",", ":"))) < 1000


def test_a_small_program_is_not_given_the_runners_memory(tmp_path):
    assert 0 < watched("sleep 0.2", tmp_path).vitals["max_rss"] < 8 * MIB


def test_the_wait_for_a_cpu_covers_threads_and_names_the_neighbour(tmp_path):
    cpu = str(min(os.sched_getaffinity(0)))
    (tmp_path / "my hog").symlink_to("/bin/sh")
    code = f"import threading\nthreading.Thread(target=exec, args=[{SPIN!r}]).start()"
    hogs = [["taskset", "-c", cpu, tmp_path / "my hog", "-c", "while :; do :; done"]] * 3
    running = [subprocess.Popen(hog, start_new_session=True) for hog in hogs]
    try:
        outcome = watched(f"taskset -c {cpu} {python(tmp_path, code)}", tmp_path)
    finally:
        for hog in running:
            hog.kill()
            hog.wait()
    vitals = outcome.vitals
    off_the_cpu = outcome.seconds - vitals["user"] - vitals["system"]
    assert vitals["cpu_wait"] == pytest.approx(off_the_cpu, rel=0.35)
    assert vitals["other_load"] > 0.4
    assert "neighbour" in vitals


def test_ranks_are_told_from_their_launcher_and_the_last_is_the_straggler(tmp_path):
    (tmp_path / "launch").write_text(
        f"#!/bin/sh\n{python(tmp_path, SPIN)}\n"
        'for rank in 0 1 2; do PMI_RANK=$rank "$@" & done; wait\n'
    )
    (tmp_path / "launch").chmod(0o755)
    command = "{launcher} sh -c 'sleep 0.$((3 + PMI_RANK % 2 * 5))'"
    table = measure(tmp_path, {"command": command, "launcher": "./launch", "repeat": 1})
    (vitals,) = table.beside["vitals"].to_dict("records")
    assert (vitals["ranks"], vitals["straggler_rank"]) == (3, 1)
    assert vitals["user"] + vitals["system"] < 0.1
    assert vitals["rank_asleep"] == pytest.approx(0.8, abs=0.2)
    assert table.beside["node_vitals"]["node"].tolist() == [vitals["straggler"]]


def test_a_run_that_is_ended_for_its_time_has_vitals(tmp_path):
    outcome = watched("sleep 30", tmp_path, limit=0.8)
    assert outcome.ending == "timeout"
    assert outcome.vitals["blocked"] > 0.3


def test_counters_count_the_children_alone(tmp_path):
    """With the kernel's count of page faults, which is there where hardware counters are not."""
    counters = Counters({"faults": (1, 2)})
    if not counters.read():
        pytest.skip("perf_event_open is not allowed here")
    for _ in range(5):
        before, own = counters.read(), bytearray(b"x" * (40 * MIB))
        vitals = watched(python(tmp_path, f"x = b'x' * {20 * MIB}"), tmp_path).vitals
        assert counters.since(before)["faults"] == pytest.approx(vitals["minor_faults"], rel=0.1)
        own.clear()
    counters.close()


def test_vitals_are_a_table_of_their_own_and_can_be_metrics(tmp_path):
    experiment = {
        "command": python(
            tmp_path, "import sys, time\nx = b'x' * (int(sys.argv[1]) << 20); time.sleep(0.2)"
        )
        + " {user}",
        "factors": {"user": [200, 400]},
        "repeat": 2,
    }
    first = measure(tmp_path, experiment)
    assert "max_rss" not in first.frame
    assert sum("Not among the vitals" in note for note in first.schema.notes) <= 1
    table = measure(
        tmp_path, experiment | {"metrics": {"memory": {"vital": "max_rss"}}, "repeat": 3}
    )
    joined = table.frame.merge(table.beside["vitals"], on="run", validate="1:1")
    assert len(joined) == 6
    assert set(first.frame["run"]) < set(joined["run"])
    assert joined["memory"].tolist() == joined["max_rss"].tolist()
    assert (joined["memory"] / MIB - joined["user_x"]).between(0, 30).all()
    assert table.schema.metrics["memory"].unit == "B"


def test_switching_vitals_off_keeps_the_runs_and_records_none(tmp_path):
    measure(tmp_path, {"command": "true", "repeat": 1})
    table = measure(tmp_path, {"command": "true", "repeat": 3, "vitals": False})
    files = journal.files(tmp_path / "measurements" / "s")
    tries = [each for path in files for each in journal.read(path) if "run" in each]
    assert (len(tries), sum("vitals" in each for each in tries)) == (3, 1)
    assert len(table.beside["vitals"]) == 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"metrics": {"m": {"vital": "maxrss"}}}, "max_rss"),
        ({"metrics": {"m": {"vital": "user"}}, "vitals": False}, "records none"),
        ({"remedy": "sync"}, "needs the factor `remedied"),
        ({"remedy": {"pin": 1, "warm": "a"}}, "give one of"),
        ({"series": {"s": "step"}}, "0 groups"),
        ({"series": {"s": {"pattern": "(.)", "unit": "MB"}}}, "unit of time"),
        ({"signals": ["load"]}, "give `data`"),
    ],
)
def test_slips_are_refused(tmp_path, keys, cause):
    assert cause in refusal(tmp_path, {"command": "true"} | keys)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("./a 'b c' --d=\"e f\" ''", ("./a", "b c", "--d=e f", "")),
        ("true", ("true",)),
        *((each, ()) for each in ("a | b", "a $X", 'a "$X"', "a *", "a ~", "X=1 a", "a # b")),
        *((each, ()) for each in ("echo -e a", "time a", "a\nb", "a {1,2}", "a > b", r"a \ b")),
    ],
)
def test_only_a_command_that_a_shell_would_just_start_goes_without_one(command, words):
    assert shell.plain_words(command) == words


def test_a_plain_command_behaves_as_under_a_shell(tmp_path):
    (tmp_path / "bare").write_text("echo $BASH_VERSION")
    (tmp_path / "bare").chmod(0o755)
    assert watched("./bare", tmp_path).stdout.strip()
    assert watched("printenv PWD", tmp_path).stdout == f"{tmp_path}\n"
    missing = watched("no-such-program", tmp_path)
    assert (missing.exit, "not found" in missing.stderr) == (127, True)


@pytest.mark.parametrize(
    ("remedy", "probe", "expected"),
    [
        ({"pin": 1}, "nproc", "1"),
        ({"fixed_layout": True}, "cat /proc/self/personality", "00040000"),
        ({"no_huge_pages": True}, "awk /^THP_enabled/{print\\$2} /proc/self/status", "0"),
    ],
)
def test_a_remedy_reaches_its_run_and_no_other(tmp_path, monkeypatch, remedy, probe, expected):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    usual = watched(probe, tmp_path).stdout
    start = remedies.prepared(remedy, str(tmp_path), on=True)
    assert watched(probe, tmp_path, start=start).stdout.strip() == expected
    assert watched(probe, tmp_path).stdout == usual


def test_files_are_evicted_and_warmed(tmp_path):
    Path(tmp_path, "input").write_bytes(os.urandom(8 * MIB))

    def read_from_disk(*kinds):
        for kind in kinds:
            remedies.prepared({kind: ["input", "gone"]}, str(tmp_path), on=True)
        return watched("cksum input", tmp_path).vitals["read_bytes"] // MIB

    if not (cold := read_from_disk("evict")):
        absent("a temporary folder on a disk")
    assert (cold, read_from_disk("evict", "warm")) == (8, 0)


def test_the_halves_of_a_remedy_share_one_set_up(tmp_path):
    experiment = {
        "command": "echo run >> log",
        "setup": "echo setup >> log",
        "before_run": "echo before >> log",
        "remedy": "echo remedy >> log",
        "factors": {"remedied": [False, True]},
        "repeat": {"runs": 6, "blocks": 1},
    }
    frame = measure(tmp_path, experiment).frame
    turns = (["before", *["remedy"] * on, "run"] for on in frame["remedied"])
    assert (tmp_path / "log").read_text().split() == ["setup", *(w for turn in turns for w in turn)]
    assert frame.groupby("replicate")["remedied"].sum().tolist() == [1] * 6
