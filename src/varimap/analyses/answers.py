"""What an analysis offers for the report's first screen."""

from dataclasses import dataclass
from typing import Literal

Question = Literal["wrong", "fine", "speed", "why", "action", "other"]
"""`fine` answers "is anything wrong?" with a check that found nothing."""
ReportSection = Literal["wrong", "speed", "why", "action", "predict", "paper", "other"]

ASKED_FOR = 1.0
"""The weight of a verdict that the study asked for. Few measured shares exceed it."""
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
