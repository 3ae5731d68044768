import itertools

import numpy as np
import pytest

from varimap.models.collective.cache import split_at_full_cache
from varimap.models.collective.two_phase import PHASES, TERMS, Writes, calls, phase_times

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
    assert shuffled == pytest.approx(total, rel=1e-3)  # the senders are rounded up


def test_a_write_of_less_than_a_round_is_shared_among_all_the_aggregators():
    first = next(each for each in calls(writes([2, 8, 1, 4, 16])) if each.term == "first_round")
    assert first.arguments.tolist() == [[2, 8, 4, 2]]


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


def through_a_cache(rounds, pause=0.0, room=50.0):
    """Rounds of 10 bytes that take 1 s if there is room, in a cache that drains at 2 B/s."""
    held, times = 0.0, []
    for _ in range(rounds):
        held = max(held - 2 * pause, 0)
        times.append(max(1, (held + 10 - room) / 2))
        held += 10 - 2 * times[-1]
    return np.array(times)


@pytest.mark.parametrize("rounds", [1, 3, 7, 12, 200])
@pytest.mark.parametrize("pause", [0, 0.5])
def test_a_write_takes_as_long_as_when_it_is_played_through_a_cache(rounds, pause):
    prices = split_at_full_cache(through_a_cache(100)[1:])._asdict()
    prices |= {"first_round": 1, "alltoallv": pause}
    terms = {
        term: lambda X, term=term: np.full(len(X), prices.get(term, 0))
        for term in (*TERMS, *prices)
    }
    ours = phase_times(writes([1, 1, 10 * rounds, 1, 10]), terms)[0, PHASES.index("shuffle") :]
    assert ours.sum() == pytest.approx((through_a_cache(rounds, pause) + pause).sum(), rel=0.02)


def test_scatter_is_seldom_taken_for_a_cache():
    random = np.random.default_rng(0)
    found = [split_at_full_cache(random.lognormal(0, 0.06, 64)) for _ in range(200)]
    assert np.isfinite([each.cache_saving for each in found]).mean() < 0.02
    assert split_at_full_cache(np.array([3.0]))[:2] == (3, 3)
