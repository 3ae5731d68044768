import numpy as np
import pandas as pd
import pytest
from scipy import integrate
from scipy.stats import genextreme
from support import shared_data

from varimap import fit_gev
from varimap.models.distributions.gev import GEV


def test_port_pirie_has_its_published_fit():
    fit = fit_gev(pd.read_csv(shared_data("reference/portpirie.csv")).iloc[:, -1])
    assert (fit.location, fit.scale, fit.shape) == pytest.approx(
        (3.874747, 0.198041, -0.050088), abs=1e-4
    )
    assert fit.loglik == pytest.approx(4.339058, abs=1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("shape", [-0.6, -0.34, 0, 0.37, 1.5])
@pytest.mark.parametrize(("location", "scale"), [(0, 1), (0.1, 1e-5)])
def test_the_likelihood_is_true_and_no_worse_than_scipys(shape, location, scale):
    x = genextreme.rvs(-shape, location, scale, 400, random_state=1)
    fit = fit_gev(x)
    assert fit.converged and fit.shape == pytest.approx(shape, abs=0.2)
    assert fit.loglik == pytest.approx(
        genextreme.logpdf(x, -fit.shape, fit.location, fit.scale).sum()
    )
    assert fit.loglik >= genextreme.logpdf(x, *genextreme.fit(x)).sum() - 1e-7


@pytest.mark.parametrize("shape", [-0.4, 0, 1e-10, 0.37])
def test_the_expected_maximum_is_the_mean_of_its_quantiles(shape):
    mean, _ = integrate.quad(lambda u: genextreme.ppf(u ** (1 / 32), -shape, 5, 2), 0, 1)
    gev = GEV(shape, 5, 2)
    assert gev.expected_max(32) == pytest.approx(mean, rel=1e-6)
    assert gev.emma(32) == pytest.approx(genextreme.ppf(0.570376002 ** (1 / 32), -shape, 5, 2))


def test_a_gev_with_no_finite_mean_says_so():
    with pytest.raises(ValueError, match="no finite mean"):
        GEV(1.2, 0, 1).expected_max(4)


@pytest.mark.parametrize("x", [[1] * 95 + [2, 3, 4, 5, 9], [9] * 95 + [2, 3, 4, 5, 8]])
def test_ties_give_finite_numbers_and_a_flag(x):
    fit = fit_gev(x)
    assert np.isfinite([fit.shape, fit.location, fit.scale, fit.loglik]).all() and not fit.converged


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([1, 2], "at least"),
        ([3] * 9, "equal"),
        ([1, 2, 3, 4, np.nan], "missing"),
        (np.eye(4), "column"),
    ],
)
def test_unfit_values_are_refused(x, cause):
    with pytest.raises(ValueError, match=cause):
        fit_gev(x)
