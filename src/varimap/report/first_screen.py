"""The few findings that the page, `report.md` and the terminal open with."""

import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from varimap.analyses.answers import ASKED_FOR, MINOR, VERDICT, Question
from varimap.counting import counted

MOST_FINDINGS = 5
QUESTIONS: dict[Question, str] = {
    "wrong": "Is anything wrong?",
    "fine": "Is anything wrong?",
    "speed": "How fast, and how steady?",
    "why": "Why?",
    "action": "What to do?",
    "other": "What else?",
}
_ENOUGH, _MOST_CHECKS = 3, 3


class Finding(BaseModel):
    question: Question
    text: str
    weight: float
    source: str
    """The analysis or experiment that has the evidence."""
    anchor: str
    """Where that is in the page."""
    figure: str = ""
    scope: list[str] = []
    """What it is limited to, such as one of several experiments, or synthetic data."""

    @property
    def heading(self) -> str:
        return QUESTIONS[self.question]

    @property
    def sentence(self) -> str:
        """With all that must go wherever the text does."""
        return f"[{', '.join(self.scope)}] " * bool(self.scope) + self.text


class FirstScreen(BaseModel):
    findings: list[Finding]
    further_faults: list[Finding] = []
    """What else is wrong."""
    cautions: list[str] = []
    """The warnings of all experiments and analyses, those behind the findings first."""

    @classmethod
    def load(cls, path: Path) -> "FirstScreen":
        return cls.model_validate_json(path.read_bytes())

    @property
    def rest(self) -> str:
        """Such as `2 more problems and 1 caution`."""
        counts = {"more problem": len(self.further_faults), "caution": len(self.cautions)}
        return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def choose(offered: Sequence[Finding], cautions: Sequence[tuple[str, str]]) -> FirstScreen:
    """The weightiest answer to each question, and then the weightiest of the rest.

    `cautions` has pairs of a source and its warning.
    """
    distinct: dict[str, Finding] = {}
    for each in sorted(offered, key=lambda each: -each.weight):
        distinct.setdefault(each.sentence, each)
    ranked = list(distinct.values())
    faults = [each for each in ranked if each.question == "wrong"]
    checks = [each for each in ranked if each.question == "fine"]
    said = [] if faults else checks[:_MOST_CHECKS]
    chosen = faults[:1] or ([_all_clear(said)] if said else [])
    # Nothing may hide the verdict that the study was made for, such as an acceptance.
    chosen += [each for each in ranked if each.weight >= VERDICT and each not in chosen + said]
    for question in ("speed", "why", "action"):
        chosen += [each for each in ranked if each.question == question and each not in chosen][:1]
    for each in ranked:
        least = {"wrong": -math.inf, "fine": ASKED_FOR}.get(each.question, 2 * MINOR)
        is_needed = len(chosen) < _ENOUGH and each.question != "fine"
        if each not in chosen + said and (each.weight >= least or is_needed):
            chosen.append(each)
    del chosen[MOST_FINDINGS:]
    chosen.sort(key=lambda each: list(QUESTIONS).index(each.question))
    sources = {each.source for each in chosen}
    warned = sorted(cautions, key=lambda caution: caution[0] not in sources)
    return FirstScreen(
        findings=chosen,
        further_faults=[each for each in faults if each not in chosen],
        cautions=[f"{source}: {text}" for source, text in warned],
    )


def _all_clear(checks: Sequence[Finding]) -> Finding:
    """It says what was checked, since nothing else is vouched for."""
    alike = all(each.scope == checks[0].scope for each in checks)
    text = " ".join(["No fault was found.", *(c.text if alike else c.sentence for c in checks)])
    return checks[0].model_copy(update={"text": text, "scope": checks[0].scope * alike})
