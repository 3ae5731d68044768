"""From the journal to the table: nothing lost, nothing mixed in, nothing made twice."""

import importlib.util
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import absent
from support.sessions import measure, planned

from varimap.measure.site import Site
from varimap.tables import ledger
from varimap.tables.parsing import Parser

COUNTED = {"command": "echo >> made; echo x={n}", "factors": {"n": [1, 2]}, "repeat": 3}
ADAPTER = """
from varimap import Benchmark

class Pair(Benchmark):
    metrics = {"rate": {"unit": "KiB/s", "better": "higher"}}
    keys = {"operation": None}
    size: int = 1

    def command(self):
        return ["echo", self.size]

    def parse(self, output):
        rate = 6 // int(output)
        return [{"operation": name, "rate": rate, "size": 3} for name in ("read", "write")]
"""


def made(folder):
    return len((folder / "made").read_text())


def warnings(table):
    return " ".join(table.schema.warnings)


def test_a_renamed_experiment_keeps_its_runs_and_twins_share_none(tmp_path):
    study = (
        "name: s\nanalyses: {}\nexperiments:\n  NAME: &same {command: echo >> made, repeat: 3}\n"
    )
    first = measure(tmp_path, study.replace("NAME", "a"), "a").frame
    assert measure(tmp_path, study.replace("NAME", "b"), "b").frame.equals(first)
    twin = measure(tmp_path, study.replace("NAME", "a") + "  b: *same", "b").frame
    assert made(tmp_path) == 6
    assert not set(twin["run"]) & set(first["run"])


def test_a_level_that_is_taken_out_and_put_back_costs_no_runs(tmp_path):
    first = measure(tmp_path, COUNTED).frame
    fewer = measure(tmp_path, COUNTED | {"factors": {"n": [2]}})
    assert set(fewer.frame["n"]) == {2}
    assert "keeps 3 runs" in fewer.schema.notes[0]
    assert measure(tmp_path, COUNTED).frame.equals(first)
    assert made(tmp_path) == 6


def test_campaigns_and_systems_are_kept_apart(tmp_path):
    measure(tmp_path, COUNTED)
    measure(tmp_path, COUNTED, campaign="night")
    measure(tmp_path, COUNTED | {"repeat": 4})
    frame = measure(tmp_path, COUNTED, site=Site(system="far")).frame
    assert frame.groupby(["system", "campaign"]).size().to_dict() == {
        ("far", "default"): 6,
        ("local", "default"): 6,
        ("local", "night"): 8,
    }


def test_a_journal_copied_in_twice_counts_once(tmp_path):
    first = measure(tmp_path, COUNTED).frame
    journal = tmp_path / "measurements" / "s"
    shutil.copytree(journal, tmp_path / "copy")
    shutil.move(tmp_path / "copy", journal)
    assert measure(tmp_path, COUNTED).frame.equals(first)


def test_damage_is_reported_and_only_its_run_is_made_again(tmp_path):
    measure(tmp_path, COUNTED)
    first, second, _ = sorted((tmp_path / "measurements" / "s").glob("*.jsonl"))
    first.write_bytes(first.read_bytes().replace(b"x=1", b"x=7"))
    second.write_bytes(second.read_bytes().replace(b'"kernel"', b'"kernal"'))
    table = measure(tmp_path, COUNTED)
    assert (len(table.frame), made(tmp_path)) == (6, 7)
    assert f"{first.name} is damaged" in warnings(table)
    assert f"{second.name} is damaged at line 1" in warnings(table)


def test_only_new_or_changed_lines_are_parsed(tmp_path, monkeypatch):
    measure(tmp_path, COUNTED)
    path = min((tmp_path / "measurements" / "s").glob("*.jsonl"))
    whole, parsed, parse = path.read_bytes(), [], Parser.__call__
    monkeypatch.setattr(Parser, "__call__", lambda *given: parsed.append(1) or parse(*given))

    def rows_and_parses(content):
        path.write_bytes(content)
        parsed.clear()
        return len(planned(tmp_path, COUNTED).ledger.rows), len(parsed)

    assert rows_and_parses(whole[:-20]) == (5, 1)
    assert rows_and_parses(whole) == (6, 1)
    assert rows_and_parses(whole) == (6, 0)
    assert rows_and_parses(whole.replace(b"x=1", b"x=7")) == (5, 1)


def test_a_run_with_several_results_and_a_setting_that_did_not_take(tmp_path):
    (tmp_path / "pair.py").write_text(ADAPTER)
    table = measure(
        tmp_path, {"benchmark": "pair.py:Pair", "factors": {"size": [0, 2]}, "repeat": 2}
    )
    good, failed = (table.frame[table.frame["status"] == each] for each in ("ok", "failed"))
    assert list(table.schema.factors) == ["size", "operation"]
    assert (good["run"].nunique(), good["rate"].tolist()) == (2, [3072] * 4)
    assert failed["reason"].str.contains("ZeroDivisionError").tolist() == [True, True]
    assert "asked for size = 2, but 3 took effect" in warnings(table)


@pytest.mark.slow  # it needs a C compiler
def test_short_runs_idle_factors_and_the_page_cache_are_pointed_out(tmp_path):
    said = warnings(measure(tmp_path, {"command": "true", "factors": {"n": [1, 2]}, "repeat": 41}))
    assert "too short for the clock" in said
    assert "depends on the factor 'n'" in said
    cached = measure(
        tmp_path, {"benchmark": "fileio", "options": {"file_size": "64KiB"}, "repeat": 1}
    )
    assert "page cache" in warnings(cached)


def test_a_metric_that_no_run_reports_is_left_out(tmp_path):
    unreported = ADAPTER.replace('{"rate": {', '{"latency": {"unit": "s"}, "rate": {')
    (tmp_path / "pair.py").write_text(unreported)
    table = measure(tmp_path, {"benchmark": "pair.py:Pair", "repeat": 1})
    assert list(table.schema.metrics) == ["rate", "seconds"]


def test_a_runs_darshan_log_gives_metrics(tmp_path):
    package = importlib.util.find_spec("darshan") or absent("PyDarshan")
    log = next(Path(package.origin).parent.rglob("example.darshan"))
    metrics = {name: {"darshan": name, "file": "log"} for name in ("bytes_written", "bandwidth")}
    table = measure(tmp_path, {"command": f"cp '{log}' log", "metrics": metrics, "repeat": 1})
    # 2,048 ranks wrote 1 GiB each, and the file has a small header.
    assert 0 <= table.frame["bytes_written"].item() - 2 * 2**40 < 2**16
    bandwidth = table.schema.metrics["bandwidth"]
    assert (bandwidth.unit, bandwidth.better) == ("B/s", "higher")


def test_a_try_that_was_made_again_is_in_the_table(tmp_path):
    every_other = "echo >> made; [ $(($(wc -l < made) % 2)) = 0 ] || { sleep 0.05; false; }"
    frame = measure(tmp_path, {"command": every_other, "retries": 1, "repeat": 3}).frame
    assert (
        frame[["status", "failed_tries", "timed_out_tries"]].values.tolist() == [["ok", 1, 0]] * 3
    )
    assert (frame["lost_seconds"] >= 0.05).all()


@pytest.mark.parametrize(
    ("study", "fixed"),
    [
        ({}, "work"),
        ({"options": {"runtime": "1s"}}, "duration"),
        ({"factors": {"runtime": ["1s", "2s"]}}, None),
    ],
)
def test_a_time_limit_makes_a_benchmarks_rates_of_fixed_duration(tmp_path, study, fixed):
    schema = planned(tmp_path, {"benchmark": "fio", **study}).schema
    assert schema.metrics["bandwidth"].fixed == fixed


def test_a_journal_read_by_several_processes_gives_the_same_rows(tmp_path, monkeypatch):
    experiment = {
        "command": "echo {n}",
        "factors": {"n": [1, 2]},
        "metrics": {"y": r"(\d)"},
        "repeat": 4,
    }
    measure(tmp_path, experiment)
    shutil.rmtree(tmp_path / "results")
    alone = planned(tmp_path, experiment).ledger
    shutil.rmtree(tmp_path / "results")
    monkeypatch.setattr(ledger, "_BYTES_A_PROCESS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    shared = planned(tmp_path, experiment).ledger
    assert len(alone.files) > 2 and shared.files == alone.files
    pd.testing.assert_frame_equal(shared.rows, alone.rows)
