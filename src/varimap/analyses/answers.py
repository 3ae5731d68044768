"""What an analysis offers for the report's first screen."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from varimap.errors import InputError, unknown

Question = Literal["wrong", "fine", "speed", "why", "action", "other"]
"""`fine` answers "is anything wrong?" with a check that found nothing."""
ReportSection = Literal["wrong", "speed", "why", "action", "predict", "paper", "other"]

VERDICT = 3.0
"""The weight of what a study exists to decide. It is always shown."""
ASKED_FOR = 1.0
"""The weight of a result that the study asked for. Few measured shares exceed it."""
MINOR = 0.05
"""The weight of what is worth saying only where there is little else."""


@dataclass(frozen=True)
class Answer:
    question: Question
    text: str
    """A sentence or two, with a number in the user's units and no term of statistics."""
    weight: float = 0.0
    """How much it matters: about the share of performance at stake."""
    figure: str = ""
    """The name of the figure that shows it."""

    def __post_init__(self) -> None:
        if self.question not in get_args(Question):
            raise InputError(unknown("question", self.question, get_args(Question)))
        # A share of nothing is infinite or undefined, and JSON can hold neither.
        if not math.isfinite(self.weight):
            object.__setattr__(self, "weight", ASKED_FOR if self.weight > 0 else 0.0)
