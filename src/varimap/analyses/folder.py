"""An analysis's folder: the only thing that its steps share."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from varimap.tables.csv_output import write_csv
from varimap.tables.runs import Layout


class Folder:
    """`results/NAME/ANALYSIS/`. Users get CSV; exact copies for later steps lie in `.data/`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.private = path / ".data"

    def _new(self, name: str) -> Path:
        self.private.mkdir(parents=True, exist_ok=True)
        return self.private / name

    def write(self, name: str, table: pd.DataFrame) -> None:
        """Publish `NAME.csv`."""
        self.keep(name, table)
        write_csv(table, self.path / f"{name}.csv")

    def keep(self, name: str, table: pd.DataFrame) -> None:
        """Save a table for a later step, without publishing it."""
        table.to_parquet(self._new(f"{name}.parquet"), index=False)

    def has(self, name: str) -> bool:
        return (self.private / f"{name}.parquet").exists()

    def read(self, name: str) -> pd.DataFrame:
        """A table that `write` or `keep` saved, with its types."""
        return pd.read_parquet(self.private / f"{name}.parquet")

    def keep_facts(self, name: str, facts: Any) -> None:
        """Save JSON data for a later step. NumPy values are welcome."""
        text = json.dumps(facts, default=lambda value: np.asarray(value).tolist())
        self._new(f"{name}.json").write_text(text, encoding="utf-8")

    def facts(self, name: str) -> Any:
        return json.loads((self.private / f"{name}.json").read_text(encoding="utf-8"))

    @property
    def layout(self) -> Layout:
        """The layout of `Inputs.runs()`. It is saved before `fit` starts."""
        return Layout.model_validate(self.facts("layout"))
