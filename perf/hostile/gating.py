"""`varimap bisect` on simulated histories, and `check` after a change was acknowledged."""

import numpy as np

from hostile.base import Figure, case
from hostile.watching import history, nights
from varimap.analyses.watch.regressions import Watch, shared_terms
from varimap.models.changes.bisection import Bisection, Unusable

LINE = [[], *([n] for n in range(64))]


def merged(random):
    """Branches of four commits, which fork anywhere before and are merged one after another."""
    parents, trunk = [[]], [0]
    while len(parents) < 64:
        start = len(parents)
        parents += [[int(random.choice(trunk))], [start], [start + 1], [start + 2]]
        parents.append([trunk[-1], start + 3])
        trunk.append(start + 4)
    return parents


def bisected(random, parents, culprit, step=0.1, drift=0.0, wild=0.0, broken=(), own=0.0):
    """Runs scatter by 5%, and commits by `own`. The machine's level walks by `drift` a run."""
    slow = []
    for commit, before in enumerate(parents):
        slow.append(commit == culprit or any(slow[each] for each in before))
    levels = np.log1p(step * np.array(slow)) + random.normal(0, own, len(slow))
    machine = 0.0

    def seconds(commit):
        nonlocal machine
        if commit in broken:
            raise Unusable(commit)
        machine += random.normal(0, drift)
        return np.exp(levels[commit] + machine + random.normal(0, 0.05)) * (
            2 if random.random() < wild else 1
        )

    search = Bisection(parents, (0, len(parents) - 1), seconds, random, 3000)
    return search.run(0.02), search.runs


@case(trials=300, quick=5)
def bisection(trials):
    random = np.random.default_rng(1)
    truths = {
        "plain": {},
        "a machine that drifts": {"drift": 0.01},
        "one run in 20 takes twice as long": {"wild": 0.05},
        "commits that differ by 1%": {"own": 0.01},
        "merges": {},
        "one commit in 8 does not build": {},
    }
    for truth, settings in truths.items():
        right, runs = [], []
        for _ in range(trials):
            parents = merged(random) if truth == "merges" else LINE
            culprit = int(random.integers(1, len(parents)))
            broken = set(random.integers(1, 64, 8 * ("build" in truth)).tolist())
            found, made = bisected(random, parents, culprit, broken=broken, **settings)
            hidden = {n for n in found.commits if n in broken or n - 1 in broken}
            right.append(
                found.ending == "found"
                and culprit in found.commits
                and {*found.commits} - hidden <= {culprit}
            )
            runs.append(made)
        truth = f"a 10% step in 64 commits, {truth}"
        yield Figure(truth, "the right commit", np.mean(right), trials, at_least=0.95)
        yield Figure(truth, "median runs", np.median(runs), 0)
    blamed = [bisected(random, LINE, 1, 0, drift=0.01)[0].ending == "found" for _ in range(trials)]
    yield Figure("no step, with drift", "a commit blamed", np.mean(blamed), trials, at_most=0.01)


@case(trials=300, quick=5)
def after_acknowledging(trials):
    random, again, further = np.random.default_rng(2), [], []

    def last_case(costs, accepted=()):
        watch = Watch(history(costs), "y", str(len(costs) - 1))
        return next(watch.cases(shared_terms([watch]), 0.05, accepted))

    for _ in range(trials):
        costs = nights(random, 19, between=0.03)
        costs[15:] *= 1.5
        accepted = [last_case(costs[:16]).alarm]
        again += [last_case(costs[:n], accepted).state == "failed" for n in (17, 18, 19)]
        costs[16:] *= 1.3
        further.append(last_case(costs[:17], accepted).state == "failed")
    truth = "nights that scatter by 3%, after an acknowledged step"
    yield Figure(truth, "a false alarm", np.mean(again), len(again), at_most=0.02)
    yield Figure(truth, "30% more, found at once", np.mean(further), trials, at_least=0.95)


CASES = [bisection, after_acknowledging]
