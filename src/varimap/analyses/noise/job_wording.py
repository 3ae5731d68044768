"""How the findings name a job, and what noise costs it."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from varimap.analyses.wording import percent
from varimap.study.units import show

_MOST_WARNINGS = 8


def with_jobs(table: pd.DataFrame) -> pd.DataFrame:
    """The table with two columns for sentences and legends: `job` and `size`."""
    for digits in range(3, 18):
        lengths = table["interval"].map(
            {n: f"{show(n, 's', digits)} intervals" for n in set(table["interval"])}
        )
        if lengths.nunique() == table["interval"].nunique():
            break
    sizes = table["ranks"].map(lambda count: f"{count:,} rank{'s' * (count > 1)}")
    return table.assign(job=table.get("application", lengths), size=sizes)


def cost(row: "pd.Series[Any]") -> str:
    if row["slowdown"] < 2:
        low, high = (percent(row[bound] - 1) for bound in ("lower", "upper"))
        words = f"{percent(row['slowdown'] - 1)} longer"
    else:
        low, high = show(row["lower"]), show(row["upper"])
        words = f"{show(row['slowdown'])} times as long"
    return words + (f" ({low} to {high})" if low != high else "")


def first_warnings(warnings: Sequence[str]) -> Iterator[str]:
    """The first few, and then a count of the others."""
    yield from warnings[:_MOST_WARNINGS]
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        yield f"There are {more} more such warnings."


def beyond_the_trace(table: pd.DataFrame) -> Iterator[str]:
    if count := int(table["extrapolated"].sum()):
        yield (
            f"In {count:,} of {len(table):,} cases (marked `extrapolated`), one interval on all "
            "ranks is more core time than the trace holds. Rarer and longer detours may put those "
            "slowdowns nearer their upper bounds; a longer trace would tell."
        )
