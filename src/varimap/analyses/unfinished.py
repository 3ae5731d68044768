"""What a model of a metric does about the tries that failed or timed out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations, Tally
from varimap.analyses.model import State
from varimap.analyses.wording import bad_runs
from varimap.figures.labels import setting_text
from varimap.models.maps.scales import LogCube
from varimap.models.stats.groups import Floats, ratio
from varimap.models.stats.long_run import charged
from varimap.tables.points import level_texts, point_numbers
from varimap.tables.runs import Runs, TableSchema

RISK = "failure_risk"
_NEIGHBOURS = 8
_STATE = ("tried-points", "tried-counts")


def with_bad_runs_charged(tries: Runs, metric: str) -> Runs:
    """The good runs, and each bad one as if it had finished with its `charged` value.

    A bad run is left out if the metric has no direction, or its configuration no finished run.
    """
    frame, better = tries.frame, tries.schema.metrics[metric].better
    kept = (frame["status"] == "ok").to_numpy(dtype=bool)
    if better and not kept.all():
        configurations = Configurations(tries)
        kept = kept | (configurations.runs(metric) > 0)[configurations.of_run]
        values = charged(configurations.tries(metric), better)
        frame = frame.assign(**{metric: values}).assign(status="ok")
    return Runs(frame[kept].reset_index(drop=True), tries.schema)


def seconds_a_finished_run(configurations: Configurations) -> Floats:
    """The machine time that one result costs, counting the time lost on bad tries."""
    tries, tally = configurations.tries("seconds"), configurations.tally
    return tries.groups(tries.values).mean * ratio(tally.tried, tally.tried - tally.bad)


@dataclass(frozen=True)
class BadRuns:
    """Where tries failed or timed out. If none did, it is false, and adds nothing to anything."""

    schema: TableSchema
    points: pd.DataFrame
    """The configurations that were tried."""
    counts: pd.DataFrame
    """Each one's `Tally`, and its risk of a bad run."""

    @classmethod
    def of(cls, tries: Runs) -> Self:
        if (tries.frame["status"] == "ok").all():
            return cls(tries.schema, pd.DataFrame(), pd.DataFrame())
        configurations = Configurations(tries)
        counts = pd.DataFrame({**configurations.tally._asdict(), RISK: configurations.risks})
        return cls(tries.schema, configurations.points, counts)

    @classmethod
    def restore(cls, state: State, schema: TableSchema) -> Self:
        points, counts = (state.get(name, pd.DataFrame()) for name in _STATE)
        return cls(schema, points, counts)

    def state(self) -> State:
        """To include in the state of a model that calls `with_risk`."""
        return dict(zip(_STATE, (self.points, self.counts), strict=True)) if self else {}

    def __bool__(self) -> bool:
        return not self.counts.empty

    def findings(self, charged_metric: str | None = None) -> list[str]:
        """What a result should say first. Name the metric if it used `with_bad_runs_charged`."""
        if not self:
            return []
        tally = Tally(*(self.counts[name].to_numpy() for name in Tally._fields))
        text = f"The job {bad_runs(*(int(each.sum()) for each in tally))}"
        if len(self.counts) > 1:
            worst = int(np.argmax(tally.bad / tally.tried))
            point = self.points.iloc[[worst]].to_dict("records")[0]
            own = bad_runs(*(int(each[worst]) for each in tally))
            text += f"; at {setting_text(point, self.schema.factors)}, it {own}"
        if charged_metric and self.schema.metrics[charged_metric].better:
            return [
                f"{text}. Each counts below as no better than its configuration's worst run, "
                "or its time limit."
            ]
        return [f"{text}. What follows describes only the runs that finished."]

    def with_risk(self, answers: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
        """Add the share of bad runs to expect: that of the nearest configuration that was tried.

        Of several that are equally near, the worst counts.
        """
        if not self:
            return answers
        from scipy.spatial import KDTree

        known, asked = np.split(self._coordinates(points), [len(self.points)])
        ranks = list(range(1, min(_NEIGHBOURS, len(known)) + 1))
        distances, rows = KDTree(known).query(asked, ranks)
        nearest = distances <= np.min(distances, axis=1, keepdims=True) + 1e-9
        risks = self.counts[RISK].to_numpy()[rows]
        return answers.assign(**{RISK: (risks * nearest).max(axis=1, initial=0)})

    def _coordinates(self, points: pd.DataFrame) -> Floats:
        """The tried configurations and then `points`, with every factor on a scale of 0 to 1."""
        tried = self.points
        columns = [np.zeros(len(tried) + len(points))]
        for name, factor in self.schema.factors.items():
            if name not in points or tried[name].nunique() < 2:
                continue
            if factor.categorical:
                texts = pd.Series([*level_texts(tried[name]), *level_texts(points[name])])
                columns += list(pd.get_dummies(texts).to_numpy(dtype=float).T)
            else:
                known = tried[name].to_numpy(dtype=float, na_value=np.nan)
                numbers = np.append(known, point_numbers(points[name], may_be_empty=True))[:, None]
                scale = LogCube(known[np.isfinite(known), None])
                columns.append(np.nan_to_num(scale(numbers)[:, 0], nan=-1))
        return np.column_stack(columns)
