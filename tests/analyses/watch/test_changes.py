"""The `changes` analysis, on synthetic histories."""

import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, checked, runs_table
from support.sessions import measure, session_for

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.running import run_analysis
from varimap.measure.site import Site
from varimap.models.changes.many import changes_in_many

RATE = {"rate": {"unit": "B/s", "better": "higher"}}


def history(nights, level=lambda night, n: 1, noise=lambda night, n: 0.01, runs=6, drop=()):
    random = np.random.default_rng(0)
    rows = [
        {
            "n": n,
            "rate": 2**30 * level(night, n) * random.lognormal(0, noise(night, n)),
            "campaign": f"night {night}",
            "started": pd.Timestamp("2026-03-01", tz="UTC") + pd.Timedelta(days=night, minutes=run),
            "run": f"job{night:03}-{n}-{run}",
        }
        for night in range(nights)
        for n in (1, 2, 4)
        for run in range(runs)
    ]
    return runs_table(pd.DataFrame(rows).drop(columns=list(drop)), ["n"], RATE)


def test_a_step_is_dated_sized_grouped_and_explained_and_a_dip_is_not_one():
    table = history(30, lambda night, n: 0.7 if (night >= 20 and n > 1) or night == 8 else 1)
    jobs = [
        {
            "id": f"job{n:03}",
            "job": str(n),
            "kernel": "6.1" if n < 20 else "6.8",
            "nodes": f"n{n} a",
        }
        for n in range(30)
    ]
    analysis = find_analysis({"method": "changes", "experiment": "e"})
    result = checked(run_analysis(Inputs(analysis, {"e": table}, 1, jobs={"e": jobs})))
    changes = result.tables["changes"]
    assert changes[["n", "campaign", "event", "verdict"]].to_numpy().tolist() == [
        [n, "night 20", 1, "worse"] for n in (2, 4)
    ]
    assert changes["ratio"].tolist() == pytest.approx([0.7, 0.7], rel=0.01)
    assert result.tables["events"]["differed"].tolist() == ["kernel: 6.1 to 6.8"]
    assert result.findings[0].startswith("From campaign night 20 (2026-03-21), rate fell by 30%")
    assert result.tables["history"].query("brief")["campaign"].tolist() == ["night 8"] * 3
    wrong, why, action = result.answers
    assert (wrong.question, why.question, action.question) == ("wrong", "why", "action")
    assert "fell by 30%" in wrong.text and "kernel: 6.1 to 6.8" in why.text


@pytest.mark.parametrize(("runs", "nights"), [(8, 40), (1, 160)])
def test_a_change_of_variability_alone(runs, nights):
    def noise(night, n):
        return 0.05 if n == 4 and night >= nights // 2 else 0.005

    table = history(nights, noise=noise, runs=runs)
    changes = analyse(table, method="changes").tables["changes"]
    assert changes[["n", "what", "verdict"]].to_numpy().tolist() == [[4, "variability", "worse"]]
    assert changes["lasted"].item() == pytest.approx(nights // 2, abs=3)


@pytest.mark.parametrize("absent", ["campaign", "started"])
def test_dates_or_labels_alone_will_do(absent):
    table = history(12, lambda night, n: 1 + (night >= 8 and n == 2), drop=[absent])
    changes = analyse(table, method="changes").tables["changes"]
    assert changes[["n", "verdict", "lasted"]].to_numpy().tolist() == [[2, "better", 4]]


@pytest.mark.parametrize(
    ("table", "sentence"),
    [
        (history(1, drop=["started"]), "no history yet"),
        (history(3), "takes 6 campaigns"),
        (history(12), "No lasting change"),
        (history(12, lambda night, n: 0), "No lasting change"),
        (history(12, lambda night, n: 1 - 0.5 * (night == 11)), "too soon to tell"),
    ],
)
def test_where_there_is_no_change_it_says_why(table, sentence):
    result = analyse(table, method="changes")
    assert sentence in " ".join(result.findings + result.warnings)


def test_the_defaults_follow_the_journal(tmp_path):
    study = "name: s\nexperiments: {e: {command: 'true', repeat: {runs: 1}}}"

    def added(**request):
        names = session_for(tmp_path, study, **request).outline.analyses
        return {"e-changes", "e-campaigns", "e-systems"} & set(names)

    measure(tmp_path, study, campaign="a")
    assert added() == added(campaign="b", measure=False) == set()
    assert added(campaign="b") == {"e-campaigns"}
    assert added(site=Site(system="other")) == {"e-systems"}
    measure(tmp_path, study, campaign="b")
    assert added(campaign="c") == {"e-campaigns", "e-changes"}


@pytest.mark.parametrize("nights", [3, 4, 5, 8])
def test_noise_in_a_short_history_is_seldom_a_brief_departure(nights):
    series = np.random.default_rng(0).lognormal(0, 0.15, (200, nights))
    series[0] = np.append(1 + 0.01 * np.arange(nights - 1), 5)
    found = changes_in_many(list(series), list(np.full(series.shape, np.nan)), 0.02)
    assert found[0].brief[-1]
    assert np.mean([each.brief for each in found[1:]]) < 0.01


def test_runs_that_begin_to_time_out_are_said_first_and_the_gain_is_not_better():
    table = history(20, lambda night, n: 1 + 0.15 * (night >= 12), runs=8)
    frame = table.frame
    late = (frame["started"].dt.day > 12) & (frame["started"].dt.minute < 2)
    frame.loc[late, ["status", "rate"]] = "timeout", np.nan
    result = analyse(table, method="changes")
    found = result.tables["changes"].query("n == 1").set_index("what")
    assert found["verdict"].to_dict() == {"bad runs": "worse", "level": "higher"}
    assert found.loc["bad runs", ["before", "after", "lasted"]].tolist() == [0, 0.25, 8]
    assert "(2026-03-13), the share of runs that failed or timed out rose" in result.findings[0]


def test_rare_slow_runs_that_leave_the_median_alone_are_a_change():
    table = history(20, runs=8)
    frame = table.frame
    frame.loc[(frame["started"].dt.day > 10) & (frame["started"].dt.minute < 1), "rate"] /= 10
    found = analyse(table, method="changes").tables["changes"]
    found = found.query("what == 'slow runs'")[["campaign", "verdict", "after"]]
    assert found.to_numpy().tolist() == [["night 10", "worse", 1 / 8]] * 3


def test_fewer_slow_runs_are_not_better_where_every_run_became_slow():
    table = history(20, runs=8)
    frame = table.frame
    frame.loc[(frame["started"].dt.day > 10) | (frame["started"].dt.minute < 2), "rate"] /= 10
    found = analyse(table, method="changes").tables["changes"].query("n == 1")
    verdicts = found.set_index("what")["verdict"]
    assert (verdicts["level"], verdicts["slow runs"]) == ("worse", "lower")
