"""The six families of components, each as a standard shape on the values or on their logs."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from varimap.models.stats.groups import Floats

FAMILIES = ("normal", "gamma", "weibull", "lognormal", "loglogistic", "frechet")


def check_family(family: str) -> None:
    if family not in FAMILIES:
        raise ValueError(f"unknown family {family!r}; choose from {', '.join(FAMILIES)}")


@dataclass(frozen=True)
class Components:
    """Components as distributions of t, which is x for the normal family and log(x) otherwise.

    Methods take a column of values, and give a column for each component.
    """

    family: str
    locations: Floats
    scales: Floats

    @property
    def logged(self) -> bool:
        return self.family != "normal"

    def _standard(self, t: Floats) -> Floats:
        if self.family == "gamma":  # the log of x over the mean
            return np.clip(t - np.log(self.locations * self.scales), -1e100, 300)
        return np.clip((t - self.locations) / self.scales, -1e100, 1e100)

    def log_density(self, t: Floats) -> Floats:
        z = self._standard(t)
        if self.family == "gamma":
            a = self.locations
            stirling = np.log(a / (2 * np.pi)) / 2 - (1 - 1 / (30 * a * a)) / (12 * a)
            peak = np.where(a < 100, a * np.log(a) - a - special.gammaln(a), stirling)
            return np.asarray(peak - a * (np.expm1(z) - z))
        if self.family == "loglogistic":
            standard = special.log_expit(z) + special.log_expit(-z)
        elif self.family in ("weibull", "frechet"):
            z = np.minimum(z if self.family == "weibull" else -z, 300)
            standard = z - np.exp(z)
        else:
            standard = -(z * z + np.log(2 * np.pi)) / 2
        return np.asarray(standard - np.log(self.scales))

    def cdf(self, t: Floats) -> Floats:
        z = self._standard(t)
        match self.family:
            case "gamma":
                return np.asarray(special.gammainc(self.locations, self.locations * np.exp(z)))
            case "weibull":
                return -np.expm1(-np.exp(np.minimum(z, 300)))
            case "frechet":
                return np.exp(-np.exp(np.minimum(-z, 300)))
            case "loglogistic":
                return special.expit(z)
        return special.ndtr(z)

    def quantile(self, q: Floats) -> Floats:
        match self.family:
            case "gamma":
                x = special.gammaincinv(self.locations, q)
                return np.asarray(np.log(np.maximum(x, 1e-300)) + np.log(self.scales))
            case "weibull":
                z = np.log(-np.log1p(-q))
            case "frechet":
                z = -np.log(-np.log(q))
            case "loglogistic":
                z = special.logit(q)
            case _:
                z = special.ndtri(q)
        return np.asarray(self.locations + self.scales * z)

    def scores(self, t: Floats) -> tuple[Floats, Floats]:
        """Two functions that, with a constant, span the derivatives of a log density."""
        z = self._standard(t)
        if self.family == "gamma":
            return z * np.sqrt(self.locations), (np.expm1(z) - z) * self.locations
        if self.family in ("weibull", "frechet"):
            z = np.minimum(z if self.family == "weibull" else -z, 300)
            pull = np.expm1(z)
        else:
            pull = np.tanh(z / 2) if self.family == "loglogistic" else z
        return pull, z * pull
