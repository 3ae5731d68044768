"""The report: one HTML file that needs no network and no server."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from varimap.report.analyses import read_analysis
from varimap.report.experiments import read_experiment
from varimap.report.explore.explorer import build_explorer
from varimap.report.images import embed
from varimap.report.text import clipped

MOST_BYTES = 19_000_000
"""Mail servers commonly refuse files past 20 MB."""


def write_report(
    path: Path,
    name: str,
    experiments: Mapping[str, Path],
    analyses: Mapping[str, Path],
    study_text: str,
) -> None:
    """Write the page from the folders of the experiments and analyses, each given by its name.

    A folder that is missing or unreadable becomes a warning, so there is always a report.
    """
    measured = [read_experiment(*entry, beside=path.parent) for entry in experiments.items()]
    analysed = [read_analysis(*entry, beside=path.parent) for entry in analyses.items()]
    explorer = build_explorer(
        experiments,
        {analysis.name: analysis.result for analysis in analysed},
        [table for analysis in analysed for table in analysis.tables],
    )
    environment = Environment(
        loader=PackageLoader("varimap.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    def page() -> bytes:
        text = environment.get_template("report.html").render(
            name=name,
            experiments=measured,
            analyses=analysed,
            explorer=explorer,
            study_text=clipped(study_text, 200_000),
            version=version("varimap"),
        )
        return text.encode("utf-8", errors="replace")

    embed([analysis.pictures for analysis in analysed], MOST_BYTES - len(page()))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(page())
