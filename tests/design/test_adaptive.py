"""The adaptive design's choices, on synthetic responses."""

from pathlib import Path

import numpy as np
import pytest

from varimap.design.adaptive import Adaptive, Standing
from varimap.design.base import Space
from varimap.models.maps import AutoMap
from varimap.models.maps.acquisition import Belief
from varimap.study.factors import FactorSpec

GRID = {"a": {"from": 1, "to": 20}, "b": {"from": 1, "to": 12}, "mode": ["x", "y"]}


def space_of(factors, seed=0, allows=lambda _: True):
    specs = {name: FactorSpec.model_validate(each) for name, each in factors.items()}
    return Space(specs, allows, seed, Path())


def course(space, response, **keys):
    design, chosen = Adaptive(kind="adaptive", **keys), []
    while batch := design.next_round(space, chosen, np.array([response(**c) for c in chosen])):
        chosen += batch
    return design, chosen


def bumpy(a, b, mode):
    return (2 + np.sin(2.5 * np.log(a))) * b**0.1 * (3 if mode == "y" else 1)


def test_the_gain_is_the_fall_in_variance_that_refitting_gives():
    def kernel(a, b):
        return np.exp(-4 * ((a[:, None] - b) ** 2).sum(axis=2))

    def variance(rows):
        inverse = np.linalg.inv(K[np.ix_(rows, rows)] + 0.1 * np.eye(len(rows)))
        return np.trace(K - K[:, rows] @ inverse @ K[rows])

    random = np.random.default_rng(0)
    points = random.random((30, 2))
    K, belief = kernel(points, points), Belief(kernel, points, 0.1, random)
    belief.observe([0, 1])
    belief.observe([2])
    oracle = [variance([0, 1, 2]) - variance([0, 1, 2, row]) for row in range(30)]
    assert belief.gain(np.ones(30)) == pytest.approx(oracle, rel=1e-4)


def test_it_maps_better_than_a_random_choice():
    errors = []
    for seed in range(3):
        design, chosen = course(space := space_of(GRID, seed), bumpy, configurations=24)
        everything, encoded = design.choose(space), design.candidates(space).encoded
        drawn = np.random.default_rng(seed).choice(everything, 24, replace=False)
        truth = np.array([bumpy(**each) for each in everything])
        maps = [AutoMap([2]).fit(encoded(c), [bumpy(**e) for e in c]) for c in (chosen, drawn)]
        errors.append([abs(m.predict(encoded(everything)) / truth - 1).mean() for m in maps])
    adaptive, random = np.mean(errors, axis=0)
    assert adaptive < 0.8 * random


@pytest.mark.parametrize(
    "fails", [lambda a, b, mode: a > 9, lambda a, b, mode: mode == "y"], ids=["range", "category"]
)
def test_it_steers_away_from_failures(fails):
    def response(**setting):
        return np.nan if fails(**setting) else bumpy(**setting)

    chosen = course(space_of(GRID), response, configurations=40)[1]
    assert np.mean([fails(**each) for each in chosen[9:]]) <= 0.15


@pytest.mark.parametrize(("goal", "sign"), [("min", 1), ("max", -1)])
def test_a_goal_is_found_in_continuous_ranges_within_where(goal, sign):
    def bowl(u, v):
        return 5 + sign * ((u - 0.3) ** 2 + np.log10(v / 20) ** 2 / 4)

    factors = {"u": {"from": -1.0, "to": 1.0}, "v": {"from": 1.0, "to": 100.0, "log": True}}
    space = space_of(factors, allows=lambda each: each["u"] > -0.5)
    chosen = course(space, bowl, configurations=20, goal=goal)[1]
    assert min(each["u"] for each in chosen) > -0.5
    assert min(abs(bowl(**each) - 5) for each in chosen) < 0.003


@pytest.mark.parametrize("value", [np.nan, 0.0, 7.0, -1.0])
@pytest.mark.parametrize("factors", [{"m": list("abc"), "n": [True, False]}, {"a": [1]}, GRID])
def test_it_ends_with_distinct_configurations_whatever_comes_back(factors, value):
    design, chosen = course(space := space_of(factors), lambda **_: value, configurations=9)
    distinct = {tuple(each.values()) for each in chosen}
    assert len(distinct) == len(chosen) == min(9, len(design.choose(space)))


def test_the_order_of_the_factors_changes_nothing():
    backwards = dict(reversed(GRID.items()))
    first, second = (course(space_of(f), bumpy, configurations=14)[1] for f in (GRID, backwards))
    assert first == second


def test_a_search_is_not_drawn_to_settings_that_fail():
    standing = Standing(np.array([1, 2, 3, 4, 9, np.nan]), np.array([0.25, 0, 0, 0, 0.25, 1]), -1)
    np.testing.assert_equal(standing.scores, [3, 2, 3, 4, 9, np.nan])
    assert standing.order.tolist() == [1, 2, 3, 0, 4, 5]


def test_a_search_finds_the_best_of_the_few_aligned_settings():
    def time(a, b, c):
        return (1 + np.log(a * c / 90) ** 2 / 9 + 1 / b) * (1 if a % b == 0 else 3)

    factors = {"a": {"from": 8, "to": 40}, "b": {"from": 3, "to": 12}, "c": [1, 2, 3, 5]}
    design, chosen = course(space := space_of(factors), time, configurations=70, goal="min")
    best = min(time(**each) for each in design.choose(space))
    assert min(time(**each) for each in chosen) < 1.01 * best
