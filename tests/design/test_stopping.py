"""The stopping rules, on synthetic runs whose value depends only on their slot."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from varimap.design.samples import Samples
from varimap.design.slots import missing_slots
from varimap.design.stopping import StoppingRule
from varimap.study.repeat import Repeat

COLUMNS = [".configuration", "block", "replicate", "status", "x"]


class Machine:
    """Runs of mean 100, with a block effect and run noise for each configuration."""

    def __init__(self, between, within, failing=0.0):
        random, count = np.random.default_rng(1), len(between)
        self.ids = [f"{number:04}" for number in range(count)]
        blocks = random.normal(size=(count, 200, 1)) * np.reshape(between, (-1, 1, 1))
        runs = random.normal(size=(count, 200, 64)) * np.reshape(within, (-1, 1, 1))
        self.values, self.fails = 100 + blocks + runs, random.random(runs.shape) < failing

    def study(self, rule, most_a_round=None):
        """With `most_a_round` it is killed after that many runs, again and again."""
        rows, rounds = pd.DataFrame(columns=COLUMNS).astype({"block": int, "x": float}), 0
        while True:
            decisions = rule.decide(self.ids, rows)
            missing = missing_slots(self.ids, {k: d.want for k, d in decisions.items()}, rows)
            new = [self.run(place, *slot) for slot in missing for place in missing[slot]]
            if not new:
                return rows, decisions, rounds
            new = pd.DataFrame(new[:most_a_round], columns=COLUMNS)
            rows, rounds = pd.concat([rows, new], ignore_index=True), rounds + 1

    def run(self, place, block, replicate):
        at = place, block, replicate % 64
        return (
            self.ids[place],
            block,
            replicate,
            "failed" if self.fails[at] else "ok",
            self.values[at],
        )


def rule_for(keys=(), **settings):
    return StoppingRule(Repeat(**{"precision": "2%", **settings}), "x", keys)


def test_the_interval_holds_the_truth_though_the_rule_chose_when_to_stop():
    machine, rule = Machine(np.geomspace(0.5, 5, 300), np.full(300, 1.5)), rule_for()
    rows, decisions, rounds = machine.study(rule)
    [found] = rule.precisions(Samples(rows, "x"))
    assert ((found.lower < 100) & (found.upper > 100)).mean() > 0.93
    assert {each.outcome for each in decisions.values()} == {"reached"}
    assert (found.reach <= 0.02).all()
    assert found.runs[:50].mean() < 20 < found.runs[-50:].mean()
    assert rounds <= 5


@pytest.mark.parametrize("settings", [{}, {"statistic": "p90"}, {"rule": "steady_state"}])
def test_kills_change_nothing(settings):
    machine = Machine([0, 1, 3, 6], [1, 5, 2, 9], failing=0.1)
    rule = rule_for(max_runs=90, **settings)
    whole, broken = (machine.study(rule, most)[0] for most in (None, 47))
    assert sorted(whole.to_numpy().tolist()) == sorted(broken.to_numpy().tolist())
    assert whole.groupby(".configuration").size().max() == 90


def test_steady_state_is_students_interval():
    rule = rule_for(rule="steady_state")
    rows = Machine([0], [6]).study(rule)[0]
    [found] = rule.precisions(Samples(rows, "x"))
    oracle = stats.ttest_1samp(rows["x"], 0).confidence_interval()
    assert (found.lower[0], found.upper[0]) == pytest.approx(tuple(oracle))
    assert found.reach[0] <= 0.02


def test_the_mixture_rule_takes_about_the_runs_that_theory_gives():
    rows, decisions, _ = Machine([0] * 5, [6] * 5).study(rule_for(rule="mixture", max_runs=900))
    # A normal quantile's variance is s^2 (1 + z^2 / 2) / n, and the lower one is the harder.
    z = stats.norm.ppf(0.9)
    theory = (1.96 * 6 / (0.02 * (100 - 6 * z))) ** 2 * (1 + z**2 / 2)
    # It takes more where a small sample happens to favour a skewed family.
    assert 0.7 * theory < rows.groupby(".configuration").size().median() < 3 * theory
    assert {each.outcome for each in decisions.values()} == {"reached"}


@pytest.mark.parametrize("statistic", ["mean", "median", "std", "cv", "q0.999"])
def test_it_always_ends(statistic):
    machine = Machine([0, 0, 50, 1, 1], [0, 0, 500, 1, 1])
    machine.fails[3] = machine.fails[4, 6:] = True
    machine.values[1] = -1 if statistic != "cv" else 1
    rule = rule_for(statistic=statistic, precision="0.01%", max_runs=100)
    _, decisions, rounds = machine.study(rule)
    outcomes = [each.outcome for each in decisions.values()]
    assert outcomes[:4] == ["reached", "reached", "capped", "failed"]
    assert outcomes[4] in ("failed", "capped")
    assert rounds <= 5


def test_iterations_are_not_runs_and_every_result_of_a_run_must_be_precise():
    rule = rule_for(keys=["size"], min_runs=15)
    rows = Machine([0, 0], [1, 9]).study(rule_for(max_runs=15))[0]
    once = rule.decide(["0000", "0001"], rows)
    assert [each.outcome for each in once.values()] == ["reached", "unfinished"]
    assert rule.decide(["0000", "0001"], pd.concat([rows] * 50)) == once
    sizes = rows.assign(size=rows[".configuration"], **{".configuration": "both"})
    assert rule.decide(["both"], sizes)["both"] == once["0001"]


def test_runs_made_at_a_fixed_count_are_used():
    rows = Machine([0], [3]).study(rule_for(precision="0.1%", min_runs=130, max_runs=130))[0]
    assert rule_for().decide(["0000"], rows)["0000"].outcome == "reached"


@pytest.mark.parametrize(("configurations", "runs"), [(1, 120), (4, 30), (8, 15)])
def test_few_configurations_are_run_enough_to_show_a_rare_slow_run(configurations, runs):
    rows = Machine([0] * configurations, [0.1] * configurations).study(rule_for())[0]
    assert len(rows) == runs * configurations


def test_a_run_that_times_out_counts_as_its_limit():
    rows = Machine([0], [0.1]).study(rule_for())[0].assign(seconds=100.0)
    rows.loc[::10, ["status", "x", "seconds"]] = "timeout", np.nan, 500
    rule = StoppingRule(Repeat(precision="2%"), "x", better="lower")
    assert rule.precisions(rule.samples(rows))[0].estimate == pytest.approx(140, rel=0.001)
    assert rule.decide(["0000"], rows)["0000"].outcome == "unfinished"
