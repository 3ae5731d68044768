"""Cuts the missing runs down to what a budget pays for, keeping the coverage even."""

import zlib
from collections import defaultdict

import numpy as np

from varimap.design.slots import Missing
from varimap.models.stats.groups import Floats, Ints

# Plan for less than what is left. Runs may be slower than expected, and a job that is cut short
# leaves some configurations with fewer runs.
_SAFE = 0.8
# With less than this share of the budget left, no further job is submitted.
_REMNANT = 0.05


def affordable(
    missing: Missing, have: Ints, costs: Floats, left: float, budget: float, seed: str
) -> Missing:
    """The runs of the next round; none once the budget is spent.

    `have` and `costs` give each configuration's runs so far and the expected cost of another. No
    configuration gets its nth run while another waits for an earlier one. Until costs are known,
    a round is one such pass.
    """
    if not missing or left <= 0:
        return {}
    slots = sorted(missing, key=lambda slot: slot[::-1])
    counts, passes = have.copy(), []
    for slot in slots:
        passes.append(counts[missing[slot]])
        counts[missing[slot]] += 1
    places = np.concatenate([missing[slot] for slot in slots])
    slot_of = np.repeat(np.arange(len(slots)), [len(missing[slot]) for slot in slots])
    turns = np.random.default_rng(zlib.crc32(seed.encode())).permutation(len(have))
    order = np.lexsort((turns[places], pass_of := np.concatenate(passes)))
    taken = order[_paid_for(pass_of[order], costs[places[order]], left, budget)]
    kept: Missing = defaultdict(list)
    for slot_number, place in zip(slot_of[taken].tolist(), places[taken].tolist(), strict=True):
        kept[slots[slot_number]].append(place)
    return {slot: sorted(kept[slot]) for slot in sorted(kept)}


def _paid_for(passes: Ints, costs: Floats, left: float, budget: float) -> Ints:
    first = np.flatnonzero(passes == passes[0])
    if np.isnan(costs).any():
        return first
    totals = np.cumsum(costs)
    if totals[-1] <= _SAFE * left:
        return np.arange(len(costs))
    if totals[-1] > left and left < _REMNANT * budget:
        return first[:0]
    whole = np.flatnonzero(passes < passes[np.argmax(totals > _SAFE * left)])
    if len(whole):
        return whole
    fitting = []
    for run in first.tolist():
        if costs[run] <= left:
            fitting.append(run)
            left -= costs[run]
    return np.array(fitting, dtype=np.intp)
