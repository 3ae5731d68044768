"""What `causes` offers for the first screen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from varimap.analyses.answers import ASKED_FOR, MINOR, Answer
from varimap.analyses.causes import findings
from varimap.analyses.causes.explanation import Explanation
from varimap.analyses.wording import percent, spoken

_AN_EXPLANATION = 0.3


def answers(found: Explanation, leading: pd.DataFrame) -> Iterator[Answer]:
    """Of the leading cause."""
    subject = f"the run-to-run variation in {spoken(found.metric)}"
    if leading.empty:
        text = f"Nothing that was recorded explains as much as 5% of {subject}."
        yield Answer("why", " ".join([text, *findings.why_vitals_fall_short(found)]), MINOR)
        return
    row: Any = next(leading.itertuples())
    words, is_linked = findings.words_for(found, row.cause), row.evidence == "associated"
    sentences = [
        f"{percent(row.share)} of {subject} (very likely {100 * row.lower:.0f} to "
        f"{100 * row.upper:.0f}%) {'goes with' if is_linked else 'went to'} {words}.",
        *findings.details(found, row.cause),
        *["That is a link, and no proof of a cause."] * is_linked,
    ]
    # A cause of a spread of 1% matters little, however large its share.
    at_stake = row.share * (min(float(found.outcome.std()), 1) if found.values.min() > 0 else MINOR)
    weight = row.share * _AN_EXPLANATION + at_stake
    yield Answer("why", " ".join(sentences), weight, "causes")
    if advice := findings.advice(found, row.cause):
        text = f"{advice} That aims at {words}, {percent(row.share)} of the variation."
        yield Answer("action", text, at_stake)


def with_proof(offered: list[Answer], study: str) -> list[Answer]:
    """The advice also names the study that would prove the cause."""
    proof = f" To prove it: varimap run {study}"
    return [replace(each, text=each.text + proof * (each.question == "action")) for each in offered]


def after_trial(offered: list[Answer], sentence: str, verdict: str) -> list[Answer]:
    """The verdict comes first, and what was refuted is neither explained nor advised."""
    told = Answer(
        "why", sentence.replace(" (CV)", "").replace("the mean", "the average"), ASKED_FOR, "causes"
    )
    return [told, *offered * (verdict != "refuted")]
