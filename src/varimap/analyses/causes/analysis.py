"""Why the runs of a configuration differ, and whether a remedy proves it."""

from collections.abc import Mapping
from typing import Any

from varimap.analyses.base import Analysis, Inputs
from varimap.analyses.causes.kinds import KINDS, UNEXPLAINED, signal_name
from varimap.analyses.result import Result
from varimap.errors import InputError, unknown
from varimap.study.remedy import SWITCH, Remedy
from varimap.tables.runs import TableSchema

_FEWEST_BY_DEFAULT = 10


class Causes(Analysis):
    """The shares of the variance within each configuration that go to each cause."""

    metric: str | None = None
    """The metric to explain. Left out: the experiment's first."""
    remedy: Remedy | None = None
    """Your own remedy for the leading cause, for the study that this analysis writes."""
    confirm: str | None = None
    """In that study: the cause that the factor `remedied` tests."""

    report_section = "why"
    quick_up_to = 200

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        # A simulation's own running says nothing of what it simulates.
        recorded = schema.signals or (schema.vitals and not schema.synthetic)
        if not recorded or schema.runs < _FEWEST_BY_DEFAULT:
            return {}
        is_a_size = schema.metrics[schema.metric(None)].unit == "B" and "seconds" in schema.metrics
        return {"causes": {"metric": "seconds"} if is_a_size else {}}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schema = schemas[self.experiment]
        schema.metric(self.metric)
        if self.confirm is None:
            return
        known = [*KINDS.keys() - {UNEXPLAINED}, *map(signal_name, schema.signals)]
        if self.confirm not in known:
            raise InputError(unknown("cause", self.confirm, sorted(known)), key="confirm")
        if SWITCH not in schema.factors:
            raise InputError(f"it needs the factor `{SWITCH}: [false, true]`", key="confirm")

    def is_quick(self, schemas: Mapping[str, TableSchema]) -> bool:
        return super().is_quick(schemas) and not schemas[self.experiment].signals

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.causes.studying import of_a_study, of_a_trial  # loads SciPy

        return (
            of_a_trial(self.confirm, self.metric, inputs)
            if self.confirm
            else of_a_study(self.metric, self.remedy, inputs)
        )
