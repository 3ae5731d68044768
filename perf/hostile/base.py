"""What the cases share: a measured figure with its target, and an analysis of a table in memory."""

import math
from typing import NamedTuple

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.running import run_analysis
from varimap.tables.runs import Factor, Runs, TableSchema, with_fixed_columns


class Figure(NamedTuple):
    """A share of `trials`; or, where that is 0, a ratio such as one of widths."""

    truth: str
    measure: str
    value: float
    trials: int
    at_least: float | None = None
    at_most: float | None = None

    def meets_target(self, errors=0):
        """With `errors`, allows that many standard errors for the luck of few trials."""

        def slack(target):
            return errors * math.sqrt(target * (1 - target) / self.trials) if self.trials else 0

        low, high = self.at_least, self.at_most
        return (low is None or self.value >= low - slack(low)) and (
            high is None or self.value <= high + slack(high)
        )


def case(trials, quick=0):
    """Mark a function as a case, with its trials in `perf/calibration.py` and in the tests."""

    def mark(function):
        function.trials, function.quick = trials, quick
        return function

    return mark


def table(frame, factors, metrics, **schema):
    """A synthetic runs table. Rows are good runs unless `frame` has a `status`."""
    kinds = {name: Factor(categorical=frame[name].dtype.kind not in "iuf") for name in factors}
    schema = TableSchema(factors=kinds, metrics=metrics, synthetic=True, **schema)
    known = {"run": range(len(frame)), "status": "ok", "system": "here", "campaign": "default"}
    frame = frame.assign(**{name: value for name, value in known.items() if name not in frame})
    return Runs(with_fixed_columns(frame, schema), schema)


def analysed(runs, seed=0, **settings):
    analysis = find_analysis({"experiment": "runs", **settings})
    return run_analysis(Inputs(analysis, {"runs": runs}, seed))
