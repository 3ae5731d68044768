"""How fast and how variable each configuration is."""

from collections.abc import Mapping
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.result import Result
from varimap.analyses.summary.answers import answers
from varimap.analyses.summary.findings import describe, tabulate, warn_of_limits
from varimap.analyses.summary.metric import summarise
from varimap.analyses.wording import listed
from varimap.study.fields import Names
from varimap.tables.runs import TableSchema

MOST_DESCRIBED = 4
"""Further metrics are in the tables, but get no figures or sentences."""


class Summary(Analysis):
    """Each configuration's mean, spread and quantiles, drift over time, and the best settings."""

    metric: Names = []
    """A metric or a list of them, the most important first. Left out: every metric."""
    quantiles: list[Annotated[float, Field(gt=0, lt=1)]] = [0.05, 0.25, 0.75, 0.95]
    """The quantiles to give besides the median, each between 0 and 1."""

    report_section = "speed"
    quick_up_to = 5000

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        return {"summary": {}}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        self._metrics(schemas[self.experiment])

    def _metrics(self, schema: TableSchema) -> list[str]:
        return [schema.metric(name) for name in dict.fromkeys(self.metric or schema.metrics)]

    def run(self, inputs: Inputs) -> Result:
        tries = inputs.tries()
        metrics = self._metrics(tries.schema)
        summaries = summarise(tries, metrics, self.quantiles)
        if not summaries:
            raise NotEnoughData(f"No run gave a value for {listed(metrics)}.")

        result = Result(answers=answers(summaries[:MOST_DESCRIBED]))
        result.add_table("summary", pd.concat(each.table for each in summaries))
        shortlist = pd.concat(each.table.iloc[each.shortlist] for each in summaries)
        if len(shortlist):
            result.add_table("shortlist", shortlist)
        for place, summary in enumerate(summaries[:MOST_DESCRIBED]):
            result.findings += describe(summary, briefly=place > 0)
            if len(summary.points) > 1 or summary.examples() or summary.drift:
                from varimap.analyses.summary.figures import add_figures  # loads Matplotlib

                add_figures(result, summary, place)
            tabulate(result, summary, place)
        if others := [summary.name for summary in summaries[MOST_DESCRIBED:]]:
            result.say(f"Also in summary.csv, without figures: {listed(others)}.")
        # A benchmark declares every metric that it can report, and its settings may give only some.
        expected = metrics if self.metric or not tries.schema.measured else []
        warn_of_limits(result, summaries, expected)
        return result
