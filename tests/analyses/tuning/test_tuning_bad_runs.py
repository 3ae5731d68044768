"""Advice goes by what many runs give. All runs here are synthetic."""

import itertools

import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, reloaded, runs_table

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.running import run_analysis

TIME = {"time": {"unit": "s", "better": "lower"}}


def grid(**levels):
    """Twelve runs of each configuration, which take about a second."""
    frame = pd.DataFrame(itertools.product(*levels.values(), range(12)), columns=[*levels, "turn"])
    noise = np.random.default_rng(0).lognormal(0, 0.01, len(frame))
    return frame.assign(block=frame["turn"] % 3 + 1, time=noise)


def ended(frame, bad, status, seconds):
    time = frame["time"]
    return frame.assign(
        status=np.where(bad, status, "ok"), time=time.mask(bad), seconds=time.mask(bad, seconds)
    )


def advised(frame, factors, metrics, **settings):
    analysis = find_analysis({"method": "tuning", "experiment": "e", "tune": factors} | settings)
    inputs = Inputs(analysis, {"e": runs_table(frame, factors, metrics)}, 1)
    result = run_analysis(inputs)
    return result.tables.get("recommendations"), result


def test_the_setting_that_times_out_is_passed_over_and_that_is_said_first(tmp_path):
    frame = grid(size=[1, 2, 4, 8, 16])
    frame["time"] *= frame["size"].map({1: 1.5, 2: 1.2, 4: 1, 8: 0.85, 16: 1.3})
    frame = ended(frame, frame.eval("size == 8 and turn < 3"), "timeout", 3)
    table = runs_table(frame, ["size"], TIME)
    result = reloaded(analyse(table, method="tuning", tune="size"), tmp_path)
    found = result.tables["recommendations"].iloc[0]
    assert (found["size"], found["failure_risk"]) == (4, 0)
    assert found["gain_lower"] < 0.5 < found["gain_upper"] < 0.6
    assert "size = 8 is not recommended: it timed out in 3 of 12" in result.findings[0]
    asked = result.predict(pd.DataFrame({"size": [8]})).iloc[0]
    assert asked[["prediction", "long_run", "failure_risk"]].tolist() == pytest.approx(
        [0.85, (9 * 0.85 + 3 * 3) / 9, 0.25], rel=0.1
    )


@pytest.mark.parametrize(("fixed", "best"), [("work", 4), (None, 4), ("duration", 8)])
def test_rates_of_fixed_work_go_by_total_time(fixed, best):
    frame = grid(size=[1, 2, 4, 8])
    rate = frame["size"].map({1: 50, 2: 70, 4: 100, 8: 140})
    frame["rate"] = rate.mask(frame.eval("size == 8 and turn < 2"), 12) / frame["time"]
    found, _ = advised(frame, ["size"], {"rate": {"better": "higher", "fixed": fixed}})
    assert found["size"].item() == best


def test_failures_that_strike_everywhere_alike_do_not_sink_the_best_setting():
    frame = grid(size=2 ** np.arange(8))
    frame["time"] *= 128 / frame["size"]
    frame = ended(frame, frame.eval("size >= 4 and turn == 0"), "failed", 0.1)
    found = advised(frame, ["size"], TIME)[0].iloc[0]
    assert found["size"] == 128
    assert found["long_run"] == pytest.approx(12 / 11, rel=0.05)


@pytest.mark.parametrize(
    ("name", "levels"), [("node", ["n1", "n2"]), ("when", ["2024-01-01", "2024-01-02"])]
)
def test_where_and_when_are_not_settings(name, levels):
    frame = grid(size=[1, 2, 4], **{name: levels})
    frame["time"] *= np.where(frame[name] == levels[0], 2, 1) / frame["size"]
    found, result = advised(frame, ["size", name], TIME)
    assert found[["size", name]].values.tolist() == [[4, level] for level in levels]
    assert f"{name} is not tuned" in " ".join(result.warnings)
    found, result = advised(frame, ["size", name], TIME, tune=name)
    assert found is None and "no setting to choose" in str(result)


def test_a_setting_that_never_took_effect_is_not_tuned():
    frame = grid(size=[1, 2, 4, 8], buffer=[16, 32])
    frame = frame.assign(time=frame["time"] / frame["size"], actual_buffer=frame["size"])
    found, result = advised(frame, ["size", "buffer"], TIME)
    assert found["size"].tolist() == [8]
    assert "The same buffer took effect" in " ".join(result.warnings)
    frame["actual_buffer"] = frame["buffer"]
    _, result = advised(frame, ["size", "buffer"], TIME)
    assert "not tuned" not in " ".join(result.warnings)
