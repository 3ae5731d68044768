"""Fit mixtures by EM from several starts, and choose among them by BIC."""

from collections.abc import Iterable, Iterator
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from varimap.models.distributions import mixture_em as em
from varimap.models.distributions.families import FAMILIES, check_family
from varimap.models.distributions.mixture import Mixture
from varimap.models.distributions.mixture_starts import Sample
from varimap.models.stats.groups import Floats

MOST_COMPONENTS = 5
RUNS_A_COMPONENT = 5
"""BIC is an argument for large samples: it is offered one component for this many runs."""

# The standard shape, and the scale at which it peaks as high as a normal of deviation 1.
_SHAPES = {
    "normal": (em.NORMAL, 1.0),
    "gamma": (em.GAMMA, 1.0),
    "weibull": (em.EXTREME, 0.922),
    "lognormal": (em.NORMAL, 1.0),
    "loglogistic": (em.LOGISTIC, 0.627),
    "frechet": (em.EXTREME, 0.922),
}
# Cycles of EM, and how many starts go on after them.
_HEATS = ((2, 6), (6, 2), (300, 1))


def fit_mixture(x: ArrayLike, family: str | None = None, components: int | None = None) -> Mixture:
    """The mixture with the lowest BIC = -2 loglik + (3k - 1) log(n), for k components.

    It tries six families (only the normal unless every value is positive) and 1 to 5 components,
    unless `family` or `components` fixes one. `loglik` and `bic` are in the units of `x`, so they
    compare across families. Components are in the order of their centres. The result does not
    depend on the order of `x`.

    No component is narrower than half the resolution of the values, and one that holds only a run
    or two is as wide as the largest. A constant sample gets one component, a millionth of its
    value wide. After Xu et al., JPDC 2020, section 3; `Mixture` explains the parameters.
    """
    values = _checked(x)
    if family is not None:
        check_family(family)
        if family != "normal" and values.min() <= 0:
            raise ValueError(f"the {family} family needs positive values, not {values.min():g}")
    if components is None:
        return best_of(fit_all(values, [family] if family else FAMILIES))
    if not isinstance(components, Integral) or components < 1:
        raise ValueError(f"components must be a whole number from 1 up, not {components!r}")
    if components > (distinct := len(np.unique(values))):
        raise ValueError(f"{components} components need as many distinct values, not {distinct}")
    fits = fits_in_turn(values, [family] if family else FAMILIES, components)
    return best_of(fit for fit in fits if len(fit.weights) == components)


def fit_all(
    x: ArrayLike, families: Iterable[str] = FAMILIES, most: int = MOST_COMPONENTS
) -> list[Mixture]:
    """A fit for each family that can take `x`, and each count of components that `x` can bear."""
    values = _checked(x)
    most = min(most, len(values) // RUNS_A_COMPONENT, len(np.unique(values)) // 2)
    return list(fits_in_turn(values, families, max(most, 1)))


def best_of(fits: Iterable[Mixture]) -> Mixture:
    """The lowest BIC; the first where only rounding tells them apart."""
    found = list(fits)
    bics = np.array([fit.bic for fit in found], dtype=float)
    return found[int(np.argmax(bics <= bics.min() + 1e-6))]


def _checked(x: ArrayLike) -> Floats:
    values = np.asarray(x, dtype=float)
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim != 1:
        raise ValueError(f"expected one value for each run, not an array of shape {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError("every value must be finite; leave out the runs that gave none")
    if len(values) < 2:
        raise ValueError(f"a distribution needs at least 2 values, not {len(values)}")
    return values


def fits_in_turn(values: Floats, families: Iterable[str], most: int) -> Iterator[Mixture]:
    """Each family's fits with 1 to `most` components, each grown from the one before."""
    samples: dict[bool, Sample] = {}
    for family in families:
        logged = family != "normal"
        if not logged or values.min() > 0:
            if logged not in samples:
                samples[logged] = Sample(values, logged=logged)
            yield from _fits_of_family(samples[logged], family, most)
            if len(samples[logged].y) == 1:  # a constant says nothing for one family over another
                return


def _fits_of_family(sample: Sample, family: str, most: int) -> Iterator[Mixture]:
    kind, width = _SHAPES[family]
    sign = -1.0 if family == "frechet" else 1.0  # the Weibull's mirror image, on the log scale
    columns = np.array([sign * sample.y, sample.counts, np.log(width * sample.narrowest)])
    y, counts, least = columns[:, :: int(sign)].copy()
    best, reach = None, np.ptp(y) + sample.narrowest.max()
    for components in range(1, most + 1):
        starts = sample.starts(components, best)
        starts[:, 1] *= sign
        starts[:, 2] += np.log(width)
        loglik = -np.inf
        for cycles, kept in _HEATS:
            before = starts.copy()
            logliks = em.climb(kind, y, counts, starts, least, sample.spread, cycles)
            # A component that loses all its runs can drift anywhere, unseen by the likelihood.
            sound = (np.abs(starts[:, 1]) < 2 * reach) & (starts[:, 2] < np.log(2 * reach))
            sound = sound.all(axis=1) & np.isfinite(starts).all(axis=(1, 2)) & np.isfinite(logliks)
            if not sound.any():
                starts = before
                break
            order = np.flatnonzero(sound)[np.argsort(-logliks[sound], kind="stable")[:kept]]
            starts, loglik = starts[order], float(logliks[order[0]])
        if not np.isfinite(loglik):
            return
        best = starts[0] * [[1], [sign], [1]]
        yield _mixture(sample, family, best, loglik)
        best[2] -= np.log(width)


def _mixture(sample: Sample, family: str, theta: Floats, loglik: float) -> Mixture:
    """Undo the change of units, whose Jacobian the log-likelihood gains."""
    log_weights, locations, log_scales = theta[:, np.argsort(theta[1], kind="stable")]
    weights = np.exp(log_weights - log_weights.max())
    locations, scales = sample.centre + sample.size * locations, sample.size * np.exp(log_scales)
    if family == "gamma":
        locations, scales = scales**-2, np.exp(locations) * scales**2
    mixture = Mixture(family, weights / weights.sum(), locations, scales)
    mixture.loglik = loglik + sample.log_jacobian
    mixture.bic = -2 * mixture.loglik + (3 * len(weights) - 1) * float(np.log(sample.runs))
    return mixture
