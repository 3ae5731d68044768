"""Each run's departure from its configuration's mean, split among the causes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.causes.kinds import UNEXPLAINED, signal_name
from varimap.analyses.configurations import group_numbers
from varimap.models.causes import accounting
from varimap.models.causes.shares import credits_of_predictions, predicted_from_parts
from varimap.models.stats.groups import Floats, Ints
from varimap.study.vitals import VITALS
from varimap.tables.runs import Runs, TableSchema

FEWEST_RUNS = 8
# With this much of its variance following the wall time, another metric is that time in effect.
_AS_GOOD_AS_THE_TIME = 0.9


@dataclass
class Explanation:
    """All its arrays and frames have a row for each run, in the order of time."""

    schema: TableSchema
    metric: str
    runs: pd.DataFrame
    seen: pd.DataFrame
    """The vitals and the signals."""
    configuration: Ints
    outcome: Floats
    """Centred in each configuration, and greater for a slower run. As a share of the mean if the
    metric is the wall time, and otherwise in logarithms where it can be."""
    in_logs: bool = False
    parts: dict[str, Floats] = field(default_factory=dict)
    """What each cause adds to `outcome`."""
    credits: dict[str, Floats] = field(default_factory=dict)
    """See `models.causes.shares`. What they leave of `outcome` squared is unexplained."""
    evidence: dict[str, str] = field(default_factory=dict)
    launch: Floats | None = None
    """The launcher's credit, which is within that of `waiting`."""
    stretch: Ints | None = None
    """What is resampled as a whole, where only predictions explain."""
    groups: dict[str, list[str]] = field(default_factory=dict)
    """For a signal, all those that it moves together with."""
    driven: list[str] = field(default_factory=list)
    """The signals that the run itself may drive."""
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def rows(self) -> list[Ints]:
        """Of each configuration."""
        order = np.argsort(self.configuration, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.configuration))[:-1])

    @cached_property
    def points(self) -> pd.DataFrame:
        first = [rows[0] for rows in self.rows]
        return self.runs[list(self.schema.factors)].iloc[first].reset_index(drop=True)

    @cached_property
    def values(self) -> Floats:
        return self.runs[self.metric].to_numpy(dtype=float)

    @property
    def has_a_slow_side(self) -> bool:
        about = self.schema.metrics[self.metric]
        return bool(about.better or about.unit == "s")

    def centred(self, values: Floats) -> Floats:
        means = np.bincount(self.configuration, values) / np.bincount(self.configuration)
        return np.asarray(values - means[self.configuration])


def seen_in(runs: Runs, vitals: pd.DataFrame | None) -> pd.DataFrame:
    seen = runs.frame[["run"]]
    seen = seen if vitals is None else seen.merge(vitals, how="left", on="run")
    signals = runs.frame[runs.schema.signals].rename(columns=signal_name)
    return pd.concat([seen.set_axis(runs.frame.index), signals], axis=1)


def explanation_of(runs: Runs, metric: str, vitals: pd.DataFrame | None) -> Explanation:
    """As far as the vitals account for it."""
    frame, schema = runs.frame.sort_values("started", kind="stable"), runs.schema
    frame = frame[np.isfinite(frame[metric].astype(float))]
    seen, warnings = seen_in(Runs(frame, schema), vitals), []
    has_vitals = seen["user"].notna() if "user" in seen else pd.Series(False, seen.index)
    if has_vitals.any() and (lacking := int((~has_vitals).sum())):
        warnings.append(f"{lacking:,} of {len(frame):,} runs have no vitals, and are left out.")
        frame = frame[has_vitals]
    groups = frame[metric].groupby(group_numbers(frame, list(schema.factors)))
    usable = (groups.transform("size") >= FEWEST_RUNS) & (groups.transform("nunique") > 1)
    if not usable.any():
        raise NotEnoughData(
            f"To say why runs vary takes {FEWEST_RUNS} runs of one configuration, not all alike."
        )
    if not usable.all():
        left_out = groups.ngroup()[~usable].nunique()
        warnings.append(
            f"{left_out:,} of {len(groups):,} configurations are left out, as they have fewer than "
            f"{FEWEST_RUNS} runs or do not vary."
        )
    frame, seen = (each.loc[frame.index[usable]].reset_index(drop=True) for each in (frame, seen))
    configuration = group_numbers(frame, list(schema.factors))
    found = Explanation(schema, metric, frame, seen, configuration, np.zeros(0), warnings=warnings)
    values, about = found.values, schema.metrics[metric]
    if has_vitals.any() and about.unit == "s" and values.min() > 0:
        values = values / (values - found.centred(values))
    elif values.min() > 0:
        values, found.in_logs = np.log(values), True
    found.outcome = found.centred(-values if about.better == "higher" else values)
    if has_vitals.any():
        _account(found)
    return found


def _account(found: Explanation) -> None:
    numbers = {n: found.seen[n].to_numpy(dtype=float) for n in VITALS if n in found.seen}
    all_seconds, size = found.runs["seconds"].to_numpy(dtype=float), len(found.outcome)
    parts, credits = dict[str, Floats](), dict[str, Floats]()
    for rows in found.rows:
        seconds, outcome = all_seconds[rows], found.outcome[rows]
        vitals = {name: values[rows] for name, values in numbers.items()}
        # A run can be too short for some vitals.
        known = {n: v for n, v in vitals.items() if np.isfinite(v).mean() >= 0.5}
        known = {n: v if np.isfinite(v).all() else _filled(v) for n, v in known.items()}
        named = accounting.account(seconds, known)
        own = np.column_stack([part - part.mean() for part in named.values()])
        if found.metric == "seconds":
            own /= seconds.mean()
            credited = own * outcome[:, None]
        else:
            sign = 1 if found.has_a_slow_side or own.sum(axis=1) @ outcome > 0 else -1
            own = predicted_from_parts(sign * own, outcome)
            credited = credits_of_predictions(own, outcome)
        for cause, part, credit in zip(named, own.T, credited.T, strict=True):
            parts.setdefault(cause, np.zeros(size))[rows] = part
            credits.setdefault(cause, np.zeros(size))[rows] = credit
    if accounting.LAUNCH in parts:
        found.launch = credits[accounting.LAUNCH]
        for each in (parts, credits):
            each["waiting"] += each.pop(accounting.LAUNCH)
    follows = sum(each.sum() for each in credits.values()) / (found.outcome @ found.outcome)
    for cause in [name for name in parts if name != UNEXPLAINED]:
        found.parts[cause], found.credits[cause] = parts[cause], credits[cause]
        found.evidence[cause] = "accounted" if follows > _AS_GOOD_AS_THE_TIME else "associated"


def _filled(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nanmedian(values))
