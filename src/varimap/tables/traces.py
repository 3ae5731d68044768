"""Runs' traces, kept beside the runs table as `traces/KIND/RUN.parquet`."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

import pandas as pd

from varimap.formats.recording import Recording

Key = tuple[str, str]
"""A trace's kind, and its run's id."""
Traces = Mapping[Key, pd.DataFrame]
"""Each frame's `attrs` hold its recording's facts."""


def as_frame(recording: Recording) -> pd.DataFrame:
    frame = pd.DataFrame(dict(recording.columns))
    frame.attrs.update(recording.facts.items())
    return frame


class StoredTraces(Traces):
    """Reads a trace only when it is asked for, as together they may not fit in memory."""

    def __init__(self, runs_file: Path) -> None:
        self.folder = runs_file.parent / "traces"

    def _path(self, key: Key) -> Path:
        return self.folder / key[0] / f"{quote(key[1], safe='')}.parquet"

    def __getitem__(self, key: Key) -> pd.DataFrame:
        if key not in self:
            raise KeyError(key)
        return pd.read_parquet(self._path(key))

    def __contains__(self, key: object) -> bool:
        return isinstance(key, tuple) and self._path(key).exists()

    def __iter__(self) -> Iterator[Key]:
        paths = sorted(self.folder.glob("*/*.parquet"))
        return ((path.parent.name, unquote(path.stem)) for path in paths)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def move_beside(self, runs_file: Path) -> None:
        shutil.rmtree(target := StoredTraces(runs_file).folder, ignore_errors=True)
        if self.folder.exists():
            self.folder.replace(target)

    def replace(self, traces: Iterable[tuple[Key, pd.DataFrame]]) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        for key, frame in traces:
            self._path(key).parent.mkdir(parents=True, exist_ok=True)
            frame.to_parquet(self._path(key), index=False)
