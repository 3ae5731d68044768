"""`varimap read`: tables and tools' output as tidy CSV."""

import io
import sys
from typing import Annotated, cast

import typer


def read(
    files: Annotated[list[str], typer.Argument(help="Files, globs, folders or archives.")],
    format: Annotated[
        str | None, typer.Option(help="A tool, a table format, or file.py:Class.")
    ] = None,
    delimiter: Annotated[str | None, typer.Option(help="A character, tab or space.")] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark: . or ,")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as cp1251.")] = None,
    dates: Annotated[str | None, typer.Option(help="day_first, month_first or year_first.")] = None,
    sheet: Annotated[str | None, typer.Option(help="A workbook's sheet.")] = None,
    header: Annotated[int | None, typer.Option(help="The header's line; 0 for none.")] = None,
    wide: Annotated[
        list[str] | None, typer.Option(help="Columns with one run each ('run *'), or false.")
    ] = None,
    time_unit: Annotated[
        str | None, typer.Option(help="Read a table as a noise trace in ns, us, ms or s.")
    ] = None,
    application: Annotated[
        str | None, typer.Option(help="In an ftrace file, the task that noise disturbs.")
    ] = None,
) -> None:
    """Print tables or benchmarks' output as tidy CSV. The format is detected."""
    from varimap.tables.csv_output import write_csv
    from varimap.tables.importing.reading import read_paths

    keys = {"format": format, "delimiter": delimiter, "decimal": decimal, "encoding": encoding}
    more = {"dates": dates, "sheet": sheet, "header": header}
    more |= {"time_unit": time_unit, "application": application}
    table = read_paths(files, keys | more | {"wide": False if wide == ["false"] else wide or None})
    for sentence in (*table.notes, *table.warnings):
        print(sentence, file=sys.stderr)
    if table.units:
        units = ", ".join(f"{name} in {unit}" for name, unit in table.units.items())
        print(f"Units: {units}.", file=sys.stderr)
    # The table is data, so it is UTF-8 whatever the locale, as our files are.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    write_csv(table.frame, sys.stdout)
