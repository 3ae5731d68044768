"""An iterative code's run time, and how often it can afford a checkpoint (Titan, section 2.1)."""

import math
from collections.abc import Mapping
from typing import Annotated, Self

import pandas as pd
from pydantic import Field, model_validator

from varimap.analyses.wording import percent
from varimap.counting import counted
from varimap.errors import InputError, under, unknown
from varimap.study.factors import Single, level
from varimap.study.fields import Count, Duration, Section
from varimap.study.repeat import Share
from varimap.study.units import amount, show
from varimap.tables.runs import Factor

BOUNDS = ("prediction", "lower", "upper")


class Write(Section):
    """One kind of burst that the application writes."""

    at: dict[str, Single]
    """The burst's value of each factor."""
    every: Count | None = None
    """Iterations from one to the next. Leave it out of one write to have it chosen."""

    def point(self, factors: Mapping[str, Factor]) -> pd.DataFrame:
        values = {}
        for name, value in self.at.items():
            if name not in factors:
                raise InputError(unknown("factor", name, factors), key="at")
            with under(f"at.{name}"):
                unit = factors[name].unit
                values[name] = amount(value, unit) if unit in ("B", "s") else level(value)
        return pd.DataFrame([values])


class Application(Section):
    """A code that computes in equal iterations, and stalls while it writes."""

    iterations: Count
    """How many iterations a run has."""
    iteration_time: Annotated[Duration, Field(gt=0)]
    """How long one computes."""
    writes: dict[str, Write] = Field(min_length=1)
    """Its kinds of burst, by name."""
    io_share: Share = 0.1
    """The share of the run time that all writes together may take."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(write.every is None for write in self.writes.values()) > 1:
            raise InputError("only one write may leave `every` to be chosen", key="writes")
        return self

    def shortest_interval(self, times: Mapping[str, float]) -> int | None:
        """The least T with (t / T + f) / (t_c + t / T + f) <= `io_share`.

        t is the chosen write's time and f the others' time per iteration. None if no T will do.
        """
        allowed = self.iteration_time * self.io_share / (1 - self.io_share)
        allowed -= sum(times[name] / w.every for name, w in self.writes.items() if w.every)
        chosen = sum(times[name] for name, w in self.writes.items() if not w.every)
        every = max(1, math.ceil(chosen / allowed - 1e-9)) if allowed > 0 else None
        return every if every and every <= self.iterations else None

    def table(self, times: pd.DataFrame) -> pd.DataFrame:
        """`times` has each write's predicted time and interval, by name."""
        chosen = self.shortest_interval(_by_name(times["prediction"]))
        cautious = self.shortest_interval(_by_name(times["upper"]))
        rows = []
        for name, write in self.writes.items():
            every = write.every or chosen
            rows.append(
                {
                    "write": name,
                    **times.loc[name].to_dict(),
                    "every": every,
                    "cautious_every": write.every or cautious,
                    "count": self.iterations // every if every else 0,
                }
            )
        counts = dict.fromkeys(("every", "cautious_every"), "Int64")
        table = pd.DataFrame(rows).astype(counts)
        return table.assign(total=table["count"] * table["prediction"])

    def sentences(self, table: pd.DataFrame) -> list[str]:
        computing, limit = self.iterations * self.iteration_time, percent(self.io_share)
        writing = [float((table["count"] * table[bound]).sum()) for bound in BOUNDS]
        expected, low, high = (show(computing + seconds, "s") for seconds in writing)
        said, without = [], ""
        for row in table.to_dict("records"):
            if self.writes[row["write"]].every:
                continue
            takes = f"'{row['write']}' takes {show(row['prediction'], 's')}"
            if pd.isna(row["every"]):
                said.append(f"{takes}, and no interval within the run keeps I/O under {limit}.")
                without = f"Without '{row['write']}' the"
                continue
            cautious = "none will do"
            if not pd.isna(row["cautious_every"]):
                cautious = f"every {row['cautious_every']:,}"
            said.append(
                f"{takes}. To keep I/O under {limit} of the run, write it at most every "
                f"{counted(row['every'], 'iteration')} "
                f"({show(row['every'] * self.iteration_time, 's')} of computing); "
                f"at the slow end of the interval, {cautious}."
            )
        said.append(
            f"{without or 'The'} application should run for {expected} ({low} to {high}), of which "
            f"{percent(writing[0] / (computing + writing[0]))} is I/O."
        )
        return said


def _by_name(column: "pd.Series[float]") -> dict[str, float]:
    return {str(name): float(value) for name, value in column.items()}
