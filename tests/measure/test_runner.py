"""What a run does, seen in the table that it gives."""

import subprocess
import sys

import psutil
import pytest
from support.sessions import measure
from support.studies import wait_until

from varimap.measure import process


def lines(path):
    return path.read_text().splitlines()


def gone(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_runner_imports_only_the_standard_library():
    code = "from sys import modules as m; a = {*m}; import varimap.measure.runner; print(*{*m} - a)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"varimap"}


def test_a_table_has_factors_metrics_and_units(tmp_path):
    experiment = {
        "command": "echo step 1; echo step {twice}; echo {label} $SIZE >> seen",
        "factors": {"size": ["1KiB", "2KiB"], "label": ["a b", "$(x)"]},
        "derived": {"twice": "2 * size"},
        "env": {"SIZE": "{size}-$HOME"},
        "metrics": {"took": {"pattern": r"step (\d+)", "unit": "ms", "better": "lower"}},
        "repeat": {"runs": 4, "blocks": 2},
    }
    table = measure(tmp_path, experiment)
    frame = table.frame
    assert list(frame)[:4] == ["size", "label", "took", "run"]
    assert frame["took"].tolist() == pytest.approx((2 * frame["size"] / 1000).tolist())
    assert frame.attrs["units"] == {"size": "B", "label": "", "took": "s", "seconds": "s"}
    assert frame.groupby(["size", "label", "block", "replicate"]).size().tolist() == [1] * 16
    assert frame["block"].is_monotonic_increasing
    assert frame["run"].is_unique
    assert f"$(x) 1024-{tmp_path.home()}" in lines(tmp_path / "seen")


def test_hooks_and_warm_up_come_in_order(tmp_path):
    hooks = ("setup", "teardown", "before_run", "after_run", "command")
    experiment = {hook: f"echo {hook} {{n}} >> log" for hook in hooks}
    table = measure(tmp_path, experiment | {"factors": {"n": [1, 2]}, "warmup": 1, "repeat": 1})
    turn = ["setup", *["before_run", "command", "after_run"] * 2, "teardown"]
    assert lines(tmp_path / "log") == [f"{step} {n}" for n in table.frame["n"] for step in turn]


def test_every_run_finds_its_own_configuration_set_up(tmp_path):
    experiment = {"setup": "echo {n} > state", "command": "cat state", "metrics": {"state": "(.+)"}}
    frame = measure(tmp_path, experiment | {"factors": {"n": [1, 2, 3]}, "repeat": 9}).frame
    assert frame["state"].tolist() == frame["n"].tolist()


def test_a_failed_set_up_fails_its_runs_and_is_torn_down(tmp_path):
    experiment = {
        "setup": "echo denied; test {n} = 1",
        "command": "true",
        "teardown": "touch down{n}",
    }
    frame = measure(tmp_path, experiment | {"factors": {"n": [1, 2]}, "repeat": 1}).frame.set_index(
        "n"
    )
    assert frame.loc[2, "reason"] == "setup: exit status 1: denied"
    assert frame["seconds"].isna().to_dict() == {1: False, 2: True}
    assert (tmp_path / "down2").exists()


def test_a_deck_is_filled_in_a_fresh_folder_and_the_program_is_found(tmp_path):
    folder = tmp_path / "a b"
    folder.mkdir()
    (folder / "input.nml").write_bytes(b"tile = {tile}\r\n")
    (folder / "solver").write_text('#!/bin/sh\ntest ! -e out && cp "$1" out\n')
    (folder / "solver").chmod(0o755)
    (folder / "check.sh").write_text("test -e out")
    experiment = {
        "command": "./solver input.nml && sh check.sh",
        "files": "input.nml",
        "factors": {"tile": [16, 32]},
        "metrics": {"read": {"pattern": r"^tile = (\d+)$", "file": "out"}},
        "repeat": 2,
    }
    frame = measure(folder, experiment).frame
    assert frame["read"].tolist() == frame["tile"].tolist()
    assert not list(folder.rglob("out"))


def test_a_file_left_by_an_earlier_run_is_never_read_as_this_ones(tmp_path):
    experiment = {"command": "test -e out || echo 5 > out", "repeat": {"runs": 2, "blocks": 1}}
    frame = measure(
        tmp_path, experiment | {"metrics": {"m": {"pattern": "(.+)", "file": "out"}}}
    ).frame
    assert frame["status"].tolist() == ["ok", "failed"]
    assert "did not write out" in frame["reason"].iloc[1]


def test_a_timeout_ends_every_process_of_the_run(tmp_path):
    command = "trap '' TERM; sleep 99 & echo $! > child; setsid sleep 99 & echo $! > apart; wait"
    frame = measure(tmp_path, {"command": command, "timeout": "1s", "repeat": 1}).frame
    assert frame["status"].tolist() == ["timeout"]
    assert wait_until(lambda: gone(tmp_path / "child") and gone(tmp_path / "apart"), 20)


def test_a_background_process_neither_holds_a_run_up_nor_outlives_it(tmp_path):
    frame = measure(
        tmp_path, {"command": "sleep 999 & echo $! > child; sleep 0.01", "repeat": 1}
    ).frame
    assert frame["status"].tolist() == ["ok"]
    assert wait_until(lambda: gone(tmp_path / "child"), 20)


def test_endless_output_is_cut_off(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "OUTPUT_LIMIT", 3 * 2**20)
    frame = measure(tmp_path, {"command": "yes", "repeat": 1}).frame
    assert "send it to a file" in frame["reason"].iloc[0]


def test_retries_keep_one_row_and_are_counted(tmp_path):
    command = "echo >> tries; test $(wc -l < tries) -ge 3"
    table = measure(tmp_path, {"command": command, "retries": 5, "repeat": 1})
    assert (table.frame["status"].tolist(), len(lines(tmp_path / "tries"))) == (["ok"], 3)
    assert table.schema.notes[0].startswith("2 failed tries")


@pytest.mark.parametrize("blocks", [3, 30])
def test_first_runs_that_fail_alike_stop_the_experiment(tmp_path, blocks):
    experiment = {"command": "echo no licence for {n} in $$ >&2; exit 3", "factors": {"n": [1, 2]}}
    table = measure(tmp_path, experiment | {"repeat": {"runs": 30, "blocks": blocks}})
    assert len(table.frame) == 5
    assert (
        "the first 5 runs all failed alike (exit status 3: no licence" in table.schema.warnings[0]
    )


def test_failures_after_a_good_block_stop_nothing(tmp_path):
    frame = measure(tmp_path, {"command": "test $VARIMAP_BLOCK != 2", "repeat": 21}).frame
    assert frame["status"].tolist() == ["ok"] * 7 + ["failed"] * 7 + ["ok"] * 7


def test_a_fault_at_most_levels_is_a_result_and_stops_nothing(tmp_path):
    experiment = {"command": "test {n} = 7", "factors": {"n": {"from": 1, "to": 15}}, "repeat": 2}
    assert measure(tmp_path, experiment).frame["status"].value_counts().to_dict() == {
        "failed": 28,
        "ok": 2,
    }
