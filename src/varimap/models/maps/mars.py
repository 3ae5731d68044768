"""Multivariate adaptive regression splines."""

from typing import Self

import numpy as np

from varimap.models.maps.mars_passes import both_passes, compiled_passes, place_knots
from varimap.models.maps.regressor import Regressor
from varimap.models.maps.scales import Floats, UnitCube

MOST_UNCOMPILED = 300
"""Up to this many cells of X, many fits in plain Python take less time than one compilation."""


class MARS(Regressor):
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

    _most_uncompiled = MOST_UNCOMPILED

    def __init__(self, degree: int = 2, max_terms: int | None = None) -> None:
        self.degree = degree
        self.max_terms = max_terms

    def fit_unchecked(self, factors: Floats, values: Floats) -> Self:
        if self.degree < 1 or (self.max_terms is not None and self.max_terms < 1):
            raise ValueError("degree and max_terms must be at least 1")
        self.cube_ = UnitCube(factors)
        points, centre = self.cube_(factors), values.mean(dtype=np.float64)
        scale = values.std(dtype=np.float64) if np.ptp(values) > 0 else 0.0
        z = (values.astype(np.float64) - centre) / (scale or np.inf)
        most = self.max_terms or min(200, max(20, 2 * points.shape[1])) + 1
        passes = both_passes if points.size <= self._most_uncompiled else compiled_passes()
        terms, kept, triangle, moments, gcv = passes(place_knots(points), z, self.degree, most)
        self.terms_ = terms
        """Rows of parent term, column, knot and side: 1 for (x - t)+, -1 for (t - x)+, 0 for x."""
        self.coef_ = np.zeros(len(terms))
        self.coef_[kept] = scale * np.linalg.lstsq(triangle[:, kept], moments)[0]
        self.coef_[0] += centre
        self.gcv_ = gcv * scale**2 if scale else 0.0
        return self

    def predict_unchecked(self, factors: Floats) -> Floats:
        points = self.cube_(factors)
        columns = [np.ones(len(points))]
        for parent, column, knot, side in self.terms_[1:]:
            x = points[:, int(column)]
            columns.append(columns[int(parent)] * (np.maximum(side * (x - knot), 0) if side else x))
        return np.asarray(self.coef_ @ columns)


class CompiledMARS(MARS):
    """For small parts of a large table, whose many fits together repay the compilation."""

    _most_uncompiled = 0
