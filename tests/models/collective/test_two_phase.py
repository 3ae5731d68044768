import itertools

import numpy as np
import pytest

from varimap.models.collective.two_phase import TERMS, Writes, calls, phase_times

MB = 2**20


def writes(*rows):
    return Writes(*np.array(rows, dtype=float).T)


def papers_design():
    sizes = [1, 2, 4, 8, 16, 32, 64, 96, 128, 196, 256]
    levels = itertools.product([128, 256, 512], sizes, [4, 16, 64], [8, 16, 32])
    return writes(*((n, 16 * n, s * MB, (p + 1) * 8 * n / 128, b * MB) for n, s, p, b in levels))


def test_the_corrections_touch_the_configurations_that_they_should():
    design = papers_design()
    made = calls(design)
    complete = next(each for each in made if (each.phase, each.term) == ("shuffle", "alltoallv"))
    assert (complete.arguments[:, -1] < design.buffer_size).sum() == 108
    assert (complete.times == 0).sum() == 36
    storage_rounds = sum(each.times for each in made if each.term.endswith("_round"))
    assert (storage_rounds[complete.times == 0] == 1).all()


def test_every_byte_is_shuffled_once_and_stored_once():
    design = papers_design()
    made, total = calls(design), design.ranks * design.size
    stored = sum(c.times * c.arguments[:, 2:].prod(axis=1) for c in made if "round" in c.term)
    shuffled = sum(c.times * c.arguments[:, [2, 4]].prod(axis=1) for c in made[6:8])
    assert stored == pytest.approx(total)
    assert shuffled == pytest.approx(total)


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (11, [2 + 10 + 200, 6 * 110, 1e3, 4e4, 1e5]),  # five and a half rounds
        (4, [212, 2 * 110, 1e3, 1e4, 0]),
        (1, [212, 110, 1e3, 0, 0]),  # half a round
    ],
)
def test_the_phases_add_up_the_calls(size, expected):
    terms = {term: lambda X, n=n: np.full(len(X), 10.0**n) for n, term in enumerate(TERMS)}
    assert phase_times(writes([2, 8, size, 4, 4]), terms)[0].tolist() == expected
