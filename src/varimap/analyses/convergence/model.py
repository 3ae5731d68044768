"""Bands at configurations that were not measured, predicted by variability maps."""

from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from varimap.analyses.convergence.bands import Bands
from varimap.analyses.model import Model, State
from varimap.analyses.variability_map.model import Kind, MapModel, has_place
from varimap.errors import InputError
from varimap.models.maps.splits import FOLDS, folds
from varimap.models.stats.convergence import runs_for_precision
from varimap.models.stats.groups import Floats, Ints
from varimap.tables.runs import Factor

_ENOUGH_HELD_OUT = 300


class HeldOut(NamedTuple):
    """Some configurations, and their bands as predicted without their own runs."""

    rows: Ints
    bands: Bands


@dataclass(frozen=True)
class ConvergenceModel(Model):
    """Each configuration's measured bands, and the maps between configurations."""

    points: pd.DataFrame
    factors: dict[str, Factor]
    measured: Bands
    seconds: Floats
    """What one finished run of each configuration costs."""
    kind: Kind
    precision: float
    seed: int
    held_out: HeldOut | None = None
    """None if the configurations are too few to check a map, which then predicts nothing."""

    def state(self) -> State:
        bands = self.measured.table(self.points)
        state = {"points": self.points, "bands": bands, "seconds": self.seconds, "seed": self.seed}
        if self.held_out:
            rows, predicted = self.held_out
            state |= {"held_out": rows, "predicted_bands": predicted.table(self.points.iloc[rows])}
        return state

    @classmethod
    def restore(
        cls, state: State, factors: dict[str, Factor], kind: Kind, precision: float
    ) -> Self:
        held_out = None
        if "held_out" in state:
            held_out = HeldOut(
                np.array(state["held_out"]), Bands.from_table(state["predicted_bands"])
            )
        measured, seconds = Bands.from_table(state["bands"]), np.array(state["seconds"])
        return cls(
            state["points"], factors, measured, seconds, kind, precision, state["seed"], held_out
        )

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        """The runs that reach `precision`: for the mean, then for the standard deviation."""
        if not self.held_out:
            raise InputError("there were too few configurations for a model; the report says so")
        rows = self.mappable()
        columns: dict[str, Any] = {}
        for prefix, half_widths in zip(
            ("", "std_"), self.measured.half_widths[rows].T, strict=True
        ):
            answers = self.map_of(rows, half_widths, self.kind).predict(points)
            for name in ("prediction", "lower", "upper"):
                widths = answers[name].to_numpy().clip(0)
                runs = runs_for_precision(widths, self.measured.sizes, self.precision)
                columns[prefix + name] = runs
        table = pd.DataFrame(columns, index=points.index).clip(upper=2**53).astype("int64")
        if np.isfinite(seconds := self.seconds[rows]).all():
            times = self.map_of(rows, seconds, "auto")
            table["seconds_per_run"] = times.predict(points)["prediction"]
        return table.assign(extrapolated=answers["extrapolated"])

    def errors(self, statistic: int) -> Floats:
        """The relative error of the predicted band's ends, held-out configurations x sizes."""
        assert self.held_out
        return self.held_out.bands.errors(self.measured.of(self.held_out.rows))[:, statistic]

    def mappable(self) -> Ints:
        """The configurations whose runs vary and that have a value for every numeric factor."""
        placed = has_place(self.points, self.factors)
        return np.flatnonzero(placed & (self.measured.half_widths > 0).all(axis=1))

    def map_of(self, rows: Ints, values: Floats, kind: Kind) -> MapModel:
        points = self.points.iloc[rows].reset_index(drop=True)
        return MapModel(points, self.factors, values, kind, self.seed)


def cross_validate(everything: ConvergenceModel) -> HeldOut | None:
    """Predict some configurations' bands from nine tenths of the others.

    Maps give each estimate, and its band's relative width at the largest number of runs. How the
    band narrows up to there is the median shape among the configurations trained on.
    """
    rows, kind = everything.mappable(), everything.kind
    measured = everything.measured.of(rows)
    goals = np.hstack([measured.estimates, measured.half_widths]).T
    maps = [everything.map_of(rows, goal, kind) for goal in goals]
    model = maps[0]
    if not model.numeric or len(rows) < max(len(model.numeric) + 3, 5):
        return None
    last = measured.widths[..., -1] / 2
    shapes = (measured.ends - measured.estimates[..., None, None]) / last[..., None, None]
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
            shape = np.median(shapes[train], axis=0)
            ends[test] = estimates[test][..., None, None] + half[..., None, None] * shape
    ends[:, 1] = ends[:, 1].clip(0)
    done = np.flatnonzero(np.isfinite(estimates[:, 0]))
    return (
        HeldOut(rows[done], Bands(measured.sizes, estimates, ends).of(done)) if len(done) else None
    )
