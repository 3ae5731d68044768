"""Which points to measure next, judged by a Gaussian process.

For a map, each point is the one that most lowers the variance summed over the whole space (Cohn,
1996). For a goal, it has the greatest expected improvement (Jones, Schonlau and Welch, 1998). A
point's variance does not depend on its value, so a batch is built one point at a time, each taken
as if it had been measured at its predicted value.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from varimap.models.maps.gaussian_process import GaussianProcess, prior_kernel
from varimap.models.maps.rugged import FEWEST_FOR_CLIFFS, Rugged
from varimap.models.maps.scales import Flags, Floats, Response

FEWEST_TO_FIT = 4
_MOST_WITNESSES, _MOST_COVARIANCES = 1024, 2**22
_PRIOR_NOISE = 0.01


class Belief:
    """The variance left at each point, and its covariance with a sample of them: the witnesses."""

    def __init__(
        self,
        kernel: Callable[[Floats, Floats], Floats],
        points: Floats,
        noise: float,
        random: np.random.Generator,
    ) -> None:
        self.kernel, self.points, self.noise = kernel, points, noise
        count = min(_MOST_WITNESSES, _MOST_COVARIANCES // len(points))
        self.witnesses = random.permutation(len(points))[:count]
        self.covariance = kernel(points[self.witnesses], points)
        parts = np.array_split(points, 1 + len(points) // 64)
        self.variance = np.concatenate([kernel(part, part).diagonal() for part in parts])
        self._explained = np.empty((0, len(points)))

    def observe(self, rows: list[int]) -> None:
        """Condition on a measurement at each of these points: a step of Cholesky's method."""
        cross = self.kernel(self.points[rows], self.points)
        cross -= self._explained[:, rows].T @ self._explained
        root = np.linalg.cholesky(cross[:, rows] + (self.noise + 1e-8) * np.eye(len(rows)))
        explained = np.linalg.solve(root, cross)
        self.covariance -= explained[:, self.witnesses].T @ explained
        self.variance = np.maximum(self.variance - (explained**2).sum(axis=0), 1e-12)
        self._explained = np.vstack([self._explained, explained])

    def gain(self, weights: Floats) -> Floats:
        """How much a measurement at each point would lower the witnesses' weighted variance."""
        shared = np.einsum("w,wp,wp->p", weights[self.witnesses], self.covariance, self.covariance)
        return np.asarray(shared / (self.variance + self.noise))


def next_batch(
    points: Floats, numbers: Floats, values: Floats, count: int, seed: int, direction: int = 0
) -> list[int]:
    """The rows of `points` to measure next: `count` of them, or all that are left.

    `points` has the columns of `numbers` in the unit cube, then category codes. Its first rows have
    been measured, and gave `values`: NaN for a failure. `direction` is 1 to seek the highest value,
    -1 the lowest, and 0 to learn the whole map. With too few values the batch fills the space.
    """
    random, tried = np.random.default_rng([seed, len(values)]), list(range(len(values)))
    good = random.permutation(np.flatnonzero(np.isfinite(values)))
    mean, numeric = None, numbers.shape[1]
    if len(good) >= FEWEST_TO_FIT and np.ptp(values[good]) > 0:
        z, seen = Response(values[good])(values[good]), points
        process = GaussianProcess(points[good], z, numeric)
        if len(good) >= FEWEST_FOR_CLIFFS and numeric:
            rugged = Rugged(process, numbers[good], z, int(random.integers(2**31)))
            # A search does not wait for proof of a cliff, as the best setting may lie behind it.
            if direction or rugged.steps:
                process = rugged.process(numbers[good], points[good], z)
                seen = rugged.extended(numbers, points)
        belief = Belief(process.kernel, seen, process.noise, random)
        mean = direction * process.mean(seen) if direction else None
    else:
        belief = Belief(lambda a, b: prior_kernel(a, b, numeric), points, _PRIOR_NOISE, random)
    if tried:
        belief.observe(tried)
    works = chance_of_working(points, numeric, np.isfinite(values))
    batch: list[int] = []
    while len(batch) < min(count, len(points) - len(tried)):
        if mean is not None:
            merit = _improvement(mean - mean[[*good, *batch]].max(), np.sqrt(belief.variance))
        else:
            merit = belief.gain(works) if tried or batch else random.random(len(points))
        # Untried regions always look promising, so points that will probably fail are put last.
        merit = np.where(works >= 0.5, 1 + works**4 * merit / (merit.max() or 1), works)
        merit[tried + batch] = -1
        # Rounded, so that the last digits of a maths library do not settle a tie.
        batch.append(int(merit.round(12).argmax()))
        belief.observe(batch[-1:])
    return batch


def chance_of_working(points: Floats, numeric: int, worked: Flags) -> Floats:
    """The lower of two opinions, given the outcomes at the first rows of `points`.

    A Gaussian process on the outcomes, as -1 and 1, follows a smooth border. Far from the runs it
    forgets them, whereas trees hold that what failed at some size fails at any larger one.
    """
    if worked.all() or not worked.any():
        return np.ones(len(points))
    from sklearn.ensemble import ExtraTreesClassifier

    tried = points[: len(worked)]
    mean, variance = GaussianProcess(tried, 2.0 * worked - 1, numeric).predict(points)
    trees = ExtraTreesClassifier(24, max_features=None, random_state=0).fit(tried, worked)
    return np.asarray(np.minimum(ndtr(mean / np.sqrt(variance)), trees.predict_proba(points)[:, 1]))


def _improvement(lead: Floats, spread: Floats) -> Floats:
    """E max(X, 0) for a normal X with that mean and standard deviation."""
    z = lead / spread
    return np.asarray(lead * ndtr(z) + spread * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))


def cross_validated_error(X: Floats, y: Floats, numeric: int, seed: int) -> float:
    """`AutoMap`'s average relative error on held-out rows, refitted wholly in each of 10 folds.

    NaN if every value is zero. The order of the rows makes no difference.
    """
    from sklearn.model_selection import KFold, cross_val_predict

    from varimap.models.maps.auto import AutoMap

    order = np.lexsort(X.T)
    X, y = X[order], y[order]
    folds = KFold(min(len(y), 10), shuffle=True, random_state=seed)
    predicted = cross_val_predict(AutoMap(range(numeric, X.shape[1]), seed), X, y, cv=folds)
    return float(np.abs(predicted[y != 0] / y[y != 0] - 1).mean()) if y.any() else np.nan
