"""The base of the maps that know only numeric factors, and the simplest of them."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lstsq
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from varimap.models.maps.scales import Floats

_RANK_TOLERANCE = 1e-6  # Directions that are this much weaker than the strongest get no slope.


class Regressor(RegressorMixin, BaseEstimator):
    """A scikit-learn regressor that can also be used without the checks of its input.

    Cross-validation makes thousands of small fits, and the checks take longer than those do.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self.fit_unchecked(*validate_data(self, X, y, dtype=np.float64, y_numeric=True))

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.predict_unchecked(validate_data(self, X, dtype=np.float64, reset=False))

    def fit_unchecked(self, factors: Floats, values: Floats) -> Self:
        raise NotImplementedError

    def predict_unchecked(self, factors: Floats) -> Floats:
        raise NotImplementedError


class Plane(Regressor):
    """Ordinary least squares, as scikit-learn's `LinearRegression`."""

    def fit_unchecked(self, factors: Floats, values: Floats) -> Self:
        centre, mean = factors.mean(axis=0), values.mean()
        self.coef_ = lstsq(
            factors - centre, values - mean, cond=_RANK_TOLERANCE, check_finite=False
        )[0]
        self.intercept_ = mean - centre @ self.coef_
        return self

    def predict_unchecked(self, factors: Floats) -> Floats:
        return np.asarray(factors @ self.coef_ + self.intercept_)
