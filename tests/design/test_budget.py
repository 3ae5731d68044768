import numpy as np
import pandas as pd
import pytest

from varimap.design.budget import affordable
from varimap.design.samples import SLOT, slot_counts
from varimap.design.slots import Want, missing_slots
from varimap.study.budget import Budget


@pytest.mark.parametrize("budget", [90, 333, 1000, 1590, 5000])
def test_a_budget_is_spent_evenly_in_few_rounds(budget):
    ids, costs = pd.Index(list("abcdefgh")), np.array([1, 1, 2, 3, 5, 8, 13, 20.0])
    slots, spent, rounds = [], 0, 0
    while True:
        done = pd.DataFrame(slots, columns=SLOT)
        missing = missing_slots(ids, dict.fromkeys(ids, Want(30, 3)), done)
        known, have = costs if slots else costs * np.nan, slot_counts(done, ids)
        if not (paid := affordable(missing, have, known, budget - spent, budget, "seed")):
            break
        slots += [(ids[place], *slot) for slot in paid for place in paid[slot]]
        spent += sum(costs[places].sum() for places in paid.values())
        rounds += 1
    assert np.ptp(have) <= 1
    assert np.ptp(done.groupby(SLOT[:2]).size()) <= 1
    assert spent == 1590 if budget >= 1590 else budget - max(20, budget / 20) <= spent <= budget
    assert rounds <= 5


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("2h", 7200), ({"time": 90}, 90), ("1.5 node-hours", 5400), ({"node_hours": 2}, 7200)],
)
def test_its_forms(written, seconds):
    assert Budget.model_validate(written).seconds == seconds
