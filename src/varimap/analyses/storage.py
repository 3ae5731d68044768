"""A result's folder. Users get CSV files, and exact copies with their types lie in `.data/`."""

import json
import shutil
from collections import UserDict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from varimap.analyses.answers import Answer, ReportSection
from varimap.analyses.drawings import Drawing, Kind
from varimap.analyses.model import State
from varimap.errors import InputError
from varimap.tables.csv_output import write_csv

Status = Literal["ok", "skipped", "failed"]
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
    purpose: str = ""
    section: ReportSection = "other"
    answers: list[Answer] = []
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


def write_folder(
    folder: Path,
    written: FindingsFile,
    state: State,
    tables: Mapping[str, pd.DataFrame],
    texts: Mapping[str, str],
    drawings: Mapping[str, Drawing],
) -> None:
    """`findings.json` comes last, so a folder that has it is whole."""
    pictures = [f"{name}.{ending}" for name in drawings for ending in ("png", "pdf")]
    files = [*pictures, *(f"{name}.csv" for name in tables), *texts]
    _remove_earlier_result(folder, but=files)
    save_state({**state, **tables, "files": files}, folder / ".data")
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name, drawing in drawings.items():
        drawing.save(folder / name)
    (folder / FINDINGS).write_text(written.model_dump_json(indent=1), encoding="utf-8")


def _remove_earlier_result(folder: Path, but: Collection[str]) -> None:
    """Its tables and figures would pass for the new one's. The user's own files stay."""
    if not (folder / ".data").exists() and any(folder.glob("[!.]*")):
        raise InputError("it holds other files; save a result in a folder of its own", file=folder)
    for name in {FINDINGS, *StoredState.of(folder / ".data").get("files", ())} - set(but):
        (folder / Path(name).name).unlink(missing_ok=True)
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


def read_folder(folder: Path) -> tuple[FindingsFile, StoredState]:
    written, state = read_findings(folder), StoredState.of(folder / ".data")
    if written.status == "ok" and "analysis" not in state:
        cause = "its tables and model lie in .data/, which is missing; copy the whole folder"
        raise InputError(cause, file=folder)
    return written, state


def tables_in(folder: Path) -> tuple[StoredState, StoredState]:
    """Those that have a CSV file, and the others."""
    frames = {*folder.glob(".data/*.parquet")}
    published = {path for path in frames if (folder / f"{path.stem}.csv").exists()}
    return StoredState(published), StoredState(frames - published)


def texts_in(folder: Path, state: State) -> Iterator[tuple[str, str]]:
    for name in state.get("files", ()):
        if not name.endswith((".csv", ".png", ".pdf")) and (folder / name).is_file():
            yield name, (folder / name).read_text(encoding="utf-8")
