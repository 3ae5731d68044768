"""A table's columns, from any format, as one tidy frame."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from varimap.errors import InputError
from varimap.study.imports import ImportedFactor, ImportedMetric
from varimap.tables.importing import limits
from varimap.tables.importing.cells import PROTECTED, Context, TextColumn, in_base_unit
from varimap.tables.importing.dates import AmbiguousDates
from varimap.tables.importing.headings import known_unit, name_and_unit
from varimap.tables.importing.parts import Ambiguous, Part, Request, plain
from varimap.tables.importing.rows import Columns
from varimap.tables.importing.wide import made_long

_MANY_ROWS = 10**6
# Campaign 2024.10 is not campaign 2024.1.
_LABELS = dict.fromkeys(["campaign", "host"], ImportedFactor(categorical=True))


def tidy(
    columns: Columns,
    request: Request,
    delimiter: str = "",
    *,
    units: Mapping[str, str] | None = None,
) -> Part:
    """Type the columns and convert their units. `columns` is emptied on the way, to save memory.

    `units` is given for a format that stores types, whose text is therefore meant as text.
    """
    limits.check_columns(len(columns))
    part = Part(pd.DataFrame())
    columns[:] = made_long(columns, request, part.notes, part.warnings)
    context = Context(request, delimiter, warnings=part.warnings)
    headings = _headings([name for name, _ in columns], request, part.warnings)
    bare = Counter(name_and_unit(heading)[0] for heading in headings)
    pending: list[TextColumn] = []
    for heading in headings:
        name, unit = name_and_unit(heading)
        if bare[name] > 1:
            name = heading
        elif name != heading:
            part.headings[heading] = name
        named = request.about(heading, name) or _LABELS.get(plain(name))
        stated = (units or {}).get(heading) or (named and named.unit) or unit
        pending.append(TextColumn(name, columns.pop(0)[1], known_unit(stated) or stated, named))
    for column in pending:
        if _is_text(column):
            context.marks |= column.marks()
    typed = {}
    while pending:
        column = pending.pop(0)
        typed[column.name] = _typed(column, context, stores_types=units is not None)
        is_number = _is_text(column) and typed[column.name].dtype.kind in "iuf"
        if is_number and (levels := column.as_levels()) is not None:
            part.written[column.name] = levels
        if column.unit:
            part.units[column.name] = column.unit
        if len(column.cells) > _MANY_ROWS:
            # NumPy cannot use what Arrow's pool keeps of the columns before.
            pa.default_memory_pool().release_unused()
    part.frame = pd.DataFrame(typed, copy=False)
    return part


def _headings(written: list[str], request: Request, warnings: list[str]) -> list[str]:
    headings: dict[str, None] = {}
    for position, name in enumerate(written, start=1):
        name = " ".join(unicodedata.normalize("NFC", re.sub(PROTECTED, r"\1", name)).split())
        if name in headings:
            if request.about(name, name_and_unit(name)[0]):
                raise InputError(f"two columns are called '{name}'")
            warnings.append(f"a second column '{name}' is read as '{name}_{position}'")
        name = name or f"column_{position}"
        while name in headings:
            name = f"{name}_{position}"
        headings[name] = None
    return list(headings)


def _is_text(column: TextColumn) -> bool:
    return bool(column.cells.type == pa.string())


def _typed(column: TextColumn, context: Context, *, stores_types: bool) -> pd.Series:
    if not _is_text(column):
        values: pd.Series = column.cells.to_pandas()
        if values.dtype.kind in "iuf":
            values, column.unit = in_base_unit(values, column.unit)
        elif values.dtype.kind == "M":
            values = pd.to_datetime(values, utc=True).dt.as_unit("us")
        return values
    try:
        values = column.typed(context)
    except InputError as error:
        if isinstance(error, Ambiguous) and not context.request.uses(column.name):
            if isinstance(error, AmbiguousDates):  # they might have said when the runs were made
                context.warnings.append(f"'{column.name}' is left as text, as {error.cause}")
            return column.as_text()
        raise Ambiguous(f"in '{column.name}', {error.cause}") from None
    is_wanted = column.unit or isinstance(column.named, ImportedMetric) or values.dtype.kind == "M"
    return values if is_wanted or not stores_types else column.cells.to_pandas()
