"""The `compare` analysis, on synthetic runs."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.analyses import analyse, runs_table

from varimap.errors import InputError

TIME = {"seconds": {"unit": "s", "better": "lower"}}


def table(column, scales, metrics=TIME, noise=0.01, blocks=3, **others):
    """`scales` maps each level of `column` to its mean, or to a function of the other factors."""
    random, rows = np.random.default_rng(1), []
    for day, (level, scale) in enumerate(scales.items()):
        for *values, block, _ in itertools.product(*others.values(), range(blocks), range(5)):
            mean = scale(*values) if callable(scale) else scale
            row = {column: level, "block": block + 1, "seconds": mean * random.normal(1, noise)}
            started = pd.Timestamp("2026-01-01", tz="UTC") + pd.Timedelta(days=day)
            rows.append(row | dict(zip(others, values, strict=True)) | {"started": started})
    factors = [name for name in (column, *others) if name not in ("campaign", "system")]
    return runs_table(pd.DataFrame(rows), factors, metrics)


def compared(runs, **settings):
    result = analyse(runs, method="compare", **settings)
    return result.tables.get("comparison"), result


def test_the_latest_campaign_is_set_against_the_one_before():
    scales = {"z": 9, "2026.10": 1, "007": lambda n: {1: 1.3, 2: 0.8, 4: 1}[n]}
    found, result = compared(table("campaign", scales, n=[1, 2, 4]))
    assert found["verdict"].tolist() == ["worse", "better", "no different"]
    assert found["ratio"].tolist() == pytest.approx([1.3, 0.8, 1], rel=0.02)
    assert "campaign 007 against 2026.10" in result.findings[0]
    assert "within 5%" in result.findings[0]
    assert not result.warnings


def test_a_label_that_yaml_read_as_a_number_is_found():
    runs = table("campaign", {"2026.10": 1, "x": 5, "007": 2, "y": 9})
    found, _ = compared(runs, baseline=2026.1, candidate=7)
    assert found["ratio"].item() == pytest.approx(2, rel=0.02)


def test_nothing_is_ranked_without_a_direction():
    runs = table("system", {"a": 1, "b": 2, "c": 0.5}, {"seconds": {"unit": "s"}})
    found, _ = compared(runs, between="system")
    assert found["verdict"].tolist() == ["higher", "lower"]


def test_a_wide_interval_is_too_few_runs():
    runs = table("size", {4096: 1, 8192: 1}, noise=0.3)
    found, _ = compared(runs, between="size", baseline="8KiB")
    assert found[["baseline", "verdict"]].values.tolist() == [[8192, "too few runs"]]


@pytest.mark.parametrize(
    ("baseline", "verdict", "words"),
    [("erratic", "worse", r"interval [\d.]+ or more\)"), ("steady", "better", r"up to 0\.\d+\)")],
)
def test_an_interval_that_is_open_on_one_side_says_so(baseline, verdict, words):
    frame = table("setting", {"erratic": 1, "steady": 100}).frame
    frame.loc[frame["setting"] == "erratic", "seconds"] *= frame["block"] ** 2
    runs = runs_table(frame, ["setting"], TIME)
    found, result = compared(runs, between="setting", baseline=baseline, statistic="median")
    assert found["verdict"].item() == verdict and found[["lower", "upper"]].count().sum() == 1
    assert re.search(words, result.findings[0])
    assert ["one side only" in each for each in result.warnings] == [True]


def test_settings_that_go_with_the_level_need_not_match():
    runs = table("setting", {"default": 2, "tuned": 1}, n=[1, 2])
    frame = runs.frame.assign(stripes=np.where(runs.frame["setting"] == "tuned", 8, 1))
    factors = ["setting", "n", "stripes"]
    found, _ = compared(runs_table(frame, factors, TIME), between="setting")
    assert found["verdict"].tolist() == ["better"] * 2
    runs = runs_table(frame.assign(stripes=frame["stripes"] ** frame["n"]), factors, TIME)
    found, _ = compared(runs, between="setting", match="n")
    assert found["verdict"].tolist() == ["better"] * 2


def test_less_spread_is_better_even_where_more_is_better():
    rate = {"seconds": {"better": "higher"}}
    frames = [
        table("k", {k: 1}, noise=noise, blocks=12).frame for k, noise in (("a", 0.1), ("b", 0.01))
    ]
    runs = runs_table(pd.concat(frames).drop(columns="run"), ["k"], rate)
    assert compared(runs, between="k", statistic="std")[0]["verdict"].item() == "better"


def test_a_campaign_that_failed_is_not_passed_over():
    runs = table("campaign", {"a": 1, "b": 1, "c": 1})
    runs.frame.loc[runs.frame["campaign"] == "c", "status"] = "failed"
    found, result = compared(runs)
    assert found[["candidate", "verdict"]].values.tolist() == [["c", "worse"]]
    assert result.findings[0].startswith("With campaign c the job failed in 15 of 15 runs")


def test_one_campaign_gives_a_sentence_and_a_wrong_name_an_error():
    runs = table("campaign", {"a": 1}, size=[1])
    assert "only one campaign" in compared(runs)[1].warnings[0]
    with pytest.raises(InputError, match="did you mean 'size'"):
        compared(runs, between="sise")


@pytest.mark.parametrize(("runs", "verdict"), [(2, "too few runs"), (5, "worse")])
def test_a_few_tied_runs_give_no_verdict(runs, verdict):
    frame = pd.DataFrame({"code": ["a", "b"] * runs, "seconds": [3.0, 4.0] * runs})
    found, _ = compared(runs_table(frame, ["code"], TIME), between="code")
    assert found["verdict"].tolist() == [verdict]


def test_a_verdict_on_one_configuration_of_several_names_it():
    runs = table("code", {"a": 1, "b": lambda n: 2 if n == 4 else np.nan}, n=[1, 4])
    assert "b against a, at n = 4: worse" in compared(runs, between="code")[1].findings[0]


def test_the_latest_campaign_as_baseline_asks_for_a_candidate():
    _, result = compared(table("campaign", {"a": 1, "b": 2}), baseline="b")
    assert result.status == "skipped" and "`candidate`" in result.warnings[0]


@pytest.mark.parametrize(
    ("status", "took", "verdicts"),
    [
        ("timeout", 5, ["worse"]),
        ("timeout", np.nan, ["worse", "mixed"]),
        ("failed", 0.01, ["worse", "mixed"]),
    ],
)
@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_a_faster_side_with_bad_runs_is_never_better(status, took, verdicts, statistic):
    runs = table("code", {"a": 1, "b": 0.85}, blocks=8)
    bad = (runs.frame["code"] == "b") & (runs.frame.index % 4 == 0)
    runs.frame.loc[bad, ["status", "seconds"]] = status, took
    found, result = compared(runs, between="code", statistic=statistic)
    assert found["verdict"].item() in (verdicts if statistic == "mean" else ["mixed"])
    assert found["ratio"].item() == pytest.approx(0.85, rel=0.01)
    assert "in 10 of 40 runs" in result.findings[0]


@pytest.mark.parametrize(
    ("fixed", "verdict"), [("work", "worse"), ("duration", "better"), (None, "mixed")]
)
def test_rates_are_judged_by_what_is_fixed(fixed, verdict):
    runs = table(
        "code", {"a": 100, "b": 140}, {"seconds": {"better": "higher", "fixed": fixed}}, blocks=40
    )
    rate, new = runs.frame["seconds"], runs.frame["code"] == "b"
    runs.frame["seconds"] = rate = rate.mask(new & (rate.index % 8 == 0), 12)
    found, _ = compared(runs, between="code")
    average = np.mean if fixed == "duration" else stats.hmean
    assert found["verdict"].item() == verdict
    assert found["long_run"].item() == pytest.approx(average(rate[new]) / average(rate[~new]))


def test_two_nights_are_judged_by_how_earlier_nights_differed():
    nights = dict(zip("abcdef", [1.0, 1.12, 0.93, 1.05, 0.95, 1.08], strict=True))
    found, result = compared(table("campaign", nights))
    assert found["verdict"].item() == "too few runs" and "scatter by" in result.findings[0]
    found, _ = compared(table("campaign", nights | {"f": 2}))
    assert found["verdict"].item() == "worse"
    _, result = compared(table("campaign", {"e": 0.95, "f": 1.08}))
    assert result.findings[0].startswith("On those two days alone")
