"""A verdict in words."""

from typing import Any

import pandas as pd

from varimap.analyses.requirements.judging import UNDECIDED, Verdicts
from varimap.counting import counted
from varimap.figures.labels import setting_text, shown_apart
from varimap.study.units import digits_apart
from varimap.tables.runs import Factor, TableSchema


def place(verdicts: Verdicts, row: int, schema: TableSchema) -> str:
    """`size = 1 MiB, node = n3`, or nothing."""
    factors = {str(name): schema.factors.get(str(name), Factor()) for name in verdicts.points}
    return setting_text({name: verdicts.points[name].iloc[row] for name in factors}, factors)


def result_text(verdicts: Verdicts, row: int) -> str:
    """The value and its interval, in the unit in which the limit was written."""
    numbers = verdicts.numbers.iloc[row]
    if pd.isna(numbers["value"]):
        return "no value"
    value, lower, upper = in_units(verdicts, [numbers[n] for n in ("value", "lower", "upper")])
    bounds = {
        (True, True): f" ({lower} to {upper})" * (lower != upper),
        (True, False): f" (at least {lower})",
        (False, True): f" (at most {upper})",
    }
    return value + bounds.get((pd.notna(numbers["lower"]), pd.notna(numbers["upper"])), "")


def in_units(verdicts: Verdicts, values: list[Any]) -> list[str]:
    """A vendor who promised 10 GB/s should not have to convert from GiB/s."""
    condition = verdicts.condition
    unit, size = verdicts.requirement.written_unit(condition)
    if not unit:
        return shown_apart([*values, condition.limit], condition.unit)[:-1]
    scaled = [each / size for each in (*values, condition.limit)]
    digits = digits_apart([each for each in scaled if pd.notna(each)])
    return [
        f"{each:,.0f} {unit}" if abs(each) >= 10**digits else f"{each:.{digits}g} {unit}"
        for each in scaled[:-1]
    ]


def remark(verdicts: Verdicts, row: int) -> str:
    numbers = verdicts.numbers.iloc[row]
    said = [numbers["note"]]
    if pd.notna(numbers["runs_needed"]):
        said.append(f"about {numbers['runs_needed']:,.0f} runs would decide it")
    elif numbers["verdict"] == UNDECIDED and not numbers["note"]:
        said.append("it is too near its limit for any likely number of runs")
    return "; ".join(filter(None, said))


def outcome(verdicts: Verdicts, row: int) -> str:
    runs = counted(int(verdicts.numbers["runs"].iloc[row]), "run")
    return "; ".join(
        filter(None, [f"{result_text(verdicts, row)} in {runs}", remark(verdicts, row)])
    )
