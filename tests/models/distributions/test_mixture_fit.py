import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from sklearn.mixture import GaussianMixture
from support import shared_data
from support.mixtures import draw, evaluate, two_components

from varimap import fit_mixture
from varimap.models.distributions.families import FAMILIES
from varimap.models.distributions.mixture import find_modes
from varimap.models.distributions.mixture_fit import fit_all

BULK = np.random.default_rng(0).normal(100, 1, 150)


@pytest.mark.parametrize("components", [1, 2])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_fit_is_a_maximum_of_scipys_likelihood(family, components):
    x = draw(family, two_components(family), 200, np.random.default_rng(3))
    fit = fit_mixture(x, family, components)

    def loss(logs):
        weights, locations, scales = logs.reshape(3, -1)
        parameters = special.softmax(weights), np.exp(locations), np.exp(scales)
        return -np.log(evaluate("pdf", family, parameters, x) + 1e-300).sum()

    ours = np.log([fit.weights, fit.locations, fit.scales]).ravel()
    assert fit.loglik == pytest.approx(-loss(ours), abs=1e-6)
    assert fit.bic == pytest.approx(-2 * fit.loglik + (3 * components - 1) * np.log(200))
    start = np.log(two_components(family)).ravel() if components == 2 else ours
    assert fit.loglik >= -optimize.minimize(loss, start, method="SLSQP").fun - 1e-3


@pytest.mark.parametrize("family", ["weibull", "loglogistic", "frechet"])
def test_bic_finds_the_family_and_components(family):
    fit = fit_mixture(draw(family, two_components(family), 1500, np.random.default_rng(4)))
    assert fit.family == family
    # Now and then BIC also takes a chance cluster of a few runs, as it does here for the Weibull.
    assert fit.weights[fit.weights > 0.01] == pytest.approx([0.4, 0.6], abs=0.03)


def test_normal_mixtures_are_as_good_as_scikit_learns():
    random = np.random.default_rng(5)
    for count in (2, 3, 4, 5):
        x = random.normal(4 * random.integers(count, size=200), 1)[:, None]
        peer = GaussianMixture(count, tol=1e-6, max_iter=2000, random_state=0).fit(x)
        assert fit_mixture(x, "normal", count).bic <= peer.bic(x) + 0.01


def test_old_faithful():
    fit = fit_mixture(pd.read_csv(shared_data("reference/faithful.csv"))["waiting"], "normal")
    assert -1034.002 <= fit.loglik < -1034
    assert fit.weights == pytest.approx([0.36085, 0.63915], abs=1e-3)
    assert fit.locations == pytest.approx([54.6136, 80.0903], abs=0.01)


def test_table_7_is_found_though_k_means_misses_it():
    fit = fit_mixture(np.loadtxt(shared_data("varsys/upstream/a.txt")), components=2)
    found = [fit.weights[1], *fit.locations, *fit.scales]
    assert found == pytest.approx([0.03977, -0.06634, 1.6023, 0.8376, 2.3462], abs=2e-4)


@pytest.mark.parametrize("factor", [1e-9, 1e12])
def test_units_and_order_change_only_the_jacobian(factor):
    x = draw("gamma", two_components("gamma"), 150, np.random.default_rng(6))
    plain, scaled = fit_mixture(x), fit_mixture(factor * x[::-1])
    assert scaled.family == plain.family
    assert scaled.loglik == pytest.approx(plain.loglik - 150 * np.log(factor), abs=1e-3)
    assert scaled.quantile(0.9) == pytest.approx(factor * plain.quantile(0.9), rel=1e-4)


def test_no_component_sits_on_a_timer_tick():
    fits = fit_all(np.round(2 * BULK), ["normal"])
    assert min(fit.scales.min() for fit in fits) >= 0.5 - 1e-9
    assert len(fit_mixture(np.round(2 * BULK)).weights) == 1


@pytest.mark.parametrize("seed", range(4))
def test_ticks_that_grow_with_a_rate_are_not_modes(seed):
    ticks = np.round(np.random.default_rng(seed).lognormal(np.log([16, 400]), 0.08, (75, 2)))
    assert len(find_modes(fit_mixture(4e6 / ticks.ravel()), 0.02, 0.2)) == 2


@pytest.mark.parametrize("outliers", [[1e4], [1e12], [500, 500], [1e-9, 300]])
def test_outliers_neither_collapse_a_component_nor_move_the_bulk(outliers):
    x = np.r_[BULK, outliers]
    assert fit_mixture(x, "normal").scales.min() > 0.5
    assert fit_mixture(x).quantile([0.1, 0.9]) == pytest.approx([98.72, 101.28], abs=0.3)


def test_a_truly_tight_cluster_keeps_its_width():
    cluster = np.random.default_rng(7).normal(50, 0.001, 20)
    fit = fit_mixture(np.r_[BULK, cluster], "normal")
    assert fit.scales == pytest.approx([cluster.std(), BULK.std()], rel=1e-3)


@pytest.mark.parametrize("value", [0.0, -3.0, 2e9])
def test_a_constant_has_one_component_at_its_value(value):
    fit = fit_mixture([value] * 40)
    assert (fit.family, len(fit.weights)) == ("normal", 1)
    assert fit.quantile([0.1, 0.9]) == pytest.approx([value] * 2, rel=1e-5, abs=1e-5)
    assert np.isfinite(fit.bic)


def test_every_model_fits_real_runs():
    """In one of these a component once lost all its runs, and its parameters became NaN."""
    runs = pd.read_csv(shared_data("varsys/random_writers_150.csv.gz")).filter(like="Sorted")
    assert {len(fit_all(x)) for x in runs.to_numpy()[::40]} == {30}


def test_awkward_samples_give_finite_fits():
    random = np.random.default_rng(8)
    samples = [[1, 2], [5] * 40 + [50], 1 + 1e-12 * BULK, 1e200 * BULK, np.minimum(BULK, 100)]
    samples += [np.exp(random.normal(0, 20, 60)), random.standard_cauchy(80)]
    samples += [random.geometric(0.2, size) for size in (3, 12, 300)]
    for x in samples:
        fits = fit_all(x)
        assert {fit.family for fit in fits} == (set(FAMILIES) if min(x) > 0 else {"normal"})
        for fit in fits:
            assert np.isfinite([fit.bic, fit.quantile(0.3), *find_modes(fit)]).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1.0],), "at least 2"),
        (([1, 2, np.nan],), "finite"),
        ((np.ones((3, 3)),), "one value for each run"),
        (([0, 1, 2], "gamma"), "needs positive values"),
        (([1, 2, 3], "Gauss"), "unknown family"),
        (([1, 2, 3], None, 0), "whole number"),
        (([1, 1, 2], None, 3), "distinct"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        fit_mixture(*arguments)
