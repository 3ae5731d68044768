"""What a configuration is judged by: its statistic, or what it gives over many tries."""

from collections.abc import Callable

from varimap.analyses.tuning.settings import TuningSettings
from varimap.design.samples import statistic_of
from varimap.models.stats.groups import Floats, Ints
from varimap.models.stats.long_run import Tries, charged, long_run
from varimap.study.statistic import SPREADS
from varimap.tables.runs import Layout

Statistic = Callable[[Tries], Floats]


def as_stated(statistic: str) -> Statistic:
    """Of the runs that finished."""
    return lambda tries: statistic_of(tries.finished(tries.values), statistic)


def over_many_tries(settings: TuningSettings, layout: Layout, rivals: Ints) -> Statistic:
    """Bad runs count against it, and a rate is judged by total time unless its duration is fixed."""
    metric, statistic = layout.metrics[layout.metric(settings.metric)], settings.statistic
    better = "higher" if settings.sign(layout) > 0 else "lower"
    if statistic in SPREADS or metric.better not in (None, better):
        return as_stated(statistic)
    if statistic != "mean":
        return lambda tries: statistic_of(tries.groups(charged(tries, better, rivals)), statistic)
    fixed_work = metric.fixed != "duration"
    return lambda tries: long_run(tries, better, fixed_work=fixed_work, rivals=rivals).value
