"""Whether each requirement holds, by its interval."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator, Field

from varimap.analyses.base import Analysis, Inputs
from varimap.analyses.requirements.judging import Verdicts, judged
from varimap.analyses.requirements.requirement import Requirement
from varimap.analyses.result import Result
from varimap.analyses.selection import selected
from varimap.errors import InputError, under
from varimap.study.experiment import MeasuredExperiment
from varimap.study.fields import as_list, validated
from varimap.study.loading import StudyFile
from varimap.study.repeat import Repeat
from varimap.tables.runs import Runs, TableSchema


class Requirements(Analysis):
    """Pass, fail or undecided, for each requirement in each configuration."""

    require: Annotated[
        list[Requirement],
        Field(min_length=1),
        BeforeValidator(as_list, json_schema_input_type=Requirement | list[Requirement]),
    ]
    """What must hold, such as `mean(bandwidth) >= 10GB/s`."""

    report_section = "wrong"
    judges_failures = True
    quick_up_to = 5000

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        for number, requirement in enumerate(self.require, start=1):
            with under(f"require.{number}"):
                requirement.condition(schemas[self.experiment])
                requirement.selection(schemas[self.experiment])

    def check_source(self, source: StudyFile, schemas: Mapping[str, TableSchema]) -> None:
        experiment = source.study.experiments[self.experiment]
        if not isinstance(experiment, MeasuredExperiment) or experiment.each_node:
            return
        several = "nodes" in experiment.factors or experiment.options.get("nodes", 1) != 1
        if several and any(each.every_node for each in self.require):
            cause = "a run on several nodes says nothing of each; measure with `each_node: true`"
            raise InputError(cause, key="require")

    def verdicts(self, table: Runs) -> list[Verdicts]:
        tries, _ = selected(table, campaign=self.campaign, where=self.where, with_bad=True)
        written = table.schema.steering.get("settings", {}).get("repeat", {})
        repeat = validated(Repeat, written)
        return judged(tries, self.require, repeat if repeat.until else None)

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.requirements.presenting import presented

        table = inputs.tables[self.experiment]
        name = inputs.source.study.name if inputs.source else self.experiment
        return presented(self.verdicts(table), inputs.tries(), table.beside.get("hardware"), name)
