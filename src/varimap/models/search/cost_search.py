"""The search with no features: the likeliest `Costs`, and those that the data cannot rule out."""

from typing import NamedTuple

import numpy as np

from varimap.models.maps.scales import Flags
from varimap.models.search.climbing import Climb, Found, Subsets, joined
from varimap.models.search.costs import Costs, Law
from varimap.models.search.search import Loss
from varimap.models.search.shapes import Shapes, Terms
from varimap.models.search.space import Floats

# Each sharpness, and its surprise. A rate's formula is of its reciprocal, which has no ceiling.
_FOR_RATES = {1: 0, 2: 0.5, 6: 1}
_FOR_OTHERS = {1: 0, 2: 2, 6: 2, -1: 2.5, -4: 2.5}
_MOST_TERMS, _MOST_IN_A_BEND = 6, 4
_RULED_OUT = 3
"""A formula is ruled out if it scores this much worse than the best: 20 times less likely."""
_NEIGHBOURS, _MOST_PROBES = 12, 24


class _Fitted(NamedTuple):
    score: float
    sharpness: int
    terms: Terms
    weights: Floats


class CostSearch:
    """A search on each of `subsets`, which marks rows of positive `X` and `y`. The first is whole.

    `noise` is the variance of each y's relative error, or NaN. `scale` is a column of `X`.
    """

    def __init__(
        self,
        X: Floats,
        y: Floats,
        noise: Floats,
        subsets: Flags,
        loss: Loss,
        *,
        is_rate: bool,
        scale: int | None,
    ) -> None:
        self.X, self.y, self.subsets = X, y, subsets
        self._typical = float(np.exp(np.log(y).mean()))
        counts, known = subsets.sum(axis=1), subsets & np.isfinite(noise)
        weights = subsets * (y**2 if loss == "squared" else 1.0)
        weights *= (counts / weights.sum(axis=1))[:, None]
        usual = (
            known @ np.nan_to_num(noise) / np.where(known.any(axis=1), known.sum(axis=1), np.nan)
        )
        self._subsets = Subsets(np.sqrt(weights), usual)
        self._surprises = _FOR_RATES if is_rate else _FOR_OTHERS
        # One term for every three samples and a constant; a fold has as many as the whole.
        most = np.minimum(np.clip(counts[0] // 3 + 1, 2, _MOST_TERMS), counts - 1)
        self._climbs: dict[int, Climb] = {}
        self._found: list[tuple[int, Found]] = []
        self._fitted: list[list[_Fitted]] = [[] for _ in subsets]
        for sharpness in self._surprises:
            shapes = Shapes(X, sharpness, scale if is_rate else None)
            climb = Climb(shapes, y / self._typical, self._subsets, sharpness)
            self._climbs[sharpness] = climb
            sizes = climb.grown(most if sharpness == 1 else most.clip(max=_MOST_IN_A_BEND))
            # A constant alone is always a candidate, and a bend takes two terms.
            constant = np.zeros((len(subsets), 1, X.shape[1]), dtype=np.intp)
            level = Found(np.arange(len(subsets)), constant, np.zeros(len(subsets)))
            for found in [level, *sizes] if sharpness == 1 else sizes[1:]:
                self._found.append((sharpness, found))
                for subset, each in zip(found.subset, self._fit(sharpness, found), strict=True):
                    self._fitted[subset].append(each)

    @property
    def tried(self) -> int:
        return sum(climb.tried for climb in self._climbs.values())

    def best(self, subset: int) -> Costs:
        return self._costs(min(self._fitted[subset], key=lambda each: each.score), subset)

    def three_models(self, subset: int) -> dict[str, Costs]:
        """`local` is the best with one term at most; `original` is `best` with powers of ±1."""
        best, rows = self.best(subset), self.subsets[subset]
        simple = [each for each in self._fitted[subset] if each.terms.any(axis=1).sum() <= 1]
        signs = (np.sign(np.where(law.powers, law.powers, law.logarithms)) for law in best.laws)
        laws = list(dict.fromkeys(Law(tuple(s.tolist()), (0,) * len(s)) for s in signs))
        roots = self._subsets.roots[subset, rows]
        columns = (np.array([law(self.X[rows]) for law in laws]) * roots / self.y[rows]).T
        sizes = np.linalg.norm(columns, axis=0)
        weights = np.linalg.lstsq(columns / sizes, roots, rcond=None)[0] / sizes
        return {
            "best": best,
            "local": self._costs(min(simple, key=lambda each: each.score), subset),
            "original": Costs(laws, weights.tolist(), best.floor),
        }

    def rivals(self) -> list[Costs]:
        """Of the formulas that are not ruled out, those that go highest or lowest somewhere."""
        fitted = list(self._fitted[0])
        for sharpness, found in self._found:
            if len((own := found.take(np.flatnonzero(found.subset == 0))).subset):
                near = self._climbs[sharpness].neighbours(own, _NEIGHBOURS)[0]
                fitted += self._fit(sharpness, joined([own, near]).best(4 * _NEIGHBOURS))
        limit = min(each.score for each in self._fitted[0]) + _RULED_OUT
        rivals = [self._costs(each, 0) for each in fitted if each.score <= limit]
        X = self.X[self.subsets[0]]
        some, probes = X[:: 1 + len(X) // _MOST_PROBES], []
        for factor, x in enumerate(X.T):
            for level in (x.min() / 2, 2 * x.max(), 8 * x.max()):
                probes.append(np.where(np.arange(X.shape[1]) == factor, level, some))
        points = np.unique(np.vstack(probes), axis=0)
        answers = np.array([each.predict(points) for each in rivals])
        return [rivals[i] for i in np.union1d(answers.argmin(axis=0), answers.argmax(axis=0))]

    def _fit(self, sharpness: int, found: Found) -> list[_Fitted]:
        """By the errors of y itself, which those of its power only approximate (Gauss-Newton)."""
        shapes, roots = self._climbs[sharpness].shapes, self._subsets.roots[found.subset]
        columns = shapes.columns(found.terms) / (self.y / self._typical) ** sharpness
        weights = _least_squares(columns * roots[:, None], roots).clip(1e-300)
        for step in range(1 if sharpness == 1 else 6):
            shares = columns * weights[..., None]
            total = shares.sum(axis=1).clip(1e-300)
            ratios = total ** (1 / sharpness)
            errors = roots * (1 - ratios)
            if step < 5 and sharpness != 1:
                slopes = shares * (roots * ratios / total)[:, None]
                weights *= np.exp(sharpness * _least_squares(slopes, errors).clip(-0.3, 0.3))
        squares = (errors**2).sum(axis=1, keepdims=True)
        scores = self._subsets.misfit(found.subset, squares, found.terms.shape[1])[:, 0]
        scores += shapes.surprise(found.terms).sum(axis=1) + self._surprises[sharpness]
        rows = zip(scores.tolist(), found.terms, weights, strict=True)
        return [_Fitted(score, sharpness, terms, own) for score, terms, own in rows]

    def _costs(self, fitted: _Fitted, subset: int) -> Costs:
        shapes, order = self._climbs[fitted.sharpness].shapes, np.lexsort(fitted.terms.T)
        laws, units = zip(*map(shapes.law, fitted.terms[order]), strict=True)
        weights = fitted.weights[order] ** (1 / fitted.sharpness) * units * self._typical
        floor = float(self.y[self.subsets[subset]].min())
        return Costs(list(laws), weights.tolist(), floor, fitted.sharpness)


def _least_squares(columns: Floats, goals: Floats) -> Floats:
    """For each of many fits, from fits x columns x samples."""
    sizes = np.linalg.norm(columns, axis=2, keepdims=True) + 1e-300
    columns = columns / sizes
    gram = columns @ columns.swapaxes(1, 2) + 1e-14 * np.eye(columns.shape[1])
    return np.asarray(np.linalg.solve(gram, columns @ goals[..., None]) / sizes)[..., 0]
