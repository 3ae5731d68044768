"""How often each configuration is run."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import PlainValidator, model_validator

from varimap.errors import InputError
from varimap.study.fields import Count, Section, from_percent
from varimap.study.statistic import Statistic, quantile_level
from varimap.study.units import NUMBER

_FEWEST_RUNS = {"blocks": 15, "steady_state": 5, "mixture": 30}
_FIRST_BLOCKS = 5
_USUAL_CAP = 300
RUNS_TO_SEE_RARE_ONES = 120
"""In all configurations together. So many miss a slow run of 3 in 100 less than 3% of the time."""


def _share(written: object) -> float:
    text = str(from_percent(written)).strip()
    if not re.fullmatch(NUMBER, text) or not 0 < (share := float(text)) < 1:
        raise InputError(f"expected a share between 0 and 1, such as 2% or 0.02, not {written!r}")
    return share


Share = Annotated[float, PlainValidator(_share, json_schema_input_type=float | str)]


class Repeat(Section):
    """How often each configuration runs: `runs` times, to a `precision`, or `until` it is decided.

    A number is short for `runs`, and a percentage for `precision`.
    """

    runs: Count = 10
    """The total for each configuration. Raising it measures only the difference."""
    blocks: Count = 3
    """How many separate passes (on a cluster, allocations) share the runs; `runs`, if fewer.
    With `precision`, those of the first round, and by default 5 under the `blocks` rule."""
    precision: Share | None = None
    """Measure each configuration until its 95% interval is this close to the estimate: `2%`."""
    until: Literal["decided"] | None = None
    """Measure each configuration until the study's `requirements` of it pass or fail."""
    statistic: Statistic | None = None
    """What `precision` is for: `mean`, `median`, `std`, `cv` or a quantile such as `p90`. By
    default the mean; under the `mixture` rule, both `q0.1` and `q0.9`."""
    metric: str | None = None
    """The metric that `precision` is for. By default the experiment's main one."""
    rule: Literal["blocks", "steady_state", "mixture"] = "blocks"
    """`blocks` allows for differences between blocks. `steady_state` (a t-interval on the mean)
    and `mixture` (the error of a fitted mixture's quantiles) take the runs to be independent."""
    min_runs: Count | None = None
    """The runs of the first round. By default 15; 5 for `steady_state`, and 30 for `mixture`."""
    max_runs: Count | None = None
    """The cap for a configuration, failed runs included. By default 300, or 4 x `min_runs`."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"precision" if isinstance(short, str) and "%" in short else "runs": short}

    @property
    def is_adaptive(self) -> bool:
        return bool(self.precision or self.until)

    @property
    def least(self) -> int:
        """The runs that every configuration gets."""
        if not self.is_adaptive:
            return self.runs
        usual = max(_FEWEST_RUNS[self.rule], self.blocks)
        return self.min_runs or min(usual, self.max_runs or usual)

    @property
    def most(self) -> int:
        if not self.is_adaptive:
            return self.runs
        return self.max_runs or max(_USUAL_CAP, 4 * self.least)

    def fewest(self, configurations: int) -> int:
        """The runs that each needs before it may stop. A quantile's interval needs no rare run."""
        if self.min_runs or self.rule != "blocks" or quantile_level(self.statistics[0]):
            return self.least
        share = math.ceil(RUNS_TO_SEE_RARE_ONES / configurations)
        return min(max(share, self.least), self.most)

    @property
    def first_blocks(self) -> int:
        """The blocks that share the `least` runs."""
        own = self.is_adaptive and self.rule == "blocks" and "blocks" not in self.model_fields_set
        return min(_FIRST_BLOCKS if own else self.blocks, self.least)

    @property
    def statistics(self) -> list[str]:
        """Those that must each reach the precision."""
        if self.statistic:
            return [self.statistic]
        return ["q0.1", "q0.9"] if self.rule == "mixture" else ["mean"]

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_fields_set
        if self.until and (idle := sorted(given & {"precision", "statistic", "metric", "rule"})):
            raise InputError("with `until`, the requirements say what is needed", key=idle[0])
        if self.is_adaptive:
            self._check_counts()
            self._check_statistic()
        elif idle := sorted(given - {"runs", "blocks", "precision", "until"}):
            raise InputError("this key needs a `precision`, such as 2%", key=idle[0])
        elif "blocks" in given and self.blocks > self.runs:
            raise InputError(
                f"{self.blocks} blocks need at least {self.blocks} runs; `runs` is the total"
            )
        return self

    def _check_counts(self) -> None:
        if "runs" in self.model_fields_set:
            raise InputError(
                "with a `precision` or `until`, give `min_runs` and `max_runs`", key="runs"
            )
        if self.most < self.least:
            raise InputError(f"it is below `min_runs` ({self.least})", key="max_runs")
        fewest = 10 if self.rule == "mixture" else 3
        if self.least < fewest:
            cause = f"the `{self.rule}` rule needs at least {fewest} runs to judge by"
            raise InputError(cause, key="min_runs" if self.min_runs else "max_runs")
        if "blocks" in self.model_fields_set and self.blocks > self.least:
            raise InputError(f"{self.blocks} blocks need a `min_runs` of at least {self.blocks}")
        if self.rule == "blocks" and self.first_blocks < 3:
            raise InputError("it takes at least 3 to show how blocks differ", key="blocks")

    def _check_statistic(self) -> None:
        statistic = self.statistics[0]
        if statistic in ("min", "max", "iqr"):
            cause = f"`{statistic}` has no interval; choose mean, median, std, cv or a quantile"
        elif self.rule == "steady_state" and statistic != "mean":
            cause = "the `steady_state` rule is for the mean; the `blocks` rule takes any other"
        elif self.rule == "mixture" and quantile_level(statistic) is None:
            cause = "the `mixture` rule is for the median or a quantile, such as p90"
        else:
            return
        raise InputError(cause, key="statistic")
