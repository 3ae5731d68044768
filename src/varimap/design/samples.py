"""A metric's values, as the rules that steer a study see them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from varimap.models.stats.groups import Floats, Groups, Ints
from varimap.models.stats.long_run import Tries, charged
from varimap.study.statistic import quantile_level

SLOT = [".configuration", "block", "replicate"]


class Samples:
    """The good values in `rows`: one for each slot of each series.

    A series is a configuration with one combination of the `keys` that its runs report, such as a
    message size. Rows that share a slot and a series (iterations, nodes) are averaged, as they are
    not independent. The order of `rows` makes no difference.

    Given the metric's direction, a slot with only bad runs counts too, at its `charged` value.
    """

    def __init__(
        self, rows: pd.DataFrame, metric: str, keys: Sequence[str] = (), better: str | None = None
    ) -> None:
        names = [SLOT[0], *(key for key in keys if key in rows)]
        values = rows[metric].astype(float) if metric in rows else np.nan
        seconds = rows["seconds"].astype(float) if "seconds" in rows else np.nan
        rows = rows[[*names, *SLOT[1:], "status"]].assign(**{".value": values, ".seconds": seconds})
        good = rows[(rows["status"] == "ok") & np.isfinite(rows[".value"])]
        by_slot = good.groupby([*names, *SLOT[1:]], dropna=False, observed=True)
        slots = by_slot[[".value", ".seconds"]].mean().reset_index().assign(**{".bad": False})
        if better and (rows["status"] != "ok").any():
            slots = _with_bad_slots(slots, rows[rows["status"] != "ok"], names)
        series = slots.groupby(names, dropna=False, observed=True).ngroup().to_numpy()
        self.series = slots[names].iloc[np.unique(series, return_index=True)[1]]
        """A row for each group: its `.configuration` and its keys."""
        self.owner = pd.Index(self.series[SLOT[0]])
        value, bad, took, block = (
            slots[name].to_numpy() for name in (".value", ".bad", ".seconds", "block")
        )
        self.tries = Tries(value, bad, took, series, len(self.series), block)
        self.groups = self.tries.groups(charged(self.tries, better) if better else value)

    def largest(self, of_series: Floats, ids: "pd.Index[str]") -> Floats:
        """For each configuration, the largest among its series; NaN if it has none."""
        return np.asarray(
            pd.Series(of_series, self.owner).groupby(level=0).max().reindex(ids), float
        )


def _with_bad_slots(slots: pd.DataFrame, bad: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """A run that gave nothing counts in each series of its configuration."""
    bad = bad.groupby(SLOT, observed=True)[".seconds"].max().reset_index()
    bad = bad[~pd.MultiIndex.from_frame(bad[SLOT]).isin(pd.MultiIndex.from_frame(slots[SLOT]))]
    bad = bad.merge(slots[names].drop_duplicates()).assign(**{".bad": True})
    return pd.concat([slots, bad]).sort_values([*names, *SLOT[1:]], ignore_index=True)


def statistic_of(groups: Groups, statistic: str) -> Floats:
    """A `Statistic` of each group; NaN where its runs are too few."""
    if (level := quantile_level(statistic)) is not None:
        return groups.quantile(level)
    if statistic == "iqr":
        return np.where(groups.count > 1, groups.quantile(0.75) - groups.quantile(0.25), np.nan)
    return {"mean": groups.mean, "std": groups.std, "cv": groups.cv}[statistic]


def slot_counts(rows: pd.DataFrame, ids: "pd.Index[str]") -> Ints:
    """How many slots each configuration has filled, with good runs or bad."""
    counts = rows.drop_duplicates(SLOT)[SLOT[0]].value_counts()
    return np.asarray(counts.reindex(ids, fill_value=0), dtype=np.intp)
