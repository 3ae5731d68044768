"""What a configuration is judged by: its statistic, or what it gives over many tries."""

from collections.abc import Callable

from varimap.design.samples import statistic_of
from varimap.models.stats.groups import Floats
from varimap.models.stats.long_run import Tries, charged, long_run
from varimap.study.fields import Metric
from varimap.study.statistic import SPREADS

Measure = Callable[[Tries], Floats]


def as_stated(statistic: str) -> Measure:
    """Of the runs that finished."""
    return lambda tries: statistic_of(tries.finished(tries.values), statistic)


def over_many_tries(statistic: str, metric: Metric, sign: int) -> Measure:
    """Bad runs count against it, and a rate is judged by total time unless its duration is fixed.

    `sign` is 1 where the highest value is sought, and -1 where the lowest is. A bad run is priced
    by its own configuration. At a rival's worst, one chance failure would sink the best setting.
    """
    better = "higher" if sign > 0 else "lower"
    if statistic in SPREADS or metric.better not in (None, better):
        return as_stated(statistic)
    if statistic != "mean":
        return lambda tries: statistic_of(tries.groups(charged(tries, better)), statistic)
    fixed_work = metric.fixed != "duration"
    return lambda tries: long_run(tries, better, fixed_work=fixed_work).value
