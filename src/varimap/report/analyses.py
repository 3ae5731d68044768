"""An analysis's folder, as the page shows it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from varimap.analyses.drawings import Kind
from varimap.analyses.result import Result
from varimap.report.images import Picture
from varimap.report.tables import Table, tabulated
from varimap.report.text import Link, clipped, link_to

_LONGEST_SENTENCE = 2000
_FEWEST_SHOWN = 2


@dataclass
class Analysed:
    name: str
    anchor: str
    result: Result
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    files: list[Link] = field(default_factory=list)
    pages: list[Link] = field(default_factory=list)

    @property
    def main_pictures(self) -> list[Picture]:
        """Those that its answers point to, or else its first. A paper is its figures."""
        if self.result.section in ("paper", "other"):
            return self.pictures
        named = {answer.figure for answer in self.result.answers}
        ranked = sorted(self.pictures, key=lambda each: each.path.stem not in named)
        return ranked[: max(sum(each.path.stem in named for each in ranked), _FEWEST_SHOWN)]

    @property
    def further_pictures(self) -> list[Picture]:
        main = {each.path for each in self.main_pictures}
        return [each for each in self.pictures if each.path not in main]

    @property
    def settings(self) -> str:
        given = self.result.settings.items()
        own = [f"{key}: {value}" for key, value in given if key not in ("method", "experiment")]
        return clipped("\n".join(own), _LONGEST_SENTENCE)


def read_analysis(name: str, path: Path, *, beside: Path, number: int) -> Analysed:
    anchor = f"analysis-{number}"
    try:
        result = Result.load(path)
    except (OSError, ValueError):
        cause = "The analysis did not finish: it left no readable findings.json."
        return Analysed(name, anchor, Result(status="failed", warnings=[cause]))
    for sentences in (result.findings, result.warnings):
        sentences[:] = [clipped(text, _LONGEST_SENTENCE) for text in dict.fromkeys(sentences)]
    analysed = Analysed(name, anchor, result)
    drawings = result.figures.drawings.items()
    for stem, figure in sorted(drawings, key=lambda item: get_args(Kind).index(item[1].kind)):
        png, pdf = path / f"{stem}.png", path / f"{stem}.pdf"
        if not png.is_file():
            result.warnings.append(f"The figure {png.name} is missing.")
            continue
        links = link_to(png, beside), link_to(pdf, beside) if pdf.is_file() else None
        analysed.pictures.append(Picture(png, clipped(figure.caption, _LONGEST_SENTENCE), *links))
    factors = result.schema.factors if result.schema else {}
    for table in result.shown:
        try:
            frame = result.table(table.name)
        except (OSError, ValueError, KeyError):
            result.warnings.append(f"The table {table.name} is missing or unreadable.")
            continue
        caption = clipped(table.caption, _LONGEST_SENTENCE)
        analysed.tables.append(tabulated(frame, caption, table.units, factors))
    analysed.files = [link_to(file, beside) for file in sorted(path.glob("*.csv"))]
    analysed.pages = [link_to(file, beside) for file in sorted(path.glob("*.html"))]
    return analysed
