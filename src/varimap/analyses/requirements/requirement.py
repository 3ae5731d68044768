"""A requirement as it is written: `mean(bandwidth) >= 10GB/s`."""

import re
from typing import Any, NamedTuple, Self

from pydantic import model_validator

from varimap.errors import InputError, under, unknown
from varimap.study.expressions import Expression
from varimap.study.fields import Section, from_percent
from varimap.study.statistic import canonical_statistic, statistic_unit
from varimap.study.units import KINDS, NUMBER, amount, to_base
from varimap.tables.runs import TableSchema

FAILED_SHARE = "failed_share"
_FORM = re.compile(
    r"\s*(?P<statistic>[\w.]+)\s*(?:\((?P<inside>.*)\))?\s*(?P<sign>[<>]=?|[≤≥])\s*(?P<limit>\S.*?)\s*"
)
_EXAMPLE = "mean(bandwidth) >= 10GB/s"


class Condition(NamedTuple):
    statistic: str
    """A `Statistic`, or `failed_share`."""
    metric: str
    at_least: bool
    strict: bool
    limit: float
    unit: str


class Requirement(Section):
    """One thing that must hold. Bare text is short for `that`."""

    that: str
    """`mean`, `median`, `std`, `cv`, `p95` or `quantile(x, 0.05)` of a metric, or `failed_share`;
    then `>=` or `<=`; then a limit with its unit."""
    where: str | None = None
    """It need hold only in the configurations for which this expression holds."""
    every_node: bool = False
    """It must hold on each host apart. With `each_node`, it must anyway."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        that, _, where = str(short).partition(" where ")
        return {"that": that, "where": where or None}

    @model_validator(mode="after")
    def _has_the_form(self) -> Self:
        if not _FORM.fullmatch(self.that):
            raise InputError(f"'{self.that}' is not a requirement, such as {_EXAMPLE}")
        return self

    def __str__(self) -> str:
        return self.that.strip() + (f" where {self.where}" if self.where else "")

    def condition(self, schema: TableSchema) -> Condition:
        found = _FORM.fullmatch(self.that)
        assert found
        statistic, metric = _statistic(found["statistic"], (found["inside"] or "").strip())
        if statistic == FAILED_SHARE:
            metric, unit = schema.metric(None), "%"
        elif metric not in schema.metrics:
            raise InputError(unknown("metric", metric, schema.metrics))
        else:
            unit = statistic_unit(statistic, schema.metrics[metric].unit)
        at_least, is_a_share = found["sign"][0] in ">≥", statistic in ("cv", FAILED_SHARE)
        if at_least and statistic == FAILED_SHARE:
            raise InputError("`failed_share` takes an upper limit, such as <= 1%")
        limit = _share(found["limit"]) if is_a_share else _limit(found["limit"], metric, unit)
        # A metric that is itself in per cent holds 90 for 90%, and is no share.
        unit = "" if unit == "%" and not is_a_share else unit
        return Condition(statistic, metric, at_least, found["sign"] in "<>", limit, unit)

    def written_unit(self, condition: Condition) -> tuple[str, float]:
        """The limit's unit as it was written, and its size in the base unit."""
        unit = re.sub(r".*[\d.]\s*", "", self.that.strip())
        base, size = to_base(unit)
        return (unit, size) if base == condition.unit and base in KINDS else ("", 1)

    def selection(self, schema: TableSchema) -> Expression | None:
        """Of factors alone: to pick runs by their results would pick the verdict."""
        with under("where"):
            names = [*schema.factors, "system", "host"]
            return Expression(self.where, names) if self.where else None


def _statistic(name: str, inside: str) -> tuple[str, str]:
    if name == FAILED_SHARE:
        return name, ""
    if not inside:
        raise InputError(f"say which statistic of it, as in mean({name})")
    if name in ("min", "max"):
        level = 0.01 if name == "min" else 0.99
        raise InputError(f"no number of runs can bound `{name}`; try quantile({inside}, {level})")
    if name == "quantile":
        inside, _, written = inside.rpartition(",")
        level_text = str(from_percent(written)).strip()
        if not (inside and re.fullmatch(NUMBER, level_text)):
            raise InputError(
                "`quantile` takes a metric and a level, as in quantile(bandwidth, 0.05)"
            )
        name = f"q{float(level_text):.12f}".rstrip("0")
    if (statistic := canonical_statistic(name)) == "iqr":
        raise InputError("`iqr` has no interval; choose std or cv")
    return statistic, inside.strip().strip("`")


def _share(written: str) -> float:
    if written.endswith("%") and isinstance(share := from_percent(written), float):
        return share
    if re.fullmatch(NUMBER, written) and 0 <= float(written) < 1:
        return float(written)
    raise InputError(f"'{written}' is not a share, such as 5% or 0.05")


def _limit(written: str, metric: str, unit: str) -> float:
    if unit not in KINDS:
        if not re.fullmatch(NUMBER, number := written.removesuffix(unit).strip()):
            raise InputError(f"'{written}' is not a number" + f" of {unit}" * bool(unit))
        return float(number)
    # A metric that is printed in MB/s is held in B/s, so a bare 500 would pass anything.
    if re.fullmatch(NUMBER, written) and float(written) and metric != "seconds":
        raise InputError(f"give the limit {written} its unit, such as {written}{unit}")
    return amount(written, unit)
