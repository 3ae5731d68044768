"""The ways in which a cost can grow with one factor, and how surprising each is.

A term of a formula is a row of numbers, that of one shape for each factor. Surprise is minus the
logarithm of a prior chance: a shape with 3 more must make the data 20 times as likely to be chosen.
"""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from varimap.models.maps.scales import Flags
from varimap.models.search.costs import Law
from varimap.models.search.monomials import monomials
from varimap.models.search.space import Floats

Terms = NDArray[np.intp]
"""Its last axis runs over the factors. Zeros are the constant."""

# The rising powers are those of Calotoiu et al., "Using automated performance modeling to find
# scalability bugs in complex codes", SC 2013, as Extra-P has them.
_POWERS = {
    0.0: "0",
    1.0: "1 -1",
    2.5: "2 1/2 -1/2",
    3.5: "3 3/2 1/3 2/3 3/4 1/4 -1/3 -2/3 -3/4",
    4.5: "4/5 5/4 4/3 5/3 7/4 9/4 7/3 5/2 8/3 11/4 -1/4 -3/2 -2",
}
_LOGARITHMS = 0, 1.5, 2.5
A_TERM = 1.5
_DECLINE = 3
"""More for each factor that is to lower a rate: in storage, rates level off far more often."""
_IN_A_BEND = 0, 1, -1, 0.75, -0.75, 0.5, -0.5


class Shapes:
    """Those for the positive factors `X`, raised to `sharpness`. Only a sum has them all."""

    def __init__(self, X: Floats, sharpness: int, unlikely_to_rise: int | None) -> None:
        table = [
            (power, log, surprise + more)
            for surprise, powers in _POWERS.items()
            for power in map(Fraction, powers.split())
            for log, more in enumerate(_LOGARITHMS)
            if (not log or power >= 0 or (power == -1 and log == 1))
            and (sharpness == 1 or (not log and power in _IN_A_BEND))
        ]
        self.powers, self.logarithms, surprises = np.array(table, dtype=float).T
        self.typical = np.exp(np.log(X).mean(axis=0))
        relative, logs = (X / self.typical).T[:, None], np.log(X).T[:, None]
        self.values = (
            relative ** self.powers[:, None] * logs ** self.logarithms[:, None]
        ) ** sharpness
        """Factors x shapes x samples."""
        self.surprises = np.tile(surprises, (X.shape[1], 1))
        # A cost is never negative, and the logarithm of less than 1 is.
        self.surprises[np.ix_(X.min(axis=0) < 1, self.logarithms > 0)] = np.inf
        if unlikely_to_rise is not None:
            rises = (self.powers > 0) | ((self.powers == 0) & (self.logarithms > 0))
            self.surprises[unlikely_to_rise] += _DECLINE * rises
        self.factors, self._logs = np.arange(X.shape[1]), np.log(X / self.typical)
        self.starts = self._starts()
        """The terms that a search may add: products and ratios, and the likelier shapes alone."""

    def _starts(self) -> Terms:
        plain = {p: int(np.flatnonzero(self.powers == p)[0]) for p in (0, 1, -1)}
        products = [[plain[power] for power in each] for each in monomials(len(self.factors))]
        alone = [
            shape * (self.factors == factor) for factor, shape in np.argwhere(self.surprises <= 2.5)
        ]
        return np.unique(np.array([*products, *alone]), axis=0)

    def of_slopes(self, y: Floats, rows: Flags) -> Terms:
        """The term whose powers are nearest to the slopes of log y, less a constant."""
        excess = y[rows] - 0.9 * y[rows].min()
        weights, logs = excess / y[rows], self._logs[rows]
        plane = np.column_stack([logs, np.ones(len(logs))]) * weights[:, None]
        slopes = np.linalg.lstsq(plane, weights * np.log(excess), rcond=None)[0][:-1]
        gaps = np.abs(slopes[:, None] - self.powers)
        return np.asarray(np.where(self.logarithms == 0, gaps, np.inf).argmin(axis=1))

    def columns(self, terms: Terms) -> Floats:
        """The terms' values, with the samples in place of the factors as the last axis."""
        values = self.values[0, terms[..., 0]]
        for factor in self.factors[1:]:
            values *= self.values[factor, terms[..., factor]]
        return np.asarray(values)

    def surprise(self, terms: Terms) -> Floats:
        own = self.surprises[self.factors, terms].sum(axis=-1)
        return np.asarray(own + A_TERM * terms.any(axis=-1))

    def law(self, term: Terms) -> tuple[Law, float]:
        """Also what the law is multiplied by, to give the term at a sharpness of 1."""
        powers, logarithms = self.powers[term], self.logarithms[term].astype(int)
        law = Law(tuple(powers.tolist()), tuple(logarithms.tolist()))
        return law, float(np.prod(self.typical**-powers))
