"""The search for a slow commit, on histories made to mislead it."""

import numpy as np
from hostile.gating import LINE

from varimap.models.changes.bisection import Bisection


def search(parents, level, good=0):
    random = np.random.default_rng(0)

    def seconds(commit):
        return level(commit) * random.lognormal(0, 0.02)

    return Bisection(parents, (good, len(parents) - 1), seconds, random, 3000).run(0.02)


def test_it_recovers_from_a_first_probe_that_looks_slow():
    probed = []

    def level(commit):
        probed.extend([commit] * (0 < commit < 64))
        return 1.1 if commit >= 50 or (0 < commit < 64 and len(probed) <= 4) else 1

    assert search(LINE, level).commits == [50] and probed[0] < 50


def test_a_branch_from_before_an_optimisation_is_not_blamed():
    parents = [[], [], [0], [2], [3], [4], [5], [1, 6], [7], [8]]
    found = search(parents, lambda commit: 1 if commit in (1, 7, 8) else 1.2, good=1)
    assert (found.ending, found.commits) == ("found", [9])


def test_no_commit_is_blamed_for_a_steady_creep():
    assert search(LINE, lambda commit: 1 + commit / 640).ending in ("unsure", "spread")
