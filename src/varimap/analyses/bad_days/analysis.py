"""The bad days and spells, patterns by weekday and hour, and before against after a date."""

import datetime
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, field_validator

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import group_numbers
from varimap.analyses.result import Result
from varimap.counting import counted
from varimap.errors import InputError
from varimap.study.fields import DAYS_OF_A_HISTORY, Tolerance
from varimap.tables.runs import Runs, TableSchema

if TYPE_CHECKING:
    from varimap.analyses.bad_days.diary import Diary

_FEWEST_DAYS = 14


def _iso_date(written: object) -> str:
    try:
        return datetime.date.fromisoformat(str(written).strip()).isoformat()
    except ValueError:
        raise InputError(f"expected a date such as 2024-03-01, not '{written}'") from None


def _run_side_by_side(frame: pd.DataFrame) -> bool:
    """Whether campaigns are rivals, such as two compilers, rather than stages of one history."""
    dated = frame.assign(day=frame["started"].dt.floor("D")).groupby(["system", "campaign"])["day"]
    spans = dated.agg(["min", "max", "nunique"]).query(f"nunique >= {_FEWEST_DAYS}")
    spans = spans.sort_values("min")
    return bool((spans["min"] < spans.groupby("system")["max"].shift()).any())


class BadDays(Analysis):
    """The days on which a system was slow, and the configurations that suffered together."""

    campaign: str = "all"
    """Every campaign is analysed, unless one is named."""
    metric: str | None = None
    """The metric to judge, which needs a direction. Left out: the experiment's first."""
    tolerance: Tolerance = 0.1
    """A configuration has not suffered on a day unless it was worse than usual by this share."""
    time_zone: str = "UTC"
    """The zone of days, weekdays and hours, such as `Europe/Berlin`."""
    before_after: Annotated[str, BeforeValidator(_iso_date)] | None = None
    """A date, such as that of an upgrade. The days before it are compared with those after it."""
    window: int = Field(default=28, ge=5, le=182)
    """How many days on each side of `before_after` are compared."""

    report_section = "wrong"
    quick_up_to = 100

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise InputError(f"'{name}' is not a time zone such as Europe/Berlin or UTC") from None
        return name

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        directed = any(about.better for about in list(schema.metrics.values())[:1])
        repeated = schema.measured or schema.runs >= _FEWEST_DAYS
        is_history = repeated and schema.days >= DAYS_OF_A_HISTORY
        return {"bad-days": {}} if directed and is_history else {}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        metric = schemas[self.experiment].metric(self.metric)
        if not schemas[self.experiment].metrics[metric].better:
            raise InputError(f"give '{metric}' a `better: higher` or `lower`", key="metric")

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.bad_days.presenting import present  # loads Matplotlib and SciPy

        result, tries = Result(), inputs.tries()
        diaries = self._diaries(tries, result)
        named = tries.frame["system"].nunique() > 1
        date = (self.before_after, self.window) if self.before_after else None
        present(result, diaries, self.tolerance, self.time_zone, date, named=named)
        return result

    def _diaries(self, tries: Runs, result: Result) -> list["Diary"]:
        """One for each system. Whatever is left out gets a warning."""
        from varimap.analyses.bad_days.diary import Diary

        frame, metric = tries.frame, tries.schema.metric(self.metric)
        if frame["started"].isna().all():
            raise NotEnoughData("The runs have no dates. `derived: {started: COLUMN}` gives them.")
        if undated := int(frame["started"].isna().sum()):
            result.warn(f"Left out, for having no date: {counted(undated, 'run')}.")
        dropped = {"system"} if _run_side_by_side(frame) else {"system", "campaign"}
        factors = {name: each for name, each in tries.schema.factors.items() if name not in dropped}
        frame = self._with_ratios(frame.dropna(subset="started"), tries, list(factors), result)
        local = frame["started"].dt.tz_convert(self.time_zone).dt.tz_localize(None)
        series = group_numbers(frame, ["system", *factors])
        days = local.dt.floor("D").groupby(series).transform("nunique").to_numpy()
        if not (enough := days >= _FEWEST_DAYS).any():
            raise NotEnoughData(
                f"Telling a bad day from a usual one takes {metric} on {_FEWEST_DAYS} days of one "
                f"configuration, and the most here is {days.max(initial=0)}."
            )
        if few := len(np.unique(series[~enough])):
            result.warn(
                f"Left out, for having runs on under {_FEWEST_DAYS} days: "
                f"{counted(few, 'configuration')}, with {counted(int((~enough).sum()), 'run')} "
                f"of which {(frame['status'][~enough] != 'ok').sum():,} did not finish."
            )
        schema = tries.schema.model_copy(update={"factors": factors})
        by_system = frame.assign(**{".local": local})[enough].groupby("system", dropna=False)
        return [Diary(Runs(rows, schema), metric) for _, rows in by_system]

    def _with_ratios(
        self, frame: pd.DataFrame, tries: Runs, factors: list[str], result: Result
    ) -> pd.DataFrame:
        """The bad tries, and the good ones whose metric has a logarithm."""
        metric = tries.schema.metric(self.metric)
        values = frame[metric].to_numpy(dtype=float, na_value=np.nan)
        good = (frame["status"] == "ok").to_numpy(dtype=bool)
        series = group_numbers(frame, ["system", *factors])
        stalled = good & (values == 0) & (tries.schema.metrics[metric].better == "higher")
        if stalled.any():
            result.warn(f"Counted as failed, for a {metric} of 0: {counted(stalled.sum(), 'run')}.")
        unfit = np.unique(series[good & ~stalled & (values <= 0)])
        if len(unfit) and len(unfit) == series.max() + 1:
            raise NotEnoughData(f"Days are compared by ratios, and {metric} is not always above 0.")
        if len(unfit):
            result.warn(
                f"Left out, as days are compared by ratios and its {metric} is not always above 0: "
                f"{counted(len(unfit), 'configuration')}."
            )
        kept: np.ndarray = (~good | np.isfinite(values)) & ~np.isin(series, unfit)
        return frame.assign(status=frame["status"].mask(stalled, "failed"))[kept]
