"""An analysis's folder, as the page shows it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from varimap.analyses.folder import Folder
from varimap.analyses.results import Kind, Results
from varimap.report.images import Picture
from varimap.report.tables import Table, tabulated
from varimap.report.text import Link, clipped, link_to

_LONGEST_SENTENCE = 2000


@dataclass
class Analysed:
    name: str
    results: Results
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    files: list[Link] = field(default_factory=list)


def read_analysis(name: str, path: Path, *, beside: Path) -> Analysed:
    try:
        results = Results.model_validate_json((path / "findings.json").read_bytes())
    except (OSError, ValueError):
        cause = "The analysis did not finish: it left no readable findings.json."
        return Analysed(name, Results(method="", experiments=[], status="failed", warnings=[cause]))
    for sentences in (results.findings, results.warnings):
        sentences[:] = [clipped(text, _LONGEST_SENTENCE) for text in dict.fromkeys(sentences)]
    analysed = Analysed(name, results)
    for figure in sorted(results.figures, key=lambda figure: get_args(Kind).index(figure.kind)):
        png, pdf = path / f"{figure.name}.png", path / f"{figure.name}.pdf"
        if not png.is_file():
            results.warnings.append(f"The figure {png.name} is missing.")
            continue
        links = link_to(png, beside), link_to(pdf, beside) if pdf.is_file() else None
        analysed.pictures.append(Picture(png, clipped(figure.caption, _LONGEST_SENTENCE), *links))
    folder = Folder(path)
    try:
        factors = folder.layout.factors
    except (OSError, ValueError):  # an analysis of several experiments has no one layout
        factors = {}
    for table in results.tables:
        try:
            frame = folder.read(table.name)
        except (OSError, ValueError):
            results.warnings.append(f"The table {table.name} is missing or unreadable.")
            continue
        caption = clipped(table.caption, _LONGEST_SENTENCE)
        analysed.tables.append(tabulated(frame, caption, table.units, factors))
    analysed.files = [link_to(file, beside) for file in sorted(path.glob("*.csv"))]
    return analysed
