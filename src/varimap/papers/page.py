"""What one item of a paper reads, and what it makes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.drawings import Drawing
from varimap.analyses.result import Result
from varimap.tables.runs import Runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Value(NamedTuple):
    quantity: str
    paper: float | str | None
    ours: float | str | None
    unit: str
    note: str


class Origin(NamedTuple):
    """Where an item's numbers come from."""

    source: str
    synthetic: bool
    note: str


class Page:
    """Given to `Item.make`. An item with several figures or tables names each with a `part`."""

    def __init__(self, label: str, inputs: Inputs, uses: Mapping[str, str], origin: Origin) -> None:
        """`uses` has the name in each role that the item needs."""
        self._label, self._inputs, self._uses, self.seed = label, inputs, uses, inputs.seed
        self.source, self.synthetic, self.note = origin
        self.made = Result(synthetic=self.synthetic)
        self.values: list[Value] = []

    def runs(self, role: str) -> Runs:
        """The good runs of the experiment in that role."""
        self._name(role)
        return self._inputs.runs(role)

    def result(self, role: str) -> Result:
        """The result of the analysis in that role."""
        return self._inputs.upstream[self._name(role)]

    def figure(self, draw: Callable[[], "Figure"], caption: str, part: str = "") -> None:
        self._add(Drawing(draw, caption), part)

    def table(
        self, table: pd.DataFrame, caption: str, units: Mapping[str, str] = {}, part: str = ""
    ) -> None:
        """`units` is as in `Result.show_table`, but must name the factors' units too."""
        self.made.add_table(self._file(part), table, self._caption(caption), units)

    def take_figure(self, role: str, name: str, part: str = "") -> None:
        """An analysis's figure and caption, under the paper's number."""
        if name not in self.result(role).figures:
            raise self._lacks(role, name)
        self._add(self.result(role).figures.drawings[name], part)

    def take_table(self, role: str, name: str, part: str = "") -> None:
        """An analysis's table and caption, under the paper's number."""
        result = self.result(role)
        if not (shown := next((each for each in result.shown if each.name == name), None)):
            raise self._lacks(role, name)
        factors = result.schema.factors if result.schema else {}
        units = {key: factor.unit for key, factor in factors.items()}
        self.table(result.table(name), shown.caption, units | shown.units, part)

    def compare(
        self,
        quantity: str,
        paper: float | str | None,
        ours: float | str | None,
        unit: str = "",
        note: str = "",
    ) -> None:
        """Set the paper's value beside ours, both in a base unit. With `%` they are shares."""
        paper, ours = (v if v is None or isinstance(v, str) else float(v) for v in (paper, ours))
        self.values.append(Value(quantity, paper, ours, unit, note))

    def say(self, sentence: str) -> None:
        """A finding for the top of the report. A paper should have few."""
        mark = " (synthetic data)" if self.synthetic else ""
        self.made.say(f"{self._label}{mark}: {sentence}")

    def stands_in(self, note: str) -> None:
        """These runs are not the kind that the paper shows. Call it before making anything."""
        self.source = "simulated stand-in" if self.synthetic else "stand-in"
        self.note = note

    def _name(self, role: str) -> str:
        if role not in self._uses:  # or its source would go unnoticed
            raise ValueError(f"{self._label} reads '{role}', which is not among its needs")
        return self._uses[role]

    def _lacks(self, role: str, name: str) -> NotEnoughData:
        return NotEnoughData(f"The analysis '{self._name(role)}' made no '{name}' from these runs.")

    def _add(self, drawing: Drawing, part: str) -> None:
        self.made.figures.drawings[self._file(part)] = replace(
            drawing, caption=self._caption(drawing.caption), kind="other", synthetic=self.synthetic
        )

    def _file(self, part: str) -> str:
        return "-".join(f"{self._label} {part}".lower().split())

    def _caption(self, caption: str) -> str:
        source = self.source + (", synthetic data" if self.synthetic else "")
        return f"{self._label} ({source}). {caption} {self.note}".strip()
