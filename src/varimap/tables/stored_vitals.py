"""Writes `vitals.parquet` and `node_vitals.parquet` from the journal."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from varimap.measure.journal import Record
from varimap.tables.ledger import records_of
from varimap.tables.vitals import OF_NODES, OF_RUNS, as_table, by_node, flat, of_run

_CHUNK_ROWS = 50_000


def collect_vitals(
    chosen: pd.DataFrame, journal_folder: Path, results: Path, version: str
) -> list[str]:
    """Writes the tables of the runs in `chosen`, and gives the columns of the first.

    The rows that this `version` of the code wrote before are kept, so only new files are read.
    """
    paths = {kind: results / f"{kind}.parquet" for kind in (OF_RUNS, OF_NODES)}
    parts = {kind: _written(path, version, chosen["run"]) for kind, path in paths.items()}
    known = parts[OF_RUNS][0]["run"].to_pandas() if parts[OF_RUNS] else []
    if not len(known):
        parts[OF_NODES] = []
    rows: dict[str, list[Record]] = {kind: [] for kind in paths}
    for record in records_of(chosen[~chosen["run"].isin(known)], journal_folder):
        if vitals := of_run(record):
            rows[OF_RUNS].append({"run": record["run"], **vitals})
        for node, each in by_node(record).items() if "ranks" in vitals else ():
            own = flat(each) | {"straggler_rank": each["straggler"]}
            del own["straggler"]
            rows[OF_NODES].append({"run": record["run"], "node": node, **own})
        if sum(map(len, rows.values())) >= _CHUNK_ROWS:
            _move(rows, parts)
    _move(rows, parts)
    for kind, path in paths.items():
        path.unlink(missing_ok=True)
        if any(parts[kind]):
            table = pa.concat_tables(parts[kind], promote_options="permissive")
            draft = path.with_suffix(".draft")
            pq.write_table(table.replace_schema_metadata({"version": version}), draft)
            draft.replace(path)
    return pq.read_schema(paths[OF_RUNS]).names if paths[OF_RUNS].exists() else []


def _move(rows: dict[str, list[Record]], parts: dict[str, list[pa.Table]]) -> None:
    for kind, own in rows.items():
        if own:
            parts[kind].append(pa.Table.from_pandas(as_table(own), preserve_index=False))
            own.clear()


def _written(path: Path, version: str, runs: "pd.Series[str]") -> list[pa.Table]:
    if not path.exists() or pq.read_schema(path).metadata != {b"version": version.encode()}:
        return []
    table = pq.read_table(path)
    return [table.filter(table["run"].to_pandas().isin(runs).to_numpy())]
