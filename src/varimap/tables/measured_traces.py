"""The traces of measured runs, parsed from the output that the journal keeps."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from varimap.measure.workload import Workload
from varimap.tables.ledger import records_of
from varimap.tables.parsing import Parser
from varimap.tables.traces import Key, as_frame


def measured_traces(
    chosen: pd.DataFrame, journal_folder: Path, workload: Workload
) -> Iterator[tuple[Key, pd.DataFrame]]:
    """Those of the good runs among `chosen`, one at a time."""
    parser = Parser(workload)
    for record in records_of(chosen[chosen["status"] == "ok"], journal_folder):
        for kind, recording in parser.recordings(record).items():
            yield (kind, record["run"]), as_frame(recording)
