"""Requirements outside their analysis: they steer the runs, and `varimap check` tests them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.alarms import Case
from varimap.analyses.requirements import wording
from varimap.analyses.requirements.analysis import Requirements
from varimap.analyses.requirements.judging import FAIL, PASS, UNDECIDED
from varimap.analyses.requirements.requirement import FAILED_SHARE
from varimap.design.samples import slot_counts
from varimap.design.stopping import StoppingRule
from varimap.errors import InputError, under
from varimap.models.stats.groups import Floats, ratio
from varimap.study.fields import validated
from varimap.study.loading import StudyFile
from varimap.study.repeat import Repeat
from varimap.tables.runs import Runs, TableSchema


def _written(source: StudyFile, experiment: str) -> dict[str, dict[str, Any]]:
    experiments = list(source.study.experiments)
    lone = experiments[0] if len(experiments) == 1 else ""
    return {
        name: {**settings, "experiment": experiment}
        for name, settings in (source.study.analyses or {}).items()
        if settings.get("method") == "requirements"
        and settings.get("experiment", lone) == experiment
    }


def has_requirements(source: StudyFile, experiment: str) -> bool:
    return bool(_written(source, experiment))


def requirements_of(
    source: StudyFile, experiment: str, schema: TableSchema
) -> dict[str, Requirements]:
    """The analyses that hold this experiment to requirements, by name."""
    found = {}
    for name, settings in _written(source, experiment).items():
        with under(f"analyses.{name}", file=source.shown):
            found[name] = validated(Requirements, settings)
            found[name].check({experiment: schema})
    return found


def requirement_cases(
    source: StudyFile, experiment: str, table: Runs, campaign: str | None
) -> tuple[dict[str, list[Case]], bool]:
    """By analysis; and whether a requirement limits the bad runs of every configuration."""
    analyses = requirements_of(source, experiment, table.schema)
    everywhere = (r for a in analyses.values() if not a.where for r in a.require if not r.where)
    limits_bad_runs = any(each.that.strip().startswith(FAILED_SHARE) for each in everywhere)
    return {name: [*_cases(a, table, campaign)] for name, a in analyses.items()}, limits_bad_runs


def _cases(analysis: Requirements, table: Runs, campaign: str | None) -> Iterator[Case]:
    """One for each requirement in each configuration. Only a pass passes."""
    if campaign is not None and analysis.campaign == "latest":
        table = replace(table, frame=table.frame[table.frame["campaign"] == campaign])
    for each in analysis.verdicts(table):
        for row, verdict in enumerate(each.numbers["verdict"]):
            place = wording.place(each, row, table.schema)
            name = str(each.requirement) + f" at {place}" * bool(place)
            state = "passed" if verdict == PASS else "failed"
            yield Case(name, state, f"{verdict}: {wording.outcome(each, row)}")


class UntilDecided(StoppingRule):
    """Doubles a configuration's runs while any of its requirements is undecided."""

    def __init__(
        self,
        repeat: Repeat,
        analyses: list[Requirements],
        schema: TableSchema,
        table_of: Callable[[pd.DataFrame], Runs],
        compute: Callable[[pd.DataFrame], pd.DataFrame],
    ) -> None:
        """`table_of` makes the runs table of a ledger's rows, with their `configuration`."""
        if not analyses:
            raise InputError(
                "no analysis with `method: requirements` is of this experiment", key="repeat.until"
            )
        super().__init__(repeat, schema.metric(None), compute=compute)
        self.analyses, self.table_of = analyses, table_of

    def wanted_growth(self, rows: pd.DataFrame, ids: "pd.Index[str]", blocks: int) -> Floats:
        table = self.table_of(rows)
        owners = table.frame["run"].map(
            rows.drop_duplicates("run").set_index("run")[".configuration"]
        )
        undecided, failed = np.zeros((2, len(ids)), dtype=bool)
        for analysis in self.analyses:
            for each in analysis.model_copy(update={"campaign": "latest"}).verdicts(table):
                numbers = each.numbers
                is_open = (numbers["verdict"] == UNDECIDED) & ~numbers["in_vain"]
                for marks, which in ((undecided, is_open), (failed, numbers["verdict"] == FAIL)):
                    marks |= ids.isin(_owners(each.points[which], table.frame, owners))
        # A pass must wait until a rare slow run has had its chance to show. A failure need not.
        fewest = ratio(self.repeat.fewest(len(ids)), slot_counts(rows, ids))
        return np.asarray(np.maximum(1 + undecided, np.where(failed, 1, fewest)))


def _owners(
    points: pd.DataFrame, frame: pd.DataFrame, owners: "pd.Series[str]"
) -> "pd.Series[str]":
    """The configurations of the design whose runs gave these rows."""
    names = [name for name in points if name in frame and name != "node"]
    if points.index.empty or not names:
        return owners[: len(owners) * bool(len(points))]
    known = frame[names].assign(**{".owner": owners}).drop_duplicates()
    return known.merge(points[names].drop_duplicates())[".owner"]
