"""The stopping rules, replayed on 43 configurations x 10,200 runs of the VarSys project.

Each series has 17 blocks of 600 runs. A replayed block is a stretch of consecutive runs from one
of them, and the true value is that of the whole series.
"""

import sys

import numpy as np
import pandas as pd
from harness import report, shared_data, skip

from varimap.design.samples import Samples
from varimap.design.slots import Want, open_slots
from varimap.design.stopping import StoppingRule
from varimap.models.stats.intervals import Intervals
from varimap.models.stopping import interval_precision
from varimap.study.repeat import Repeat

BLOCKS, SIZE, PRECISION, CAP = 17, 600, 0.02, 5000


class Replay:
    """`trials` studies of every series. Each takes the blocks in order, from a random start.

    With `drawn`, each takes its blocks at random with replacement, as from an endless machine.
    """

    def __init__(self, data, trials, drawn=False):
        random = np.random.default_rng(0)
        self.data, self.series = data, np.tile(np.arange(len(data)), trials)
        count = len(self.series)
        self.ids = [f"{trial:05}" for trial in range(count)]
        self.order = (random.integers(BLOCKS, size=(count, 1)) + np.arange(400)) % BLOCKS
        if drawn:
            self.order = random.integers(BLOCKS, size=(count, 400))
        self.offsets = random.integers(SIZE, size=(count, 400))

    def rows(self, slots):
        """`slots` has a list of (block, replicate) for each trial."""
        trial = np.repeat(np.arange(len(slots)), list(map(len, slots)))
        block, replicate = np.array([slot for each in slots for slot in each]).T
        source = self.order[trial, block - 1]
        place = (self.offsets[trial, block - 1] + replicate) % SIZE
        values = self.data[self.series[trial], source * SIZE + place]
        columns = {"block": block, "replicate": replicate, "x": values, "status": "ok"}
        return pd.DataFrame({".configuration": np.array(self.ids)[trial], **columns})

    def adaptive(self, rule):
        """The runs that the rule makes, and each trial's number of rounds."""
        rows = self.rows([[(1, 1)]] * len(self.ids)).iloc[:0]
        rounds = pd.Series(0, self.ids)
        while True:
            have = rows[".configuration"].value_counts()
            decisions = rule.decide(self.ids, rows)
            wants = {key: d.want for key, d in decisions.items() if d.outcome == "unfinished"}
            if not (going := list(wants)):
                return rows, rounds
            rounds[going] += 1
            new = {key: w._replace(runs=w.runs - have.get(key, 0)) for key, w in wants.items()}
            slots = [open_slots(frozenset(), new[key]) if key in new else [] for key in self.ids]
            rows = pd.concat([rows, self.rows(slots)], ignore_index=True)

    def fixed(self, runs, blocks):
        return self.rows([open_slots(frozenset(), Want(runs, blocks))] * len(self.ids))

    def held(self, found, truth):
        """The share of intervals that hold the truth, and of estimates within the precision."""
        truth = truth[self.series]
        holds = (found.lower <= truth) & (truth <= found.upper)
        return holds.mean(), (abs(found.estimate / truth - 1) <= PRECISION).mean()


def judged(replay, **settings):
    rule = StoppingRule(Repeat(precision=PRECISION, max_runs=CAP, **settings), "x")
    rows, rounds = replay.adaptive(rule)
    samples = Samples(rows, "x")
    found = rule.precisions(samples)[-1]
    data = replay.data
    truth = np.quantile(data, 0.9, axis=1) if rule.repeat.rule == "mixture" else data.mean(axis=1)
    holds, close = replay.held(found, truth)
    runs, narrow = samples.groups.count, (found.reach <= PRECISION).mean()
    summary = ""
    if rule.repeat.statistics == ["mean"]:
        plain = found._replace(**Intervals(samples.groups).mean()._asdict())
        summary = f" (the summary's: {replay.held(plain, truth)[0]:.1%})"
    text = (
        f"{holds:.1%} hold the true value{summary}, "
        f"{close:.1%} of estimates within 2%, {narrow:.1%} of "
        f"intervals within 2%; {runs.mean():.0f} runs on average (median {np.median(runs):.0f}), "
        f"{rounds.mean():.1f} rounds (at most {rounds.max()})"
    )
    return holds, close, narrow, text


def best_fixed(replay, close, narrow):
    """The fewest runs for every configuration alike, in 17 blocks or 51, that do as well."""
    truth, wanted = replay.data.mean(axis=1), {"estimates": close, "intervals": narrow}
    for runs in np.geomspace(200, CAP, 15).round().astype(int).tolist():
        best = {"estimates": 0, "intervals": 0}
        for blocks in (BLOCKS, 3 * BLOCKS):
            groups = Samples(replay.fixed(runs, blocks), "x").groups
            # A fixed count needs no allowance for stopping.
            lower, upper = Intervals(groups).mean()
            found = interval_precision(groups, "mean")._replace(lower=lower, upper=upper)
            best["estimates"] = max(best["estimates"], replay.held(found, truth)[1])
            best["intervals"] = max(best["intervals"], (found.reach <= PRECISION).mean())
        for name in [name for name in wanted if best[name] >= wanted[name]]:
            report(f"best fixed count with as many {name} within 2%", f"{runs} runs")
            del wanted[name]
        if not wanted:
            return
    report(f"best fixed count with as many {' or '.join(wanted)} within 2%", f"over {CAP} runs")


def main():
    if not (path := shared_data("varsys/initial_writers_10200.csv.gz")):
        return skip("stopping rules", "initial_writers_10200.csv.gz")
    data = pd.read_csv(path).filter(like="throughput").to_numpy()
    in_order, drawn = Replay(data, 20), Replay(data, 20, drawn=True)
    holds, close, narrow, text = judged(in_order)
    report("blocks rule, mean to 2%", text, "93% hold it", holds >= 0.93)
    holds, *_, text = judged(drawn)
    report("the same, blocks drawn with replacement", text, "93% hold it", holds >= 0.93)
    if "--quick" in sys.argv:
        return None
    best_fixed(Replay(data, 6), close, narrow)
    report("steady_state rule, mean to 2%", judged(in_order, rule="steady_state")[-1])
    report("the same, a block a round", judged(in_order, rule="steady_state", blocks=1)[-1])
    mixture = judged(Replay(data, 2), rule="mixture", statistic="p90")
    return report("mixture rule, 90th percentile to 2%", mixture[-1])


if __name__ == "__main__":
    main()
