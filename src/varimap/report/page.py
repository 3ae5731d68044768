"""The report: one HTML file that needs no network and no server."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from varimap.counting import counted
from varimap.report.analyses import read_analysis
from varimap.report.brief import write_brief
from varimap.report.experiments import read_experiment
from varimap.report.explore.explorer import build_explorer
from varimap.report.first_screen import FirstScreen
from varimap.report.images import embed
from varimap.report.layout import lead_picture, sections_of
from varimap.report.offers import first_screen
from varimap.report.terms import Glossary
from varimap.report.text import clipped

MOST_BYTES = 19_000_000
"""Mail servers commonly refuse files past 20 MB."""


def write_report(
    path: Path,
    name: str,
    experiments: Mapping[str, Path],
    analyses: Mapping[str, Path],
    study_text: str,
    gaps: Mapping[str, Sequence[str]] = {},
) -> FirstScreen:
    """Write the page and its brief from the experiments' and analyses' folders, by name.

    A folder that is missing or unreadable becomes a warning, so there is always a report.
    `gaps` says, by experiment, why runs that were planned are not there.
    """
    measured = [
        read_experiment(each, folder, beside=path.parent, gaps=gaps.get(each, ()))
        for each, folder in experiments.items()
    ]
    analysed = [
        read_analysis(*entry, beside=path.parent, number=number)
        for number, entry in enumerate(analyses.items(), start=1)
    ]
    screen = first_screen(measured, analysed)
    lead, days = lead_picture(screen, analysed), sorted(d for each in measured for d in each.days)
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
            screen=screen,
            lead=lead,
            sections=sections_of(analysed),
            days=" to ".join(dict.fromkeys(days[:1] + days[-1:])),
            glossary=Glossary(),
            counted=counted,
            explorer=explorer,
            study_text=clipped(study_text, 200_000),
            version=version("varimap"),
        )
        return text.encode("utf-8", errors="replace")

    pictures = [[*each.main_pictures, *each.further_pictures] for each in analysed]
    embed([[lead] if lead else [], *pictures], MOST_BYTES - len(page()))
    write_brief(path, name, screen, lead)
    path.write_bytes(page())
    return screen
