"""A formula of the factors alone: costs that add up, or of which the largest prevails."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from varimap.models.search.space import Floats


class Law(NamedTuple):
    """The product of each factor to a power, and of its logarithm to a power."""

    powers: tuple[float, ...]
    logarithms: tuple[int, ...]

    def __call__(self, X: Floats) -> Floats:
        return np.asarray(np.prod(X**self.powers * np.log(X) ** self.logarithms, axis=1))


@dataclass(frozen=True)
class Costs:
    """(sum of (coefficient x law)^sharpness)^(1 / sharpness), of positive factors.

    A sharpness of 1 is the plain sum. The higher it is, the more the largest cost alone counts, as
    where a bottleneck takes over. Below zero the smallest counts, so growth meets a ceiling.
    """

    laws: list[Law]
    coefficients: list[float]
    floor: float
    """What it predicts where its formula gives zero or less."""
    sharpness: int = 1

    def formula(self, X: Floats) -> Floats:
        costs = np.column_stack([law(X) for law in self.laws]) * self.coefficients
        if self.sharpness == 1:
            return np.asarray(costs.sum(axis=1))
        return np.asarray(np.linalg.norm(costs, self.sharpness, axis=1))

    def predict(self, X: Floats) -> Floats:
        values = self.formula(X)
        return np.where(values <= 0, self.floor, values)


_LEAST_HIDDEN = 0.05


def span(
    best: Costs, rivals: list[Costs], X: Floats, tops: Floats, error: float, *, is_rate: bool
) -> Floats:
    """Two rows: the least and the most that a formula which fits the data gives at each of `X`.

    Beyond a factor's largest level, in `tops`, that includes a limit that no run reached. A rate,
    whose formula is of its reciprocal, may level off right there. Anything else may level off or,
    unless it falls, come to grow in proportion, as soon as could hide in a fit with this `error`.
    """
    answers = [each.predict(X) for each in (best, *rivals)]
    centre, hidden = answers[0], np.expm1(4 * np.clip(error, _LEAST_HIDDEN, np.log(2) / 4))
    for factor in np.flatnonzero((tops * (1 + 1e-9) < X).any(axis=0)):
        at_top = X.copy()
        at_top[:, factor] = X[:, factor].clip(max=tops[factor])
        edge, further = best.predict(at_top), X[:, factor] / at_top[:, factor]
        if is_rate:
            answers.append(edge)
            continue
        slope = np.log(centre / edge) / np.log(further).clip(1e-9)
        # A limit of sharpness 4, which at the top level moves the formula by `error`.
        bottleneck, ceiling = edge / centre * np.where(slope < -0.2, 1, further), centre / edge
        answers.append(centre * ((1 + hidden * bottleneck**4) / (1 + hidden)) ** 0.25)
        levelled = centre * ((1 + hidden * ceiling**4) / (1 + hidden)) ** -0.25
        answers.append(np.where(slope < 1.1, levelled, centre))  # steeper growth is an algorithm's
    return np.array([np.min(answers, axis=0), np.max(answers, axis=0)])
