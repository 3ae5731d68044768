"""What was different about the machine and its programs after a change."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from varimap.analyses.watch.campaigns import MANY_MOMENTS, History
from varimap.analyses.wording import listed
from varimap.tables.runs import EARLIER_TRIES, FIXED_COLUMNS, LOST_SECONDS, TableSchema

_EACH_SIDE = MANY_MOMENTS // 2
_ALWAYS_NEW = ("id", "job", "started", "system", "campaign", "commit")
_SEPARATORS = {"nodes": " ", "programs": ", ", "modules": ", "}

Facts = set[tuple[str, str]]


class Differences:
    """From the jobs' provenance, the runs' hosts, and any columns that are not modelled."""

    def __init__(
        self, history: History, schema: TableSchema, jobs: Sequence[dict[str, str]]
    ) -> None:
        self.history = history
        self.jobs = {job["id"]: job for job in jobs if "id" in job}
        modelled = {*schema.factors, *schema.metrics, *FIXED_COLUMNS}
        modelled |= {*EARLIER_TRIES.values(), LOST_SECONDS, "commit"}
        columns = ["host", *(name for name in history.frame if name not in modelled)]
        self._values = {name: history.frame[name].array for name in columns}
        self._runs = history.frame["run"].to_numpy()

    def at(self, point: int) -> Iterator[str]:
        """Facts that hold at every point on one side of `point`, and at none on the other."""
        before = [self._facts(point - n) for n in range(1, _EACH_SIDE + 1)]
        after = [self._facts(point + n) for n in range(_EACH_SIDE)]
        ever_before, ever_after = set().union(*before), set().union(*after)
        turned = (set.intersection(*before) - ever_after) | (set.intersection(*after) - ever_before)
        for name in sorted({name for name, _ in turned}):
            old, new = (
                listed(sorted(value for key, value in only if key == name), 3)
                for only in (ever_before - ever_after, ever_after - ever_before)
            )
            change = f"{old} to {new}" if old and new else f"gained {new}" if new else f"lost {old}"
            yield f"{name}: {change}"

    def _facts(self, point: int) -> Facts:
        rows = np.flatnonzero(self.history.point_of_run == point)
        facts = {
            (name, str(value))
            for name, column in self._values.items()
            for value in column[rows].unique()
            if pd.notna(value)
        }
        lengths = {len(job) for job in self.jobs}
        for job in {
            run[:length] for run in self._runs[rows] for length in lengths
        } & self.jobs.keys():
            for name, text in self.jobs[job].items():
                if name not in _ALWAYS_NEW:
                    parts = text.split(_SEPARATORS[name]) if name in _SEPARATORS else [str(text)]
                    facts |= {(name, " ".join(part.split())) for part in parts}
        return facts
