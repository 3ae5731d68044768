"""The search with no features, on synthetic laws."""

import itertools

import numpy as np
import pytest
from scipy.optimize import least_squares

from varimap.models.search.cost_search import CostSearch
from varimap.models.search.costs import Costs, Law

GRID = np.array(list(itertools.product([4, 8, 16, 32, 64], [10, 20, 40, 80, 160])), dtype=float)


def search(y, subsets=None, is_rate=False):
    subsets = np.ones((1, len(y)), dtype=bool) if subsets is None else subsets
    return CostSearch(GRID, y, np.nan * y, subsets, "relative", is_rate=is_rate, scale=0)


@pytest.mark.parametrize(
    "law",
    [
        lambda p, n: 10 + 0.1 * n * p ** (1 / 3),
        lambda p, n: 3 + p**1.75 * np.log(p) ** 2 * np.sqrt(n) / 500,
        lambda p, n: 1 + (p / 16) ** 2.5 * np.log(p) * (n / 40) ** 3 * np.log(n),
        lambda p, n: 5 + n**2 / p + 9 * np.log(p),
        lambda p, n: ((40 * n / p) ** 6 + n**6) ** (1 / 6),
        lambda p, n: n * p / (p + 20),
    ],
)
def test_an_exact_law_is_recovered(law):
    far = GRID * [64, 8]
    assert search(law(*GRID.T)).best(0).predict(far) == pytest.approx(law(*far.T), rel=1e-4)


def test_the_coefficients_of_a_bend_are_those_of_least_relative_squares():
    y = np.maximum(20 / GRID[:, 0], 1) * np.random.default_rng(0).lognormal(0, 0.03, 25)
    best = search(y, is_rate=True).best(0)

    def errors(weights):
        return Costs(best.laws, list(weights), 0, best.sharpness).formula(GRID) / y - 1

    assert best.sharpness == 6
    assert best.laws == [Law((0, 0), (0, 0)), Law((-1, 0), (0, 0))]
    assert best.coefficients == pytest.approx(least_squares(errors, [2, 10]).x, rel=1e-3)


def test_a_subset_sees_nothing_of_the_other_samples():
    y = (1 + GRID[:, 1] / GRID[:, 0]) * np.random.default_rng(0).lognormal(0, 0.05, 25)
    subsets = np.array([y > 0, np.arange(25) % 4 > 0])
    first, second = (search(each, subsets).best(1) for each in (y, np.where(subsets[1], y, 9 * y)))
    assert first.laws == second.laws
    assert first.coefficients == pytest.approx(second.coefficients)
