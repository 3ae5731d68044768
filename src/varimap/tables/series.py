"""The times that runs print for their iterations or phases, as one long table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from varimap.benchmarks.command import as_number, as_shown
from varimap.measure.journal import Record
from varimap.study.series import SeriesSource

SERIES = "series"
_TYPES = {
    "run": "str",
    "series": "category",
    "phase": "category",
    "step": "int32",
    "time": "float64",
}


def series_table(
    records: Iterable[Record], sources: Mapping[str, SeriesSource]
) -> tuple[pd.DataFrame, list[str]]:
    """With warnings. `step` counts a phase's times within a run, from 1."""
    frames, faults = [pd.DataFrame(columns=list(_TYPES))], dict[str, str]()
    for record in records:
        for name, source in sources.items():
            try:
                rows = [(record["run"], name, *step) for step in _steps(record, source)]
            except ValueError as error:
                faults.setdefault(name, str(error))
            else:
                frames.append(pd.DataFrame(rows, columns=list(_TYPES)))
    warnings = [f"Some runs are left out of the series '{n}': {why}." for n, why in faults.items()]
    return pd.concat(frames, ignore_index=True).astype(_TYPES), warnings


def _steps(record: Record, source: SeriesSource) -> Iterator[tuple[str, int, float]]:
    texts = (as_shown(record[stream]) for stream in ("stdout", "stderr"))
    found = next(filter(None, (list(re.finditer(source.pattern, t, re.M)) for t in texts)), None)
    if found is None:
        raise ValueError(f"the pattern '{source.pattern}' matches nothing in their output")
    counts: Counter[str] = Counter()
    for each in found:
        *named, time = each.groups("")
        phase = "".join(named).strip().encode(errors="replace").decode()
        counts[phase] += 1
        yield phase, counts[phase], as_number(time, source.unit)
