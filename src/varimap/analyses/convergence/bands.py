"""The bands within which estimates fall after n runs: measured, and predicted by maps."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from varimap.analyses.configurations import beside
from varimap.analyses.folder import Folder
from varimap.analyses.variability_map.model import Kind, MapModel, has_place
from varimap.figures.views import spread_out
from varimap.models.maps.splits import FOLDS, folds
from varimap.models.stats import convergence
from varimap.models.stats.design_effect import design_effect
from varimap.models.stats.groups import Floats, Groups, Ints, ratio
from varimap.models.stats.tails import Tails

STATISTICS = ("mean", "std")
LEAST_RUNS = 8
_FEW_RUNS = 30
_MOST_RUNS = 2000
_ENOUGH_HELD_OUT = 300
_MOST_LINES = 150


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
        """For so many times the variance. An end that was above zero does not go below it."""
        centres = self.estimates[..., None, None]
        ends = self.ends + (np.sqrt(effects)[..., None, None] - 1) * (self.ends - centres)
        return Bands(self.sizes, self.estimates, np.where(self.ends >= 0, ends.clip(0), ends))

    def save(self, folder: Folder, name: str) -> None:
        folder.keep_facts(name, {"sizes": self.sizes, "estimates": self.estimates})
        folder.keep(name, pd.DataFrame({"end": self.ends.ravel()}))

    @classmethod
    def load(cls, folder: Folder, name: str) -> Self:
        sizes, estimates = (np.array(folder.facts(name)[key]) for key in ("sizes", "estimates"))
        ends = folder.read(name)["end"].to_numpy().reshape(*estimates.shape, 2, len(sizes))
        return cls(sizes, estimates, ends)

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


def mappable(measured: Bands, folder: Folder) -> Ints:
    """The configurations that vary and have a value for every numeric factor."""
    placed = has_place(folder.read("points"), folder.layout.factors)
    return np.flatnonzero(placed & (measured.half_widths > 0).all(axis=1))


def map_of(folder: Folder, rows: Ints, values: Floats, kind: Kind) -> MapModel:
    points = folder.read("points").iloc[rows].reset_index(drop=True)
    return MapModel(points, folder.layout.factors, values, kind, folder.facts("seed"))


def held_out(everything: Bands, folder: Folder, kind: Kind) -> tuple[Ints, Bands] | None:
    """Some configurations, and their bands as predicted from nine tenths of the others.

    Maps give each estimate and its band's relative width at the last size. The band's course over
    n, in such widths from the estimate, is the median among the configurations trained on.
    """
    rows = mappable(everything, folder)
    measured = everything.of(rows)
    goals = np.hstack([measured.estimates, measured.half_widths]).T
    maps = [map_of(folder, rows, goal, kind) for goal in goals]
    model = maps[0]
    if not model.numeric or len(rows) < max(len(model.numeric) + 3, 5):
        return None
    last = measured.widths[..., -1] / 2
    courses = (measured.ends - measured.estimates[..., None, None]) / last[..., None, None]
    random = np.random.default_rng([model.seed, 1])
    estimates = np.full(measured.estimates.shape, np.nan)
    ends = np.full(measured.ends.shape, np.nan)
    for pool in [model.pools[i] for i in random.permutation(len(model.pools))[:4]]:
        wanted = ceil(FOLDS * _ENOUGH_HELD_OUT / len(rows)) if len(pool.rows) >= 3 else 0
        for fold in folds(model.groups[pool.rows], random)[:wanted]:
            train, test = np.delete(pool.rows, fold), pool.rows[fold]
            guesses = np.array([each.fitted(kind, train).predict(model.X[test]) for each in maps])
            estimates[test], relative = np.hsplit(guesses.T, 2)
            half = np.abs(estimates[test]) * relative.clip(0)
            course = np.median(courses[train], axis=0)
            ends[test] = estimates[test][..., None, None] + half[..., None, None] * course
    ends[:, 1] = ends[:, 1].clip(0)
    done = np.flatnonzero(np.isfinite(estimates[:, 0]))
    return (rows[done], Bands(measured.sizes, estimates, ends).of(done)) if len(done) else None


def keep_running(folder: Folder, running: list[Floats]) -> None:
    """The running estimates of some configurations, as shares of their last value."""
    parts = []
    for row in spread_out(range(len(running)), _MOST_LINES):
        count = running[row].shape[1]
        runs = np.unique(np.geomspace(1, count, 300).round().astype(np.intp))
        shares = 1 + ratio(running[row] - running[row][:, -1:], np.abs(running[row][:, -1:]))
        columns = dict(zip(STATISTICS, shares[:, runs - 1], strict=True))
        parts.append(pd.DataFrame({"row": row, "runs": runs, **columns}))
    folder.keep("running", pd.concat(parts))


def design_effects(groups: Groups) -> Floats:
    """Configurations x statistics. Resampling alone takes the runs to be independent."""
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
            f"The blocks differ, or the level wanders: the mean of {metric} is {effect**0.5:.1f} "
            "times as uncertain as its runs alone suggest. The bands and counts allow for that if "
            "new runs go into new blocks of the same size."
        )
    return found
