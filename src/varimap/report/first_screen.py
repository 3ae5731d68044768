"""The few findings that the page, `report.md` and the terminal open with."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from varimap.analyses.answers import ASKED_FOR, MINOR, Question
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
    experiment: str = ""
    """Named only in a study that has several."""
    synthetic: bool = False

    @property
    def heading(self) -> str:
        return QUESTIONS[self.question]

    @property
    def sentence(self) -> str:
        """With all that must go wherever the text does."""
        marks = [self.experiment] * bool(self.experiment) + ["synthetic data"] * self.synthetic
        return f"[{', '.join(marks)}] " * bool(marks) + self.text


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
    chosen = faults[:1] or ([_all_clear(checks)] if checks else [])
    for question in ("speed", "why", "action"):
        chosen += [each for each in ranked if each.question == question][:1]
    for each in ranked:
        is_worth_it = each.weight > MINOR or len(chosen) < _ENOUGH or each.question == "wrong"
        # A fault elsewhere must not hide the check that the study was made for.
        stands_alone = bool(faults) and each.weight >= ASKED_FOR
        is_said = each in chosen or (each.question == "fine" and not stands_alone)
        if len(chosen) < MOST_FINDINGS and is_worth_it and not is_said:
            chosen.append(each)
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
    first = checks[0]
    said = [each for each in checks if each.experiment in ("", first.experiment)][:_MOST_CHECKS]
    text = " ".join(["No fault was found.", *(each.text for each in said)])
    return first.model_copy(update={"text": text, "synthetic": any(c.synthetic for c in said)})
