"""A metric's values, as the rules that steer a study see them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from varimap.models.stats.groups import Floats, Groups, Ints
from varimap.study.statistic import quantile_level

SLOT = [".configuration", "block", "replicate"]


class Samples:
    """The good values in `rows`: one for each slot of each series.

    A series is a configuration with one combination of the `keys` that its runs report, such as a
    message size. Rows that share a slot and a series (iterations, nodes) are averaged, as they are
    not independent. The order of `rows` makes no difference.
    """

    def __init__(self, rows: pd.DataFrame, metric: str, keys: Sequence[str] = ()) -> None:
        names = [SLOT[0], *(key for key in keys if key in rows)]
        values = rows[metric].astype(float) if metric in rows else np.nan
        rows = rows[[*names, *SLOT[1:], "status"]].assign(**{".value": values})
        good = rows[(rows["status"] == "ok") & np.isfinite(rows[".value"])]
        by_slot = good.groupby([*names, *SLOT[1:]], dropna=False, observed=True)
        slots = by_slot[".value"].mean().reset_index()
        series = slots.groupby(names, dropna=False, observed=True).ngroup().to_numpy()
        self.series = slots[names].iloc[np.unique(series, return_index=True)[1]]
        """A row for each group: its `.configuration` and its keys."""
        self.owner = pd.Index(self.series[SLOT[0]])
        self.groups = Groups(slots[".value"], series, len(self.series), slots["block"])

    def largest(self, of_series: Floats, ids: "pd.Index[str]") -> Floats:
        """For each configuration, the largest among its series; NaN if it has none."""
        return np.asarray(
            pd.Series(of_series, self.owner).groupby(level=0).max().reindex(ids), float
        )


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
