"""The bands within which estimates fall after n runs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from varimap.analyses.configurations import beside
from varimap.analyses.wording import spoken
from varimap.models.stats import convergence
from varimap.models.stats.design_effect import design_effect
from varimap.models.stats.groups import Floats, Groups, Ints, ratio
from varimap.models.stats.tails import Tails

STATISTICS = ("mean", "std")
LEAST_RUNS = 8
_FEW_RUNS = 30
_MOST_RUNS = 2000


@dataclass(frozen=True)
class Bands:
    sizes: Ints
    estimates: Floats
    """Configurations x statistics, from all the runs."""
    ends: Floats
    """Configurations x statistics x (lower, upper) x sizes."""

    @classmethod
    def measure(cls, samples: list[Floats], seed: int) -> Self:
        most = min(int(np.median(list(map(len, samples)))), _MOST_RUNS)
        sizes, random = convergence.sample_sizes(most), np.random.default_rng(seed)
        draws = int(np.clip(5e7 / (len(samples) * most), 500, 4000))
        estimates = np.array([convergence.running(np.sort(x))[:, -1] for x in samples])
        ends = np.array([convergence.bands(x, sizes, draws, random) for x in samples])
        return cls(sizes, estimates, ends)

    def widened(self, effects: Floats) -> "Bands":
        """The bands if the variance is `effects` times as large. A positive end stops at zero."""
        centres = self.estimates[..., None, None]
        ends = self.ends + (np.sqrt(effects)[..., None, None] - 1) * (self.ends - centres)
        return Bands(self.sizes, self.estimates, np.where(self.ends >= 0, ends.clip(0), ends))

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        """The inverse of `table`."""
        sizes = table["runs"].unique()
        estimates, lower, upper = (
            table[column].to_numpy().reshape(-1, len(STATISTICS), len(sizes))
            for column in ("estimate", "lower", "upper")
        )
        return cls(np.asarray(sizes), estimates[..., 0], np.stack([lower, upper], axis=2))

    def of(self, rows: Ints) -> "Bands":
        return Bands(self.sizes, self.estimates[rows], self.ends[rows])

    @property
    def widths(self) -> Floats:
        return self.ends[:, :, 1] - self.ends[:, :, 0]

    @property
    def half_widths(self) -> Floats:
        """At the last size, as a share of the estimate."""
        return ratio(self.widths[..., -1] / 2, np.abs(self.estimates))

    def runs_to_converge(self, statistic: int, mark: float) -> Floats:
        return convergence.runs_to_converge(self.sizes, self.widths[:, statistic], mark)

    def runs_for_precision(self, statistic: int, precision: float) -> Floats:
        return convergence.runs_for_precision(self.half_widths[:, statistic], self.sizes, precision)

    def errors(self, measured: "Bands") -> Floats:
        """The relative error of the two ends, configurations x statistics x sizes."""
        return np.asarray(ratio(np.abs(self.ends - measured.ends), np.abs(measured.ends)).mean(2))

    def table(self, points: pd.DataFrame) -> pd.DataFrame:
        row, statistic, size = np.indices(self.widths.shape).reshape(3, -1)
        columns = {
            "statistic": np.array(STATISTICS)[statistic],
            "runs": self.sizes[size],
            "estimate": self.estimates[row, statistic],
            "lower": self.ends[:, :, 0].ravel(),
            "upper": self.ends[:, :, 1].ravel(),
        }
        return beside(points.iloc[row], pd.DataFrame(columns))


def design_effects(groups: Groups) -> Floats:
    """How many times larger the variance is because runs are not independent.

    Resampling assumes that they are. The array is configurations x statistics.
    """
    return np.column_stack([design_effect(groups), design_effect(groups, groups.residuals**2)])


def rare_run_effects(groups: Groups, better: str | None) -> Floats:
    """As `design_effects`, for the rare slow runs that only other configurations have shown.

    The variance of a mean goes with the second moment m2, and that of a standard deviation,
    relative to its square, with m4 / m2^2 - 1.
    """
    own = np.array([ratio(groups.total(groups.residuals**n), groups.count) for n in (2, 4)])
    rare = Tails(groups).rare_runs(-1 if better == "higher" else 1, (1 - convergence.LEVEL) / 2)
    size = np.nan_to_num(ratio(rare.variance, rare.mean))
    whole = own + rare.unseen * rare.variance * size ** np.array([[0], [2]])
    before, after = (ratio(fourth, second**2) - 1 for second, fourth in (own, whole))
    return np.fmax(np.column_stack([ratio(whole[0], own[0]), ratio(after, before)]), 1)


def cautions(counts: Ints, effects: Floats, metric: str) -> list[str]:
    found = []
    if (runs := np.median(counts)) < _FEW_RUNS:
        found.append(
            f"With {runs:.0f} runs a configuration, rare results may not have shown yet, so "
            f"{metric} probably needs more runs than stated, above all for its standard deviation."
        )
    if (effect := effects.mean()) > 1.5:
        found.append(
            f"The blocks differ, or the level wanders: the mean of {spoken(metric)} is "
            f"{effect**0.5:.1f} "
            "times as uncertain as its runs alone suggest. The bands and counts allow for that if "
            "new runs go into new blocks of the same size."
        )
    return found


def median_position(values: Floats) -> int:
    """The position of the median of the values that are known."""
    return int(np.argsort(values, kind="stable")[np.isfinite(values).sum() // 2])
