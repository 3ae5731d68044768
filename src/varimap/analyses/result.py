"""What an analysis gives: sentences, tables, figures and perhaps a model."""

import os
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd

from varimap.analyses.drawings import Drawing, Figures, Kind
from varimap.errors import InputError, under
from varimap.tables.runs import Layout

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Status = Literal["ok", "skipped", "failed"]
State = Mapping[str, Any]
"""Values by name, each a DataFrame or data that JSON can hold. NumPy's values are welcome."""


class Model:
    """A fitted model, which `Result.predict` and `varimap predict` ask."""

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        """Columns to set beside `points`, starting with `prediction`, `lower` and `upper`.

        `points` has the factors that the user gave, in base units.
        """
        raise NotImplementedError

    def with_options(self, **options: Any) -> "Model":
        """The model with further settings of a prediction, such as `slower_than`."""
        if options:
            raise InputError(f"this model does not take `{next(iter(options))}`")
        return self

    def state(self) -> State:
        """All that `Analysis.restore` needs to make it again."""
        raise NotImplementedError


@dataclass(frozen=True)
class ShownTable:
    """A table whose first rows the report shows."""

    name: str
    caption: str
    units: dict[str, str]


@dataclass(repr=False, eq=False)
class Result:
    """What an analysis found. A method starts an empty one and adds to it."""

    findings: list[str] = field(default_factory=list)
    """The answers in plain sentences, the best first."""
    warnings: list[str] = field(default_factory=list)
    """Reasons to distrust a number, or why there is none."""
    tables: MutableMapping[str, pd.DataFrame] = field(default_factory=dict)
    """Named as their CSV files are. Values are in base units."""
    figures: Figures = field(default_factory=Figures)
    """Matplotlib figures by name, each drawn when it is asked for."""
    model: Model | None = None
    status: Status = "ok"
    """`skipped` when the runs cannot answer, and `failed` after an error. A warning says why."""
    synthetic: bool | None = None
    """Whether it rests on simulated runs. Left alone, it is what the runs say."""
    shown: list[ShownTable] = field(default_factory=list)
    details: MutableMapping[str, pd.DataFrame] = field(default_factory=dict)
    """Tables that are saved for the report and for other analyses, but not as CSV."""
    files: dict[str, str | Callable[[Path], str]] = field(default_factory=dict)
    """Further text files by name. A function is given the folder that it is saved in."""
    method: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    experiments: list[str] = field(default_factory=list)
    layout: Layout | None = None
    """The factors and metrics of the runs, if they are one experiment's."""

    def say(self, sentence: str) -> None:
        """Add a finding. The report opens with these, so give few, the best first."""
        self.findings.append(sentence)

    def warn(self, sentence: str) -> None:
        self.warnings.append(sentence)

    def add_table(
        self, name: str, table: pd.DataFrame, caption: str = "", units: Mapping[str, str] = {}
    ) -> None:
        """Publish `NAME.csv`. With a caption, the report also shows its first rows."""
        self.tables[name] = table.reset_index(drop=True)
        if caption:
            self.show_table(name, caption, units)

    def show_table(self, name: str, caption: str, units: Mapping[str, str] = {}) -> None:
        """Show one of `tables` or `details` in the report.

        `units` gives the base unit of columns other than factors; `%` marks a share.
        """
        self.shown.append(ShownTable(name, caption, dict(units)))

    def add_figure(
        self, name: str, draw: Callable[[], "Figure"], caption: str, kind: Kind = "other"
    ) -> None:
        """`draw` is called only if the figure is wanted. The report orders figures by `kind`."""
        self.figures.drawings[name] = Drawing(draw, caption, kind)

    def table(self, name: str) -> pd.DataFrame:
        """One of `tables` or `details`."""
        return self.tables[name] if name in self.tables else self.details[name]

    def fitted_model(self) -> Model:
        """`model`, or an error that says why there is none."""
        if self.status != "ok":
            raise InputError(f"it has no model. {self.warnings[-1]}")
        if self.model is None or self.layout is None:
            raise InputError(f"a '{self.method}' analysis has no model to predict with")
        return self.model.with_options()

    def predict(self, points: Any, **options: Any) -> pd.DataFrame:
        """The points with `prediction`, `lower` and `upper` beside them.

        `points` is a DataFrame, what one is made from, or a file's path. It has a column for each
        factor, in base units or with a unit in each cell, such as `4KiB`.
        """
        from varimap.tables.points import read_points

        model = self.fitted_model().with_options(**options)
        assert self.layout
        given, factors = read_points(points, self.layout)
        with under(file=points if isinstance(points, str | os.PathLike) else ""):
            answers = model.predict(factors)
        given = given.drop(columns=answers.columns, errors="ignore")
        return pd.concat([given, answers.set_axis(given.index)], axis=1)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the folder as the workflow does: `findings.json`, CSV, PNG and PDF files."""
        from varimap.analyses.storage import save_result

        save_result(self, Path(folder))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Read `results/NAME/ANALYSIS`, or what `save` wrote. Its figures are the saved pictures."""
        from varimap.analyses.storage import load_into

        return load_into(cls(), Path(folder))

    def __repr__(self) -> str:
        lines = [f"Result of {self.method or 'an analysis'} ({self.status})"]
        lines += [*self.findings, *(f"Warning: {sentence}" for sentence in self.warnings)]
        named = {"tables": self.tables, "figures": self.figures}
        return "\n".join([*lines, *(f"{k}: {', '.join(v)}" for k, v in named.items() if v)])

    def _repr_html_(self) -> str:
        from varimap.analyses.notebook import as_html

        return as_html(self)
