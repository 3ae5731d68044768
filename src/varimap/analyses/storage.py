"""A result's folder. Users get CSV files, and exact copies with their types lie in `.data/`."""

import json
import shutil
from collections import UserDict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel

from varimap.analyses.drawings import Drawing, Kind
from varimap.analyses.result import Model, Result, ShownTable, State, Status
from varimap.errors import InputError
from varimap.tables.csv_output import write_csv
from varimap.tables.runs import Layout

R = TypeVar("R", bound=Result)
FINDINGS = "findings.json"


class Exhibit(BaseModel):
    """A figure (`NAME.png`, `NAME.pdf`) or a table (`NAME.csv`) in the folder."""

    name: str
    caption: str
    kind: Kind = "other"
    units: dict[str, str] = {}


class FindingsFile(BaseModel):
    method: str
    experiments: list[str]
    status: Status = "ok"
    synthetic: bool = False
    findings: list[str] = []
    warnings: list[str] = []
    figures: list[Exhibit] = []
    tables: list[Exhibit] = []


def save_state(state: State, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in state.items():
        if isinstance(value, pd.DataFrame):
            value.to_parquet(folder / f"{name}.parquet", index=False)
        else:
            text = json.dumps(value, default=lambda each: np.asarray(each).tolist())
            (folder / f"{name}.json").write_text(text, encoding="utf-8")


class StoredState(UserDict[str, Any]):
    """What `save_state` wrote. Each value is read when it is first asked for."""

    def __init__(self, paths: Iterable[Path]) -> None:
        super().__init__({path.stem: path for path in sorted(paths)})

    @classmethod
    def of(cls, folder: Path) -> "StoredState":
        return cls([*folder.glob("*.parquet"), *folder.glob("*.json")])

    def __getitem__(self, name: str) -> Any:
        if isinstance(path := self.data[name], Path):
            is_table = path.suffix == ".parquet"
            self.data[name] = pd.read_parquet(path) if is_table else json.loads(path.read_bytes())
        return self.data[name]


def save_result(result: Result, folder: Path) -> None:
    """`findings.json` comes last, so a folder that has it is whole."""
    if (
        any(folder.glob("*"))
        and not (folder / FINDINGS).exists()
        and not (folder / ".data").exists()
    ):
        raise InputError("it holds other files; save a result in a folder of its own", file=folder)
    state: dict[str, Any] = {"analysis": result.settings}
    state |= {"layout": result.layout.model_dump()} if result.layout else {}
    state |= {**(result.model.state() if result.model else {}), **result.details, **result.tables}
    _remove_earlier(result, folder)
    save_state(state, folder / ".data")
    for name, table in result.tables.items():
        write_csv(table, folder / f"{name}.csv")
    for name, text in result.files.items():
        (folder / name).write_text(text(folder) if callable(text) else text, encoding="utf-8")
    for name, drawing in result.figures.drawings.items():
        drawing.save(folder / name)
    drawings = result.figures.drawings.items()
    written = FindingsFile(
        method=result.method,
        experiments=result.experiments,
        status=result.status,
        synthetic=bool(result.synthetic),
        findings=result.findings,
        warnings=result.warnings,
        figures=[Exhibit(name=name, caption=d.caption, kind=d.kind) for name, d in drawings],
        tables=[Exhibit(**vars(table)) for table in result.shown],
    )
    files = [f"{name}.{ending}" for name in result.figures for ending in ("png", "pdf")]
    save_state(
        {"files": [*files, *(f"{name}.csv" for name in result.tables), *result.files]},
        folder / ".data",
    )
    (folder / FINDINGS).write_text(written.model_dump_json(indent=1), encoding="utf-8")


def _remove_earlier(result: Result, folder: Path) -> None:
    """An earlier result's tables and figures would pass for this one's. Other files stay."""
    stale = [f"{path.stem}.csv" for path in folder.glob(".data/*.parquet")]
    if (folder / FINDINGS).exists():
        gone = [
            each.name for each in read_findings(folder).figures if each.name not in result.figures
        ]
        stale += [FINDINGS, *(f"{name}.{ending}" for name in gone for ending in ("png", "pdf"))]
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / ".data", ignore_errors=True)


def read_findings(folder: Path) -> FindingsFile:
    if not (folder / FINDINGS).is_file():
        found = (path for each in (folder, folder.parent) for path in each.glob(f"*/{FINDINGS}"))
        beside = ", ".join(sorted(path.parent.name for path in found))
        hint = f"choose from {beside}" if beside else "`varimap run` makes them in results/NAME/"
        raise InputError(f"this is not an analysis's folder; {hint}", file=folder)
    try:
        return FindingsFile.model_validate_json((folder / FINDINGS).read_bytes())
    except ValueError:
        raise InputError("it is damaged; run the study again", file=folder / FINDINGS) from None


def load_into(result: R, folder: Path) -> R:
    written, state = read_findings(folder), StoredState.of(folder / ".data")
    if written.status == "ok" and "analysis" not in state:
        cause = "its tables and model lie in .data/, which is missing; copy the whole folder"
        raise InputError(cause, file=folder)
    result.method, result.experiments = written.method, written.experiments
    result.status, result.synthetic = written.status, written.synthetic
    result.findings, result.warnings = written.findings, written.warnings
    result.shown = [ShownTable(each.name, each.caption, each.units) for each in written.tables]
    for each in written.figures:
        result.figures.drawings[each.name] = Drawing(folder / each.name, each.caption, each.kind)
    frames = list(folder.glob(".data/*.parquet"))
    published = [path for path in frames if (folder / f"{path.stem}.csv").exists()]
    result.tables, result.details = StoredState(published), StoredState({*frames} - {*published})
    result.settings = state.get("analysis", {})
    result.layout = Layout.model_validate(state["layout"]) if "layout" in state else None
    for name in state.get("files", ()):
        if not name.endswith((".csv", ".png", ".pdf")) and (folder / name).is_file():
            result.files[name] = (folder / name).read_text(encoding="utf-8")
    if written.status == "ok" and result.layout:
        result.model = SavedModel(result.settings, state, result.layout, folder)
    return result


class SavedModel(Model):
    """Restored on first use, so that to read a result imports neither its method nor a plug-in."""

    def __init__(
        self, settings: dict[str, Any], state: State, layout: Layout, folder: Path
    ) -> None:
        self._settings, self._state, self._layout, self._folder = settings, state, layout, folder

    @cached_property
    def restored(self) -> Model:
        from varimap.analyses.registry import find_analysis

        # A plug-in's path starts from the working folder, which holds `results/`.
        places = self._folder.resolve().parents
        file = self._settings["method"].rpartition(":")[0]
        start = next((place for place in places if (place / file).is_file()), Path())
        return find_analysis(self._settings, start).restore(self._state, self._layout)

    def with_options(self, **options: Any) -> Model:
        return self.restored.with_options(**options)

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        return self.restored.predict(points)

    def state(self) -> State:
        return self._state
