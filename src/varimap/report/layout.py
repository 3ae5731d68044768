"""Where each analysis and figure goes in the page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from varimap.analyses.answers import ReportSection
from varimap.report.analyses import Analysed
from varimap.report.first_screen import QUESTIONS, FirstScreen
from varimap.report.images import Picture

_TITLES: dict[ReportSection, str] = {
    "wrong": QUESTIONS["wrong"],
    "speed": QUESTIONS["speed"],
    "why": QUESTIONS["why"],
    "action": QUESTIONS["action"],
    "paper": "Does the paper hold?",
    "predict": "What about other settings?",
    "other": QUESTIONS["other"],
}


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    analyses: list[Analysed]


def sections_of(analyses: Sequence[Analysed]) -> list[Section]:
    """Those with something to show. `wrong` always has, if only that nothing failed."""
    shown = [each for each in analyses if each.result.status == "ok" or each.result.findings]
    sections = [
        Section(anchor, title, [each for each in shown if each.result.section == anchor])
        for anchor, title in _TITLES.items()
    ]
    return [each for each in sections if each.analyses or each.anchor == "wrong"]


def lead_picture(screen: FirstScreen, analyses: Sequence[Analysed]) -> Picture | None:
    """That of the weightiest finding whose analysis has any."""
    by_name = {each.name: each for each in analyses}
    for finding in sorted(screen.findings, key=lambda each: -each.weight):
        if (analysis := by_name.get(finding.source)) and analysis.pictures:
            named = (each for each in analysis.pictures if each.path.stem == finding.figure)
            return replace(next(named, analysis.main_pictures[0]))
    return next((replace(each.main_pictures[0]) for each in analyses if each.pictures), None)
