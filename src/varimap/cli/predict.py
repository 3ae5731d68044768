"""`varimap predict`: a fitted model's answers at new points."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from varimap.errors import under


def predict(
    analysis: Annotated[Path, typer.Argument(help="An analysis's folder: results/NAME/ANALYSIS.")],
    points: Annotated[Path, typer.Argument(help="A table with a column for each factor.")],
    slower_than: Annotated[
        str | None,
        typer.Option(help="For a model of whole distributions: add the chance of a slower run."),
    ] = None,
) -> None:
    """Print the points as CSV with `prediction`, `lower` and `upper`. Cells may carry units."""
    from varimap.analyses.result import Result
    from varimap.tables.csv_output import write_csv

    result = Result.load(analysis)
    with under(file=analysis):
        model = result.fitted_model()
    if slower_than is not None:
        with under("--slower-than"):
            result.model = model.with_options(slower_than=slower_than)
    write_csv(result.predict(points), sys.stdout)
