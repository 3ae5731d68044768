"""What adaptive repetition spent on each configuration, and the precision that it got."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from varimap.analyses.answers import MINOR
from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Tally, beside
from varimap.analyses.result import Result
from varimap.analyses.steered.base import metric_of, settings_of, with_configurations
from varimap.analyses.wording import bad_runs, listed, percent, spoken
from varimap.counting import counted
from varimap.design.samples import Samples
from varimap.design.stopping import StoppingRule
from varimap.errors import InputError
from varimap.study.repeat import Repeat
from varimap.study.statistic import statistic_name, statistic_unit
from varimap.tables.runs import TableSchema


class Stopping(Analysis):
    """Each configuration's runs, and its interval under the experiment's stopping rule."""

    report_section = "speed"
    quick_up_to = 1000

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        return {"stopping": {}} if schema.steering and settings_of(schema).repeat.precision else {}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        if not self.defaults(schemas[self.experiment]):
            raise InputError(f"'{self.experiment}' has no `precision` in its `repeat`")

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.steered.figures import precision_against_runs  # loads Matplotlib

        tries = inputs.tries()
        schema, repeat = tries.schema, settings_of(tries.schema).repeat
        metric, nodes = metric_of(schema, repeat.metric), schema.steering["pooled"]
        factors = [name for name in schema.factors if name not in nodes]
        frame = with_configurations(tries.frame, factors)
        rule = StoppingRule(repeat, metric, better=schema.metrics[metric].better)
        samples = rule.samples(frame)
        if not samples.groups.size:
            raise NotEnoughData(f"No run gave a value for {metric}.")
        points = frame.drop_duplicates(".configuration").set_index(".configuration")[factors]
        each_run = frame.drop_duplicates(["run", ".configuration"])
        tally = Tally.of(each_run, each_run[".configuration"].to_numpy(), len(points))
        table = _precisions(rule, repeat, samples, points, tally)

        result, target = Result(), f"{100 * rule.target:g}%"
        name = f"{listed(list(map(statistic_name, repeat.statistics)))} of {spoken(metric)}"
        short, runs = table[~table["reached"]], table["runs"]
        span = f"{runs.min():,} to " * (runs.nunique() > 1) + counted(runs.max(), "run")
        several = len(repeat.statistics) > 1 or schema.factors.keys() & schema.steering["keys"]
        noun = "estimate" if several else "configuration"
        tried, *bad = (int(each.sum()) for each in tally)
        if any(bad):
            counts = " Each counts as the worst finished run or as its limit, and may be worse."
            ranked = bool(schema.metrics[metric].better)
            result.say(f"The job {bad_runs(tried, *bad)}.{counts * ranked}")
        result.say(
            f"A precision of {target} for the {name} is reached in {len(table) - len(short):,} of "
            f"{counted(len(table), noun)}, with {span}."
        )
        result.answer("speed", result.findings[-1], MINOR, "stopping")
        if short["precision"].notna().any():
            result.say(f"The least precise is known to {percent(short['precision'].max())}.")
        if none := int(short["precision"].isna().sum()):
            result.warn(
                f"There is no relative precision for {counted(none, noun)}: the runs or blocks "
                "are too few for an interval, or the estimate is zero."
            )
        if (table["precision"] > 0).any():
            caption = (
                f"The 95% interval of the {name}, as its furthest distance from the estimate, "
                f"against the good runs of each configuration. The aim was {target}."
            )
            draw = partial(precision_against_runs, table[table["precision"] > 0], repeat)
            result.add_figure("stopping", draw, caption)
        unit = statistic_unit(repeat.statistics[0], schema.metrics[metric].unit)
        units = dict.fromkeys(("estimate", "lower", "upper"), unit)
        units |= dict.fromkeys(("precision", "failed_share", "timed_out_share"), "%")
        caption = "Those that fell short first, then the costliest."
        result.add_table("stopping", table, caption, units)
        return result


def _precisions(
    rule: StoppingRule, repeat: Repeat, samples: Samples, points: pd.DataFrame, tally: Tally
) -> pd.DataFrame:
    """A row for each statistic and series. `points` and `tally` are by configuration."""
    blocks = pd.Series(samples.groups.block).groupby(samples.groups.group).nunique()
    tried, failed, late = (each[samples.owner.to_numpy()] for each in tally)
    tables = []
    for statistic, found in zip(repeat.statistics, rule.precisions(samples), strict=True):
        numbers = {
            "statistic": statistic,
            "runs": samples.tries.finished(samples.tries.values).count,
            "blocks": blocks,
            **{name: getattr(found, name) for name in ("estimate", "lower", "upper")},
            "precision": found.reach,
            "reached": found.reach <= rule.target,
            "failed_share": failed / tried,
            "timed_out_share": late / tried,
        }
        tables.append(beside(points.loc[samples.owner], pd.DataFrame(numbers)))
    return pd.concat(tables).sort_values(
        ["reached", "runs"], ascending=[True, False], kind="stable"
    )
