"""Multivariate adaptive regression splines."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from varimap.models.maps.mars_passes import both_passes, compiled_passes, place_knots
from varimap.models.maps.scales import Floats, UnitCube

_MOST_UNCOMPILED = 300  # cells of X: many such fits take less time than one compilation


class MARS(RegressorMixin, BaseEstimator):
    """A sum of products of hinges, (x_j - t)+ and (t - x_j)+.

    The forward pass adds the pair of hinges, times an earlier term, that lowers the squared error
    most. The backward pass drops terms one by one, and keeps the M terms with the least

        GCV = RSS / (n (1 - (M + c (M - 1) / 2) / n)^2),

    where c is 2 for an additive model and 3 otherwise. Source: Cameron et al., "MOANA", IEEE TPDS
    2019, section 5.2. The stopping rules and the spacing of knots follow the defaults of R's
    `earth`, which that paper used.

    Parameters
    ----------
    degree : the most hinges in one term; 1 gives an additive model.
    max_terms : the most terms in the forward pass. By default twice the number of columns,
        kept within 20 to 200, and the intercept.
    """

    def __init__(self, degree: int = 2, max_terms: int | None = None) -> None:
        self.degree = degree
        self.max_terms = max_terms

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.degree < 1 or (self.max_terms is not None and self.max_terms < 1):
            raise ValueError("degree and max_terms must be at least 1")
        factors, values = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.cube_ = UnitCube(factors)
        points, centre = self.cube_(factors), values.mean(dtype=np.float64)
        scale = values.std(dtype=np.float64) if np.ptp(values) > 0 else 0.0
        z = (values.astype(np.float64) - centre) / (scale or np.inf)
        most = self.max_terms or min(200, max(20, 2 * points.shape[1])) + 1
        passes = both_passes if points.size <= _MOST_UNCOMPILED else compiled_passes()
        terms, kept, triangle, moments, gcv = passes(place_knots(points), z, self.degree, most)
        self.terms_ = terms
        """Rows of parent term, column, knot and side: 1 for (x - t)+, -1 for (t - x)+, 0 for x."""
        self.coef_ = np.zeros(len(terms))
        self.coef_[kept] = scale * np.linalg.lstsq(triangle[:, kept], moments)[0]
        self.coef_[0] += centre
        self.gcv_ = gcv * scale**2 if scale else 0.0
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        points = self.cube_(validate_data(self, X, dtype=np.float64, reset=False))
        columns = [np.ones(len(points))]
        for parent, column, knot, side in self.terms_[1:]:
            x = points[:, int(column)]
            columns.append(columns[int(parent)] * (np.maximum(side * (x - knot), 0) if side else x))
        return np.asarray(self.coef_ @ columns)
