import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from support import shared_data

from varimap import AutoMap
from varimap.models.maps import gaussian_process
from varimap.models.maps.conformal import conformal_quantile
from varimap.models.maps.gaussian_process import Evidence, GaussianProcess


def synthetic(n, random, noise=0.1):
    X = 2 ** random.uniform(0, 8, (n, 3))
    return X, X[:, 0] ** 0.7 / (1 + 20 / X[:, 1]) * random.lognormal(0, noise, n)


def held(model, X, y, level=0.9):
    lower, upper = model.predict_interval(X, level).T
    return (lower <= y) & (y <= upper)


def with_categories(n):
    random = np.random.default_rng(0)
    points = np.column_stack([random.random((n, 2)), random.integers(3, size=(n, 2))])
    return points, np.sin(5 * points[:, 0]) + 0.3 * points[:, 2] + random.normal(0, 0.1, n)


def test_the_gradient_matches_finite_differences():
    evidence = Evidence(*with_categories(30), numeric=2)
    at = evidence.prior_mean + 0.3
    expected = approx_fprime(at, lambda logs: evidence(logs)[0], 1e-6)
    assert evidence(at)[1] == pytest.approx(expected, abs=1e-3)


def test_the_process_matches_scikit_learn():
    points, z = with_categories(40)
    points, queries = points[:, :2], np.random.default_rng(1).uniform(-0.2, 1.2, (9, 2))
    process = GaussianProcess(points, z, numeric=2)
    stretch = np.sqrt(process.trend[1:])
    kernel = kernels.DotProduct(process.trend[0] ** 0.5) + kernels.WhiteKernel(process.noise)
    for amplitude, *weights in process.surfaces:
        kernel += amplitude * kernels.Matern(stretch * np.sqrt(5 / np.array(weights)), nu=2.5)
    oracle = GaussianProcessRegressor(kernel, optimizer=None).fit((points - 0.5) * stretch, z)
    mean, sd = oracle.predict((queries - 0.5) * stretch, return_std=True)
    assert np.array(process.predict(queries)) == pytest.approx(np.array([mean, sd**2]), abs=1e-6)
    oracle.fit((points[1:] - 0.5) * stretch, z[1:])
    assert process.held_out[0] == pytest.approx(oracle.predict((points[:1] - 0.5) * stretch)[0])


def test_tuning_and_prediction_use_one_kernel():
    points, z = with_categories(30)
    process, evidence = GaussianProcess(points, z, 2), Evidence(points, z, 2)
    logs = evidence.maximise()
    prior = (((logs - evidence.prior_mean) / evidence.prior_sd) ** 2).sum()
    expected = (z @ process.weights + prior) / 2 - np.log(process.whitener.diagonal()).sum()
    assert evidence(logs)[0] == pytest.approx(expected)


def test_the_conformal_quantile_has_its_rank_and_grows_beyond_the_last():
    scores = np.arange(1.0, 20)
    assert conformal_quantile(scores, 0.9) == pytest.approx(18)
    assert 19 < conformal_quantile(scores, 0.96) < conformal_quantile(scores, 0.99)


@pytest.mark.parametrize(("n", "repeats"), [(12, 40), (40, 20), (200, 5)])
def test_intervals_hold_about_what_they_claim(n, repeats):
    random = np.random.default_rng(n)
    fits = [AutoMap().fit(*synthetic(n, random)) for _ in range(repeats)]
    assert 0.85 < np.mean([held(model, *synthetic(200, random)) for model in fits]) < 0.97


def test_intervals_are_wider_in_a_noisier_category():
    random = np.random.default_rng(0)
    X = np.column_stack([random.uniform(1, 4, 400), np.arange(400) % 2])
    y = X[:, 0] * random.lognormal(0, 0.02 + 0.3 * X[:, 1])
    bounds = AutoMap(categorical=[1]).fit(X, y).predict_interval([[2, 0], [2, 1]])
    quiet, noisy = np.diff(np.log(bounds)).ravel()
    assert noisy > 3 * quiet


def test_a_power_law_is_extrapolated_with_widening_intervals():
    nodes, further = 2.0 ** np.arange(7)[:, None], np.array([[48], [128], [512]])
    noise = np.random.default_rng(0).lognormal(0, 0.02, 7)
    model = AutoMap().fit(nodes, 300 * nodes.ravel() ** -0.8 * noise)
    truth = 300 * further.ravel() ** -0.8
    assert model.predict(further) == pytest.approx(truth, rel=0.1)
    assert held(model, further, truth).all()
    assert (np.diff(np.diff(np.log(model.predict_interval(further))).ravel()) > 0).all()


def test_two_levels_do_not_vouch_for_what_lies_between_them():
    X = np.array([(size, threads) for size in (1, 16) for threads in range(1, 20)])
    model = AutoMap().fit(X, X[:, 0] ** 0.5 * X[:, 1])
    measured, between = np.diff(np.log(model.predict_interval([[16, 5], [4, 5]]))).ravel()
    assert measured < 0.05 and between > 0.5


def test_a_sparse_category_borrows_the_shape_of_the_others():
    x = np.linspace(1, 3, 15)
    X = np.array([(at, code) for code in range(4) for at in (x if code else x[[0, -1]])])
    model = AutoMap(categorical=[1]).fit(X, (2 + np.sin(3 * X[:, 0])) * (1 + X[:, 1]))
    sparse = np.column_stack([x, 0 * x])
    assert model.predict(sparse) == pytest.approx(2 + np.sin(3 * x), rel=0.05)


@pytest.mark.parametrize("shape", [lambda x: x - 5, lambda x: -(x**2), lambda x: (x - 2).clip(0)])
def test_responses_may_be_negative_or_zero(shape):
    x, between = np.linspace(1, 10, 37), np.array([3.1, 5.1, 8.1])
    model = AutoMap().fit(x[:, None], shape(x))
    assert model.predict(between[:, None]) == pytest.approx(shape(between), rel=0.02, abs=0.02)
    assert (np.diff(model.predict_interval(between[:, None])) > 0).all()


def test_points_beyond_the_limit_still_calibrate_the_intervals(monkeypatch):
    monkeypatch.setattr(gaussian_process, "MOST_POINTS", 350)
    random = np.random.default_rng(0)
    model = AutoMap().fit(*synthetic(1500, random))
    assert len(model.processes_[0].points) == 350
    assert 0.87 < held(model, *synthetic(2000, random)).mean() < 0.94


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="positions from 0 to 0"):
        AutoMap(categorical=[1]).fit([[1], [2]], [1, 2])
    with pytest.raises(ValueError, match="between 0 and 1, not 90"):
        AutoMap().fit([[1], [2]], [1, 2]).predict_interval([[1]], 90)


@pytest.mark.parametrize(("share", "target"), [(0.9, 0.065), (0.1, 0.10)])
def test_predicts_the_spread_of_the_fread_runs(share, target):
    runs = pd.read_csv(shared_data("varsys/fread_runs.csv.gz"))
    spread = runs.groupby(["F_Size", "R_Size", "Threads", "Freq"])["Throughput"].std()
    X, y = spread.index.to_frame().to_numpy(), spread.to_numpy()
    errors, inside = [], []
    for seed in range(6):
        train, test = np.split(np.random.default_rng(seed).permutation(864), [int(864 * share)])
        model = AutoMap().fit(X[train], y[train])
        errors.append(np.abs(model.predict(X[test]) / y[test] - 1))
        inside.append(held(model, X[test], y[test]))
    assert np.mean(errors) < target
    assert 0.85 < np.mean(inside) < 0.95
