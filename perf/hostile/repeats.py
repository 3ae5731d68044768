"""The default stopping rule: whether its last interval holds the truth, and what it costs."""

import numpy as np
import pandas as pd

from hostile.base import Figure, case
from hostile.truths import block_noise, clean, heavy_tail, rare_slow_runs, three_modes
from varimap.design.slots import open_slots
from varimap.design.stopping import StoppingRule
from varimap.study.repeat import Repeat

MOST_RUNS, MOST_BLOCKS = 300, 200


def steered(truth, configurations, random):
    """The rule's last intervals, when it aims for the mean to 2%."""
    rule = StoppingRule(Repeat(precision=0.02, max_runs=MOST_RUNS), "y", better="lower")
    machine = truth(random, (configurations, MOST_BLOCKS, MOST_RUNS // 3))
    ids = [f"{number:02}" for number in range(configurations)]
    made, records = {key: set() for key in ids}, []
    while True:
        rows = pd.DataFrame(records, columns=[".configuration", "block", "replicate", "y"])
        rows = rows.astype({"block": int, "replicate": int, "y": float}).assign(status="ok")
        before = len(records)
        for key, decision in rule.decide(ids, rows).items():
            for slot in open_slots(frozenset(made[key]), decision.want):
                made[key].add(slot)
                records.append((key, *slot, machine[int(key), slot[0] - 1, slot[1] - 1]))
        if len(records) == before:
            return rule.precisions(rule.samples(rows))[0]


def outcome(truth, configurations, trials):
    """The share of intervals that hold the mean, and the mean number of runs."""
    random = np.random.default_rng(0)
    mean = truth(random, (20_000, 10, 10)).mean()
    studies = [steered(truth, configurations, random) for _ in range(trials // configurations)]
    held = [(each.lower <= mean) & (mean <= each.upper) for each in studies]
    return np.mean(held), np.mean([each.runs for each in studies])


@case(trials=600, quick=24)
def rare_slow(trials):
    for configurations, count in ((12, trials), (3, trials // 2), (1, trials // 4)):
        held, _ = outcome(rare_slow_runs, configurations, count)
        what = f"3% of runs 3 times slower, {configurations} configurations"
        yield Figure(what, "the last interval held", held, count, at_least=0.93)


@case(trials=600, quick=12)
def other_machines(trials):
    for truth in (clean, block_noise, heavy_tail, three_modes):
        held, runs = outcome(truth, 12, trials)
        what = f"{truth.__name__.replace('_', ' ')}, 12 configurations"
        yield Figure(what, "the last interval held", held, trials, at_least=0.93)
        yield Figure(what, "runs of each", runs, 0)


CASES = [rare_slow, other_machines]
