"""The tables of `series`. Their rows carry a configuration's number until they are published."""

from functools import cached_property

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations, beside
from varimap.models.causes import steps
from varimap.models.causes.shares import shares_and_bounds, spells
from varimap.models.stats.groups import Floats
from varimap.tables.runs import Runs

ELSEWHERE = "(the rest of the run)"
_KEYS = ["configuration", "series", "phase"]
_FEWEST_RUNS = 8


class Steps:
    def __init__(self, runs: Runs, times: pd.DataFrame) -> None:
        self.schema, configurations = runs.schema, Configurations(runs)
        self.points = configurations.points
        self.runs = runs.frame[["run", "seconds"]].assign(configuration=configurations.of_run)
        self.times = self.runs[["run", "configuration"]].merge(times, on="run")

    def with_factors(self, table: pd.DataFrame) -> pd.DataFrame:
        return beside(self.points.iloc[table["configuration"]], table.drop(columns="configuration"))

    @cached_property
    def _by_run(self) -> dict[object, list[Floats]]:
        return {
            key: [own.to_numpy() for _, own in rows.groupby("run", sort=False)["time"]]
            for key, rows in self.times.groupby(_KEYS, observed=True)
        }

    def of(self, *key: object) -> list[Floats]:
        """The runs that are long enough to show a pattern."""
        return [run for run in self._by_run[key] if len(run) >= steps.FEWEST_STEPS]

    def patterns(self) -> pd.DataFrame:
        rows = []
        for key in self._by_run:
            assert isinstance(key, tuple)
            if runs := self.of(*key):
                rows.append(dict(zip(_KEYS, key, strict=True)) | _patterns(runs))
        return pd.DataFrame(rows)

    def phases(self, rng: np.random.Generator) -> pd.DataFrame:
        tables = []
        for number, rows in self.times.groupby("configuration"):
            totals = rows.pivot_table("time", "run", _KEYS[1:], "sum", 0, observed=True, sort=False)
            own = self.runs[self.runs["configuration"] == number].set_index("run")
            seconds = own["seconds"].reindex(totals.index)
            if len(totals) < _FEWEST_RUNS or seconds.nunique() < 2:
                continue
            # Phases that overlap, or that several ranks print, add up to more than the run.
            if (rest := seconds - totals.sum(axis=1)).mean() >= 0:
                totals["", ELSEWHERE] = rest
            away = (seconds - seconds.mean()).to_numpy()
            credits = (totals - totals.mean()).to_numpy() * away[:, None]
            share, lower, upper = shares_and_bounds(credits, away**2, spells(away), rng).clip(0, 1)
            table = totals.mean().rename("mean").reset_index()
            table = table.assign(share=share, lower=lower, upper=upper, configuration=number)
            tables.append(table.sort_values("share", ascending=False, kind="stable"))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _patterns(runs: list[Floats]) -> dict[str, float]:
    warm_up = steps.warm_up(runs)
    later = [run[warm_up:] for run in runs]
    usual, stalls = float(np.median(np.concatenate(later))), steps.stalls(later)
    drift = dict(zip(("drift", "drift_lower", "drift_upper"), steps.drift(later), strict=True))
    return {
        "runs": len(runs),
        "steps": int(np.median([len(run) for run in runs])),
        "median": usual,
        "warm_up_steps": warm_up,
        "warm_up_cost": float(np.median([run[:warm_up].sum() for run in runs])) - warm_up * usual,
        **drift,
        "stall_period": stalls.period if stalls else np.nan,
        "stall_cost": stalls.extra if stalls else np.nan,
    }
