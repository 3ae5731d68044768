"""What an analysis gives: sentences, tables, figures and perhaps a model."""

import os
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from varimap.analyses import storage
from varimap.analyses.answers import Answer, Question, ReportSection
from varimap.analyses.drawings import Drawing, Figures, Kind
from varimap.analyses.model import Model, SavedModel, Subject
from varimap.analyses.notebook import as_html
from varimap.analyses.storage import Exhibit, FindingsFile, Status
from varimap.errors import InputError, under
from varimap.tables.runs import TableSchema

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    schema: TableSchema | None = None
    """The factors and metrics of the runs, if they are one experiment's."""
    subject: Subject | None = None
    """What `model` predicts. It is not saved."""
    answers: list[Answer] = field(default_factory=list)
    """What it offers for the report's first screen. With none, that is its first finding."""
    section: ReportSection = "other"
    purpose: str = ""
    """What the method does, in a line."""

    def say(self, sentence: str) -> None:
        """Add a finding. Give few, the best first."""
        self.findings.append(sentence)

    def answer(self, question: Question, text: str, weight: float = 0.0, figure: str = "") -> None:
        """Offer a plain sentence for the report's first screen, which takes the weightiest.

        `weight` is about the share of performance at stake. `figure` names the one that shows it.
        """
        self.answers.append(Answer(question, text, weight, figure))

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
        if self.model is None or self.schema is None:
            raise InputError(f"a '{self.method}' analysis has no model to predict with")
        return self.model.with_options()

    def predict(self, points: Any, **options: Any) -> pd.DataFrame:
        """The points with `prediction`, `lower` and `upper` beside them.

        `points` is a DataFrame, what one is made from, or a file's path. It has a column for each
        factor, in base units or with a unit in each cell, such as `4KiB`.
        """
        from varimap.tables.points import read_points

        model = self.fitted_model().with_options(**options)
        assert self.schema
        given, factors = read_points(points, self.schema)
        with under(file=points if isinstance(points, str | os.PathLike) else ""):
            answers = model.predict(factors)
        given = given.drop(columns=answers.columns, errors="ignore")
        return pd.concat([given, answers.set_axis(given.index)], axis=1)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the folder as the workflow does: `findings.json`, CSV, PNG and PDF files."""
        drawings = self.figures.drawings
        written = FindingsFile(
            method=self.method,
            experiments=self.experiments,
            status=self.status,
            synthetic=bool(self.synthetic),
            purpose=self.purpose,
            section=self.section,
            answers=self.answers,
            findings=self.findings,
            warnings=self.warnings,
            figures=[
                Exhibit(name=name, caption=d.caption, kind=d.kind) for name, d in drawings.items()
            ],
            tables=[Exhibit(**vars(table)) for table in self.shown],
        )
        state = {
            **(self.model.state() if self.model else {}),
            **self.details,
            "analysis": self.settings,
        }
        state |= {"layout": self.schema.model_dump()} if self.schema else {}
        texts = {
            k: text(Path(folder)) if callable(text) else text for k, text in self.files.items()
        }
        storage.write_folder(Path(folder), written, state, dict(self.tables), texts, drawings)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Read `results/NAME/ANALYSIS`, or what `save` wrote. Figures are the saved pictures."""
        folder = Path(folder)
        written, state = storage.read_folder(folder)
        result = cls(**{k: value for k, value in written if k not in ("figures", "tables")})
        result.shown = [ShownTable(each.name, each.caption, each.units) for each in written.tables]
        for each in written.figures:
            result.figures.drawings[each.name] = Drawing(
                folder / each.name, each.caption, each.kind
            )
        result.tables, result.details = storage.tables_in(folder)
        result.files = dict(storage.texts_in(folder, state))
        result.settings = state.get("analysis", {})
        if "layout" in state:
            result.schema = TableSchema.model_validate(state["layout"])
            result.model = SavedModel(result.settings, state, result.schema, folder)
        return result

    def __repr__(self) -> str:
        lines = [f"Result of {self.method or 'an analysis'} ({self.status})"]
        lines += [*self.findings, *(f"Warning: {sentence}" for sentence in self.warnings)]
        named = {"tables": self.tables, "figures": self.figures}
        return "\n".join([*lines, *(f"{k}: {', '.join(v)}" for k, v in named.items() if v)])

    def _repr_html_(self) -> str:
        return as_html(self.method, self.findings, self.warnings, self.tables, self.figures)
