"""The tables that lie beside a runs table."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

_KINDS = ("vitals", "node_vitals", "series", "hardware")


class StoredBeside(Mapping[str, pd.DataFrame]):
    """Reads one only when it is asked for, as most analyses need none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, kind: str) -> Path:
        return self.folder / f"{kind}.parquet"

    def __getitem__(self, kind: str) -> pd.DataFrame:
        if not self.path(kind).exists():
            raise KeyError(kind)
        return pd.read_parquet(self.path(kind))

    def __iter__(self) -> Iterator[str]:
        return (kind for kind in _KINDS if self.path(kind).exists())

    def __len__(self) -> int:
        return sum(1 for _ in self)
