import itertools

import numpy as np
import pytest
from scipy.interpolate import LinearNDInterpolator
from scipy.optimize import linprog, minimize

from varimap import Delaunay
from varimap.models.maps.hull import extrapolates, nearest_in_hull


@pytest.mark.parametrize("dimensions", [2, 3, 5])
def test_matches_scipy_on_scattered_points(dimensions):
    random = np.random.default_rng(dimensions)
    X = np.vstack([np.zeros(dimensions), np.ones(dimensions), random.random((150, dimensions))])
    y, queries = random.normal(size=len(X)), random.random((200, dimensions))
    expected = LinearNDInterpolator(X, y)(queries)
    inside = np.isfinite(expected)
    assert inside.sum() > 40
    assert Delaunay().fit(X, y).predict(queries)[inside] == pytest.approx(expected[inside])


def test_on_a_grid_every_simplex_is_a_delaunay_simplex():
    # Only a Delaunay simplex gives the least possible interpolant of |x|^2.
    X = np.array(list(itertools.product([0, 0.1, 0.5, 1], repeat=4)))
    heights, queries = (X**2).sum(axis=1), np.random.default_rng(0).random((25, 4))
    queries[:10, :2] = 0.5  # on the faces that many simplices share
    equations = np.vstack([X.T, np.ones(len(X))])
    least = [linprog(heights, A_eq=equations, b_eq=[*query, 1]).fun for query in queries]
    assert Delaunay().fit(X, heights).predict(queries) == pytest.approx(least)


def test_on_a_grid_it_is_one_continuous_surface():
    X = np.array(list(itertools.product(range(3), repeat=3)))
    model = Delaunay().fit(X, np.random.default_rng(0).random(len(X)))
    path = np.linspace([-0.3, 0.2, 1.9], [2.4, 1.7, 0.1], 2000)
    assert np.abs(np.diff(model.predict(path))).max() < 0.005


def test_levels_that_span_many_magnitudes_are_interpolated():
    random = np.random.default_rng(0)
    X = np.array(list(itertools.product(4.0 ** np.arange(11), 2.0 ** np.arange(9), [1, 2, 3])))
    y = random.random(len(X))
    assert Delaunay().fit(X, y).predict(X) == pytest.approx(y, abs=1e-3)
    train, test = np.split(X[random.permutation(len(X))], [200])
    plane = np.array([1e-6, 0.01, 1])
    inside = test[~np.isnan(LinearNDInterpolator(train, train @ plane, rescale=True)(test))]
    assert Delaunay().fit(train, train @ plane).predict(inside) == pytest.approx(inside @ plane)


def test_one_dimension_is_linear_interpolation_with_flat_ends():
    x, y, queries = np.array([1, 2, 4, 8]), [3, 1, 4, 1], np.linspace(-2, 11, 30)
    expected = np.interp(queries, x, y)
    assert Delaunay().fit(x[:, None], y).predict(queries[:, None]) == pytest.approx(expected)
    on_a_line = Delaunay().fit(np.outer(x, [1, 5, -2]), y)
    assert on_a_line.predict(np.outer(queries, [1, 5, -2])) == pytest.approx(expected)


def test_a_query_outside_is_projected_and_repeats_are_averaged():
    model = Delaunay().fit([[0, 0], [1, 0], [0, 1], [0, 1]], [0, 2, 3, 5])
    assert model.predict([[1, 1], [-1, -1], [0.25, -9]]) == pytest.approx([3, 0, 0.5])


def test_the_nearest_point_matches_a_general_solver():
    random = np.random.default_rng(0)
    points = random.random((90, 4))
    for query in random.normal(0.5, 1, (4, 4)):
        found = minimize(
            lambda w, query=query: ((w @ points - query) ** 2).sum(),
            np.full(90, 1 / 90),
            bounds=[(0, 1)] * 90,
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
            tol=1e-12,
        )
        assert nearest_in_hull(points, query) == pytest.approx(found.x @ points, abs=1e-4)


def test_a_corner_that_a_constraint_cut_off_is_an_extrapolation():
    measured = np.array([[64, 32], [1024, 32], [1024, 512.0]])
    queries = np.array([[256, 128], [512, 64], [64, 32], [64, 512], [2048, 32], [0, 32.0]])
    assert extrapolates(measured, queries).tolist() == [False] * 3 + [True] * 3
