import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.analyses import analyse, runs_table

from varimap.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
RATE = {"y": {"unit": "B/s", "better": "higher"}}


def grid(repeats, /, **levels):
    frame = pd.DataFrame(product(range(repeats), *levels.values()), columns=["replicate", *levels])
    return frame.assign(y=np.random.default_rng(0).normal(100, 3, len(frame)))


def summarise(frame, factors, metrics=RATE, **settings):
    result = analyse(runs_table(frame, factors, metrics), method="summary", **settings)
    for figure in result.figures.values():
        figure.draw_without_rendering()  # Matplotlib warns if the layout does not fit
    return result.tables["summary"], result


def test_the_table_matches_pandas_and_captions_say_what_is_fixed():
    frame = grid(12, a=[1, 2, 4], b=["x", "y"], c=[1, 2], d=[1, 2])
    frame["block"] = frame.replicate % 3
    table, result = summarise(frame, list("abcd"), quantiles=[0.99])
    oracle = frame.groupby(list("abcd")).y
    for name in ("mean", "median", "std", "min", "max"):
        np.testing.assert_allclose(table[name], oracle.agg(name))
    np.testing.assert_allclose(table["q0.99"], oracle.quantile(0.99))
    np.testing.assert_allclose(table.cv, oracle.std() / oracle.mean())
    assert table.eval("mean_lower < mean < mean_upper and runs == 12 and blocks == 3").all()
    grids = [
        f
        for f in result.figures.drawings.values()
        if f.kind in ("lines", "heat_map", "difference_map")
    ]
    assert len({figure.kind for figure in grids}) == 3
    assert all("Held fixed" in figure.caption for figure in grids)
    assert not result.warnings
    assert "Chance alone" in result.findings[1] and "No setting is clearly" in result.findings[2]


@pytest.mark.parametrize(("better", "best"), [("higher", [4, 2]), ("lower", [1, 2]), (None, None)])
def test_the_shortlist_is_the_pareto_front_in_the_metrics_direction(better, best):
    frame = grid(4, a=[1, 2, 3, 4])
    cv = frame.a.map({1: 0.05, 2: 0.01, 3: 0.3, 4: 0.1})
    frame["y"] = frame.a * (1 + cv * (-1) ** frame.replicate)
    tables = summarise(frame, ["a"], {"y": {"better": better}})[1].tables
    assert (tables["shortlist"].a.tolist() if "shortlist" in tables else None) == best


def test_drift_is_a_warning_with_its_size():
    frame = grid(60, a=[1, 10])
    frame["started"] = pd.date_range("2024-01-01", periods=len(frame), freq="min", tz="UTC")
    frame["steady"] = frame.y * frame.a
    frame["y"] = frame.a * np.linspace(100, 70, len(frame)) + frame.y / 10
    _, result = summarise(frame, ["a"], RATE | {"steady": {}})
    assert "drift in y: at the same settings it fell by about 2" in result.warnings[0]
    assert len(result.warnings) == 1


def test_no_factors_and_one_block():
    table, result = summarise(grid(20).assign(block=1), [])
    assert table.eval("blocks == 1 and mean_lower < 98 and mean_upper > 101").tolist() == [True]
    assert result.findings[0].startswith("Over 20 runs, the mean y is 99")


def test_one_run_each_of_a_latin_hypercube():
    frame = pd.DataFrame(np.random.default_rng(1).random((20, 4)), columns=list("abcy"))
    table, result = summarise(frame, list("abc"))
    assert table[["std", "mean_lower"]].isna().all(axis=None)
    assert "only one run" in result.warnings[0]
    assert "nothing is held fixed" in result.figures.drawings["metric1-mean-lines"].caption


def test_a_fraction_of_eight_factors_is_averaged_and_says_so():
    frame = grid(1, **{name: [0, 1] for name in "abcdefgh"}).sample(16, random_state=0)
    _, result = summarise(frame, list("abcdefgh"))
    assert all("Averaged over" in figure.caption for figure in result.figures.drawings.values())


def test_factors_may_have_the_names_of_our_columns():
    frame = grid(2, mean=[1, 2], metric=["p", "=q"], runs=[7], mean_factor=[True])
    table, _ = summarise(frame, ["mean", "metric", "runs", "mean_factor"])
    assert list(table)[:4] == ["mean_factor_factor", "metric_factor", "runs_factor", "mean_factor"]
    assert table.eval("runs == 2 and runs_factor == 7 and mean > 90 and metric == 'y'").all()


def test_many_awkward_metrics_give_few_figures():
    frame = grid(6, a=[1.0, 2.0, np.nan])
    awkward = {"zero": 0.0, "signed": frame.y - 100, "gaps": frame.y.where(frame.a == 1)}
    awkward |= {"absent": np.nan, **{f"m{n}": frame.y for n in range(20)}}
    table, result = summarise(frame.assign(**awkward), ["a"], {m: {} for m in awkward})
    assert table.metric.nunique() == 23 and len(result.figures) <= 8
    assert table.query("metric == 'signed'").cv.isna().all()
    assert table.query("metric == 'gaps'").runs.tolist() == [6, 0, 0]
    assert "absent" in result.warnings[0] and "gaps (12 runs)" in result.warnings[1]


def test_an_unknown_metric_is_refused():
    with pytest.raises(InputError, match="unknown metric 'yy'"):
        summarise(grid(2), [], metric=["y", "yy"])


def test_reading_is_not_shortlisted_in_place_of_writing():
    frame = grid(4, operation=["read", "write"], ranks=[1, 2])
    frame["y"] = frame.ranks * np.where(frame.operation == "read", 100, 10) + frame.replicate
    table = runs_table(frame, ["operation", "ranks"], RATE)
    table.schema.result_keys = ["operation"]
    result = analyse(table, method="summary")
    best = result.tables["shortlist"]
    assert best[["operation", "ranks"]].to_numpy().tolist() == [["read", 2], ["write", 2]]
    assert "Each operation has a shortlist of its own" in result.findings[2]


def test_a_setting_that_times_out_is_said_first_and_never_shortlisted():
    frame = grid(40, code=["old", "new", "broken"])
    frame["seconds"] = frame.pop("y") * np.where(frame.code == "new", 0.85, 1)
    late = (frame.code == "new") & (frame.replicate % 4 == 0) | (frame.code == "broken")
    frame = frame.assign(status=np.where(late, "timeout", "ok"))
    frame.loc[late, "seconds"] = 300
    time = {"seconds": {"unit": "s", "better": "lower"}}
    table, result = summarise(frame, ["code"], time)
    new, rows = table.set_index("code").loc["new"], frame[frame.code == "new"]
    assert new["mean"] == pytest.approx(85, rel=0.02)
    assert new["long_run"] == pytest.approx(rows.seconds.sum() / 30)
    assert table.timed_out_share.tolist() == [1, 0.25, 0] and table.runs.tolist() == [0, 30, 40]
    assert result.tables["shortlist"].code.tolist() == ["old"]
    assert result.findings[0].startswith("The job timed out in 50 of 120 runs.")
    assert "Not on the shortlist: code = new, as the job timed out in 10" in result.findings[-1]
    assert not result.warnings


@pytest.mark.parametrize(
    ("fixed", "best"), [("work", ["steady"]), ("duration", ["bursty", "steady"]), (None, None)]
)
def test_rates_are_ranked_by_what_is_fixed(fixed, best):
    frame = grid(50, code=["bursty", "steady"])
    frame["y"] *= np.where(frame.code == "steady", 1, np.where(frame.replicate < 6, 0.12, 1.4))
    table, result = summarise(frame, ["code"], {"y": RATE["y"] | {"fixed": fixed}})
    oracle = frame.groupby("code").y.agg("mean" if fixed == "duration" else stats.hmean)
    np.testing.assert_allclose(table.long_run, oracle)
    assert result.tables["shortlist"].code.tolist() == (best or ["steady", "bursty"])
    assert ("`fixed: duration`" in result.findings[-1]) == (fixed is None)


@pytest.mark.parametrize(
    ("name", "levels"), [("node", ["n1", "n2"]), ("on", ["2026-01-01", "2026-01-02"])]
)
def test_a_node_or_a_date_is_no_setting_to_choose(name, levels):
    frame = grid(6, **{name: levels}, threads=[1, 2])
    frame["y"] *= frame.threads * np.where(frame[name] == levels[0], 3, 1)
    result = summarise(frame, [name, "threads"])[1]
    assert f"Each {name} has a shortlist of its own" in result.findings[2]
    assert "shortlist" not in summarise(frame[frame.threads == 1], [name])[1].tables


def test_an_interval_has_the_digits_that_it_needs():
    frame = grid(30).eval("y = 100 + (y - 100) / 100")
    sentence = summarise(frame, [])[1].findings[0]
    assert len(set(re.findall(r"([\d.]+) B/s", sentence)[:3])) == 3


def test_a_kind_of_result_that_never_has_a_metric_does_not_lack_it():
    frame = pd.DataFrame({"run": np.repeat(range(6), 2), "phase": ["write", "total"] * 6})
    frame["score"] = np.where(frame["phase"] == "total", frame["run"] + 1.0, np.nan)
    table = runs_table(frame, ["phase"], {"score": {}})
    table.schema.result_keys.append("phase")
    assert not analyse(table, method="summary").warnings
    table.frame.loc[1, "score"] = np.nan
    assert "score (1 run)" in analyse(table, method="summary").warnings[0]


def test_a_time_with_many_failures_has_no_negative_bound():
    frame = pd.DataFrame({"seconds": np.linspace(0.1, 0.11, 9), "block": np.repeat([1, 2, 3], 3)})
    frame["status"] = ["ok"] * 4 + ["failed"] * 5
    table = runs_table(frame, [], {"seconds": {"unit": "s", "better": "lower"}})
    row = analyse(table, method="summary").tables["summary"].iloc[0]
    assert row["long_run_lower"] == 0 < row["long_run"] < row["long_run_upper"]
