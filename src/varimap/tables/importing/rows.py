"""Rows that have a table's shape and are not data: blanks, comments, headers again, totals."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varimap.counting import counted
from varimap.errors import InputError
from varimap.tables.importing.header import COMMENT, RULE
from varimap.tables.importing.numbers import is_datum
from varimap.tables.importing.parts import plain

Columns = list[tuple[str, pa.ChunkedArray]]
SECOND_HEADER = "a second header begins a table with other columns; split the file"

_SUMMARY = re.compile(
    r"(?i)((grand )?totals?|sum|mean|average|avg|median|std|stdev|stddev|min|max|summe|gesamt):?"
)


def data_rows(columns: Columns, warnings: list[str]) -> Columns:
    for position, (name, cells) in enumerate(columns):
        columns[position] = name, trimmed(cells)
    columns = [(name, cells) for name, cells in columns if name or cells.null_count < len(cells)]
    if not columns or not len(columns[0][1]):
        raise InputError("has a header but no rows")
    first = columns[0][1]
    drop = _where(pc.is_null(first))
    for _, cells in columns[1:]:
        if drop.any():
            drop &= _where(pc.is_null(cells))
    comments = _where(pc.match_substring_regex(first, f"^{COMMENT}"))
    if len(columns) > 1 and (count := (comments & _where(pc.is_valid(columns[-1][1]))).sum()):
        example = first[int(comments.argmax())].as_py()
        warnings.append(
            f"skipped {counted(count, 'row')} marked as a comment, such as {example!r:.40}"
        )
    drop |= comments
    drop |= _headers_and_rules(columns)
    for row in np.flatnonzero(~drop)[:0:-1][:8]:
        if (label := _summary_label(columns, int(row))) is None:
            break
        warnings.append(f"skipped the row '{label}' at the end, which looks like a summary")
        drop[row] = True
    if drop.all():
        raise InputError("has a header but no rows")
    return [(name, cells.filter(~drop)) for name, cells in columns] if drop.any() else columns


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without padding. An empty cell is null."""
    bare = pc.utf8_trim_whitespace(cells) if any(map(_may_be_padded, cells.chunks)) else cells
    if pc.min(pc.binary_length(bare)).as_py() != 0:
        return bare
    return pc.if_else(pc.equal(bare, ""), None, bare)


def _may_be_padded(cells: pa.Array) -> bool:
    """A look at the raw bytes is far quicker than trimming. Those beyond ASCII are negative."""
    raw = cells.buffers()[2]
    return raw is not None and bool((np.frombuffer(raw, np.int8) <= ord(" ")).any())


def _where(condition: pa.ChunkedArray) -> np.ndarray:
    return np.array(condition.fill_null(False), dtype=bool)


def _headers_and_rules(columns: Columns) -> np.ndarray:
    """Joined files repeat their header. A different one would put numbers under wrong names."""
    names = [plain(name) for name, _ in columns]
    probe = next((cells for name, cells in columns if name), columns[0][1])
    spellings = pa.array([name.lower() for name, _ in columns if name], pa.string())
    suspects = pc.or_(
        pc.is_in(pc.ascii_lower(probe), spellings), pc.match_substring_regex(probe, f"^{RULE}$")
    )
    rows = np.flatnonzero(_where(suspects))
    found = np.zeros(len(probe), dtype=bool)
    if len(rows):
        written = zip(*(cells.take(rows).to_pylist() for _, cells in columns), strict=True)
        for row, values in zip(rows, written, strict=True):
            cells = [plain(value or "") for value in values]
            found[row] = cells == names or all(re.fullmatch(RULE, v or "---") for v in values)
            words = len(values) > 1 and all(value and not is_datum(value) for value in values)
            if not found[row] and (words or sorted(cells) == sorted(names)):
                raise InputError(SECOND_HEADER)
    return found


def _summary_label(columns: Columns, row: int) -> str | None:
    for _, cells in columns:
        if (label := cells[row].as_py()) is not None:
            alone = _SUMMARY.fullmatch(label) and pc.sum(pc.equal(cells, label)).as_py() == 1
            # Beside `sum` and `min`, `max` is one more operation that was timed.
            return str(label) if alone and not _SUMMARY.fullmatch(cells[0].as_py() or "") else None
    return None
