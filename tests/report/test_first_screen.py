"""The five findings, from synthetic runs whose answers are known."""

import re

import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, runs_table

from varimap.analyses.result import Result
from varimap.errors import InputError
from varimap.report.page import write_report
from varimap.report.terms import Glossary
from varimap.study.fields import Metric

TIME = {"seconds": Metric(unit="s", better="lower")}


def timed(factors=(), **columns):
    return runs_table(pd.DataFrame(columns), factors, TIME)


def noise(size, scale=0.01):
    return np.random.default_rng(0).lognormal(0, scale, size)


def opening(folder, table, **results):
    (folder / "job").mkdir()
    table.save(folder / "job" / "runs.parquet")
    for name, result in results.items():
        result.figures.drawings.clear()  # drawing them is most of the time
        result.save(folder / name)
    analyses = {name: folder / name for name in results}
    return write_report(folder / "report.html", "study", {"job": folder / "job"}, analyses, "")


def offering(*answers):
    result = Result(["Something."], method="own", experiments=["job"])
    for answer in answers:
        result.answer(*answer)
    return result


def test_each_question_gets_its_weightiest_answer_in_order(tmp_path):
    faults = [("wrong", f"Fault {n}.", n) for n in range(1, 5)]
    rest = [("action", "Do.", 0.1), ("why", "Minor.", 0.1), ("why", "Major.", 0.2)]
    result = offering(*rest, ("speed", "Fast.", 0.1), *faults)
    screen = opening(tmp_path, timed(seconds=noise(5)), own=result)
    assert [f.text for f in screen.findings] == ["Fault 4.", "Fault 3.", "Fast.", "Major.", "Do."]
    assert [f.text for f in screen.further_faults] == ["Fault 2.", "Fault 1."]
    page, brief = ((tmp_path / f"report.{end}").read_text() for end in ("html", "md"))
    assert re.findall('class="sentence">(.*?)<', page) == [f.text for f in screen.findings]
    assert re.findall(r"^\d\. \*\*.*\*\* (.*) \(\[", brief, re.M) == [
        f.text for f in screen.findings
    ]
    assert "2 more problems" in page and "2 more problems" in brief


def test_a_steady_study_says_what_was_checked_and_what_to_choose(tmp_path):
    threads = np.repeat([1, 2, 4], 12)
    table = timed(["threads"], threads=threads, seconds=8 / threads * noise(36, 0.001))
    results = {method: analyse(table, method=method) for method in ("summary", "effects")}
    fine, speed, why, action = opening(tmp_path, table, **results).findings
    assert fine.text == "No fault was found. All 36 runs on record finished."
    assert "from 2 s to 8 s over 3 combinations" in speed.text and speed.anchor == "analysis-1"
    assert why.text.startswith("Of the settings, threads matters most: it explains 100%")
    assert "use threads = 4" in action.text and "synthetic" in action.sentence
    assert not Glossary().new_in(" ".join(f.text for f in (fine, speed, why, action)))


def test_failed_runs_come_first_and_are_never_called_fine(tmp_path):
    status = ["failed"] * 3 + ["ok"] * 17
    table = timed(seconds=noise(20), status=status, reason=["disk full"] * 3 + [None] * 17)
    wrong, speed = opening(tmp_path, table, summary=analyse(table, method="summary")).findings
    assert wrong.text == "Of 20 runs, 3 failed. The reason: disk full."
    assert "17 finished runs" in speed.text


def test_failures_are_placed_at_the_settings_that_they_share(tmp_path):
    status = ["ok"] * 6 + ["timeout"] * 2
    table = timed(["n", "m"], n=[1] * 4 + [2] * 4, m=[1, 2] * 4, seconds=noise(8), status=status)
    assert (
        opening(tmp_path, table)
        .findings[0]
        .text.startswith("Of 8 runs, 2 timed out, all at n = 2.")
    )


def test_runs_in_two_groups_are_called_unsteady_in_their_own_unit(tmp_path):
    table = timed(seconds=np.tile([0.002, 0.002, 0.002, 0.008], 50) * noise(200, 0.02))
    shapes = analyse(table, method="mixtures", families="lognormal")
    assert shapes.tables["modes"]["value"].tolist() == pytest.approx([0.002, 0.008], rel=0.01)
    assert shapes.tables["modes"]["share"].tolist() == pytest.approx([0.75, 0.25], abs=0.005)
    screen = opening(tmp_path, table, summary=analyse(table, method="summary"), shapes=shapes)
    assert screen.findings[0].text.startswith("Runs are unsteady")
    assert re.search(r"75% near [12][.\d]* ms and 25% near [78][.\d]* ms", screen.findings[2].text)


def test_a_slow_node_is_a_fault_and_a_fast_one_is_none(tmp_path):
    def first(factor):
        nodes = np.repeat([f"n{n}" for n in range(8)], 10)
        table = timed(["node"], node=nodes, seconds=np.where(nodes == "n3", factor, 1) * noise(80))
        (folder := tmp_path / str(factor)).mkdir()
        return opening(folder, table, nodes=analyse(table, method="nodes")).findings[0]

    slow = first(1.5)
    assert slow.question == "wrong" and "n3" in slow.text
    assert first(0.5).question == "fine"


def test_a_method_without_answers_gives_its_first_finding_after_its_terms(tmp_path):
    own = Result(["The median is 3 <b>s</b>.", "More."], method="own", experiments=["job"])
    screen = opening(tmp_path, timed(seconds=noise(5)), own=own)
    assert [f.question for f in screen.findings] == ["fine", "other"]
    page, brief = ((tmp_path / f"report.{end}").read_text() for end in ("html", "md"))
    assert page.count("<dfn>median") == 1 and page.index("<dfn>median") < page.index("The median")
    assert brief.index("*median*") < brief.index("The median") and "`<b>s</b>.`" in brief


def test_only_the_latest_campaign_is_judged_and_its_retries_are_told(tmp_path):
    table = timed(
        seconds=noise(8),
        status=["failed"] * 4 + ["ok"] * 4,
        campaign=["old"] * 4 + ["new"] * 4,
        started=pd.date_range("2026-01-01", periods=8, tz="UTC"),
    )
    (tmp_path / "clean").mkdir()
    (fine,) = opening(tmp_path / "clean", table).findings
    assert fine.text.endswith("All 4 runs on record in the latest campaign finished.")
    table.frame["timed_out_tries"] = [0] * 6 + [1, 2]
    (wrong,) = opening(tmp_path, table).findings
    assert wrong.text == "3 tries failed or timed out, and had to be made again."


def test_a_verdict_is_never_crowded_out(tmp_path):
    others = [
        (each, f"{each} {n}.", 2) for each in ("wrong", "speed", "why", "action") for n in "ab"
    ]
    result = offering(*others, ("fine", "Accepted.", 3))
    result.settings["where"] = "n > 1"
    sentences = [
        f.sentence for f in opening(tmp_path, timed(seconds=noise(5)), own=result).findings
    ]
    assert len(sentences) == 5 and sentences[1] == "[where n > 1] Accepted."


def test_a_plug_ins_odd_weights_and_tables_cost_nothing(tmp_path):
    result = offering(("why", "Endless.", np.inf), ("speed", "Unknown.", np.nan))
    result.add_table("named", pd.DataFrame({"name": ["a"], "lower": [1], "upper": [2]}), "Named.")
    result.add_table("pivot", pd.DataFrame({1: [0.5], 2: [0.25]}), "Pivot.")
    screen = opening(tmp_path, timed(seconds=noise(5)), own=result)
    assert [f.text for f in screen.findings[1:]] == ["Unknown.", "Endless."]
    assert (tmp_path / "report.html").read_text().count("<table") == 2
    with pytest.raises(InputError, match="question"):
        result.answer("wrongg", "A slip.")


def test_a_metric_that_never_varies_does_not_answer_how_fast(tmp_path):
    frame = pd.DataFrame({"size": 4096, "seconds": 2 * noise(6, 0.001)})
    table = runs_table(frame, [], {"size": Metric(unit="B", better="lower"), **TIME})
    (speed,) = analyse(table, method="summary").answers
    assert "run time is 2" in speed.text and speed.figure == "metric2-distributions"
