"""`varimap read`: tables and tools' output as tidy CSV."""

import sys
from typing import Annotated

import typer


def read(files: Annotated[list[str], typer.Argument(help="Files to read.")]) -> None:
    """Print tables or benchmarks' output as tidy CSV."""
    from varimap.tables.csv_output import write_csv
    from varimap.tables.importing import read_runs

    for file in files:
        write_csv(read_runs(file), sys.stdout)
