"""A Gaussian process over numeric and categorical factors, with leave-one-out errors for free.

scikit-learn's has no kernel for categories, and builds an n x n x parameters array for every
gradient. Here the gradient is a few products of n x n matrices.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist, squareform

from varimap.models.maps.scales import Floats, batches

MOST_TO_TUNE = 320
MOST_POINTS = 2500


class GaussianProcess:
    """z = trend + a broad surface + a fine surface + noise.

    The trend is a plane, with an offset and slopes for each level of a categorical factor. Each
    surface has a Matern 5/2 kernel, a (1 + r + r^2/3) exp(-r), where r^2 sums w_j (x_j - x'_j)^2
    over numeric factors and w_j over the categorical factors that differ: a small w_j pools the
    levels, and a large one keeps them apart. The parameters maximise the marginal likelihood
    under broad log-normal priors, which keep a handful of points from being fitted exactly.

    `points` holds `numeric` columns in the unit cube and then category codes. `z` is
    standardised. Rows must be in random order, as only the first ones are used where there are
    too many. The last `guesses` of the numeric columns are expected to matter little.
    """

    def __init__(self, points: Floats, z: Floats, numeric: int, guesses: int = 0) -> None:
        self.numeric = numeric
        tuning = Evidence(points[:MOST_TO_TUNE], z[:MOST_TO_TUNE], numeric, guesses)
        self.noise, self.trend, self.surfaces = tuning.unpack(tuning.maximise())
        self.points = points[:MOST_POINTS]
        n = len(self.points)
        covariance = np.vstack([self.kernel(self.points[rows]) for rows in batches(n, n)])
        covariance[np.diag_indices(n)] += self.noise
        self.whitener = lapack.dtrtri(_cholesky(covariance), lower=True, overwrite_c=True)[0]
        self.weights = self.whitener.T @ (self.whitener @ z[:n])
        precision = np.einsum("ij,ij->j", self.whitener, self.whitener)
        unused_mean, unused_variance = self.predict(points[n:])
        self.held_out = np.append(z[:n] - self.weights / precision, unused_mean)
        """The prediction of each row from the others."""
        self.held_out_variance = np.append(1 / precision, unused_variance)

    def mean(self, queries: Floats) -> Floats:
        """As `predict`, without the variance, which costs more."""
        shares = batches(len(queries), len(self.points))
        return np.concatenate([self.kernel(queries[rows]) @ self.weights for rows in shares])

    def predict(self, queries: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of a new measurement at each query."""
        mean, variance = np.empty((2, len(queries)))
        for rows in batches(len(queries), len(self.points)):
            cross = self.kernel(queries[rows])
            mean[rows] = cross @ self.weights
            prior = self.trend @ _trend_terms(queries[rows], queries[rows], self.numeric)
            explained = ((cross @ self.whitener.T) ** 2).sum(axis=1)
            variance[rows] = np.maximum(prior + self.surfaces[:, 0].sum() - explained, 0)
        return mean, variance + self.noise

    def kernel(self, queries: Floats, points: Floats | None = None) -> Floats:
        """The covariances of the queries with `points`, by default its own."""
        m, points = self.numeric, self.points if points is None else points
        x, other = queries[:, :m], points[:, :m]
        same = [a[:, None] == b for a, b in zip(queries.T[m:], points.T[m:], strict=True)]
        centred, other_centred = x - 0.5, other - 0.5
        total = self.trend[0] + (centred * self.trend[1 : m + 1]) @ other_centred.T
        for match, (offset, slope) in zip(same, self.trend[m + 1 :].reshape(-1, 2), strict=True):
            total += match * (offset + slope * centred @ other_centred.T)
        for amplitude, *weights in self.surfaces:
            roots = np.sqrt(weights[:m])
            squares = cdist(x * roots, other * roots, "sqeuclidean") if m else np.zeros_like(total)
            for match, weight in zip(same, weights[m:], strict=True):
                squares += weight * ~match
            total += amplitude * _matern(squares)[0]
        return np.asarray(total)


class Evidence:
    """The negative log posterior of the kernel's log parameters, and its gradient."""

    def __init__(self, points: Floats, z: Floats, numeric: int, guesses: int = 0) -> None:
        self.z, self.factors = z, points.shape[1]
        self.x = points[:, :numeric] - 0.5
        self.plane = np.column_stack([np.ones(len(z)), self.x])
        codes, products = points.T[numeric:], squareform(self.x @ self.x.T, checks=False)
        differ = [pdist(each[:, None], "hamming") for each in codes]
        self.differ = np.reshape(differ, (len(codes), len(products)))
        by_level = [term for each in self.differ for term in (1 - each, (1 - each) * products)]
        self.level_pairs = np.reshape(by_level, (2 * len(codes), len(products)))
        self.level_own = np.tile([np.ones(len(z)), (self.x**2).sum(axis=1)], (len(codes), 1))
        categorical, given = self.factors - numeric, numeric - guesses
        typical = [
            (0.01, 3.0),  # noise
            (1.0, 0.5),  # the trend's intercept, slopes, and each category's offset and slopes
            *[(2.0, 2.0)] * given,
            *[(0.05, 2.5)] * guesses,
            *[(0.1, 2.5), (0.03, 2.5)] * categorical,
            (0.3, 2.0),  # the broad surface
            *[(2.0, 2.0)] * given,
            *[(0.2, 2.5)] * guesses,
            *[(0.3, 2.5)] * categorical,
            (0.02, 2.0),  # the fine surface
            *[(20.0, 2.0)] * given,
            *[(1.0, 2.5)] * guesses,
            *[(2.0, 2.5)] * categorical,
        ]
        medians, self.prior_sd = np.array(typical).T
        self.prior_mean = np.log(medians)

    def unpack(self, logs: Floats) -> tuple[float, Floats, Floats]:
        """The noise, the trend's variances, and a row of amplitude and weights for each surface."""
        values, split = np.exp(logs), 1 + self.plane.shape[1] + len(self.level_own)
        return values[0], values[1:split], values[split:].reshape(2, -1)

    def maximise(self) -> Floats:
        bounds = [(np.log(1e-6), np.log(1e4))] * len(self.prior_mean)
        options = {"maxfun": 60, "ftol": 1e-4}
        found = minimize(  # type: ignore[call-overload]
            self, self.prior_mean, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return np.asarray(found.x)

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        noise, trend, surfaces = self.unpack(logs)
        x, m, amplitudes = self.x, self.x.shape[1], surfaces[:, 0]
        of_plane, of_levels = np.split(trend, [1 + m])
        squares = np.array([pdist(x * np.sqrt(w), "sqeuclidean") for w in surfaces[:, 1 : 1 + m]])
        if len(self.differ):
            squares += surfaces[:, 1 + m :] @ self.differ
        shapes, slopes = _matern(squares)
        covariance = squareform(of_levels @ self.level_pairs + amplitudes @ shapes, checks=False)
        np.fill_diagonal(covariance, of_levels @ self.level_own + amplitudes.sum() + noise)
        covariance += (self.plane * of_plane) @ self.plane.T
        root = _cholesky(covariance)
        half_log_determinant = np.log(root.diagonal()).sum()
        weights = lapack.dpotrs(root, self.z, lower=True)[0]
        # The gradient is tr((K^-1 - weights weights') dK) / 2.
        excess = lapack.dpotri(root, lower=True, overwrite_c=True)[0].T
        excess -= np.outer(weights, weights)
        pairs, own = squareform(excess, checks=False), excess.diagonal() / 2
        slopes *= amplitudes[:, None] * pairs
        # The sum of s_ik (x_i - x_k)^2 over pairs, without an array of pairs x factors.
        by_gap = [s.sum(axis=0) @ x**2 - (s @ x * x).sum(axis=0) for s in map(squareform, slopes)]
        gradient = np.concatenate(
            [
                [own.sum()],
                (np.triu(excess, 1) @ self.plane * self.plane).sum(axis=0) + own @ self.plane**2,
                self.level_pairs @ pairs + self.level_own @ own,
                np.column_stack(
                    [shapes @ pairs + own.sum(), by_gap, slopes @ self.differ.T]
                ).ravel(),
            ]
        )
        surprise = (logs - self.prior_mean) / self.prior_sd
        value = (self.z @ weights + surprise @ surprise) / 2 + half_log_determinant
        return float(value), gradient * np.exp(logs) + surprise / self.prior_sd


def prior_kernel(a: Floats, b: Floats, numeric: int) -> Floats:
    """A plane plus a Matern 5/2 surface. Two categories are as far apart as a range's ends."""
    squares = np.zeros((len(a), len(b)))
    if numeric:
        squares += cdist(a[:, :numeric], b[:, :numeric], "sqeuclidean")
    for column in range(numeric, a.shape[1]):
        squares += a[:, column, None] != b[:, column]
    r = 2 * np.sqrt(squares)
    plane = 1 + (a[:, :numeric] - 0.5) @ (b[:, :numeric] - 0.5).T
    return np.asarray(plane + (1 + r + r**2 / 3) * np.exp(-r))


def _trend_terms(a: Floats, b: Floats, numeric: int) -> Floats:
    """The trend's kernels, a row each, between the matching rows of `a` and `b`."""
    products = ((a[:, :numeric] - 0.5) * (b[:, :numeric] - 0.5)).T
    terms = [np.ones(len(a)), *products]
    for same in (a == b).T[numeric:]:
        terms += [same, same * products.sum(axis=0)]
    return np.array(terms)


def _matern(squares: Floats) -> tuple[Floats, Floats]:
    """The kernel at these squared distances, and its derivative with respect to them."""
    # In place, as fresh arrays of this size cost more than the arithmetic.
    first = np.sqrt(squares)
    decay = np.negative(first)
    np.exp(decay, out=decay)
    first += 1
    first *= decay
    kernel = np.multiply(squares, decay, out=decay)
    kernel /= 3
    kernel += first
    first /= -6
    return kernel, first


def _cholesky(covariance: Floats) -> Floats:
    root, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
    return np.asarray(root)
