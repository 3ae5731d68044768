"""What `changes` offers for the first screen."""

from collections.abc import Iterator

import pandas as pd

from varimap.analyses.answers import ASKED_FOR, Answer, Question
from varimap.analyses.watch.commits import between
from varimap.analyses.watch.findings import Timeline, changed, when
from varimap.analyses.wording import plainly
from varimap.figures.labels import shortened

_MOST_OFFERED = 3
_OF_GOOD_NEWS, _OF_THE_PAST = 0.2, 0.2


def weights_now(timeline: Timeline) -> "pd.Series[float]":
    """A change matters most if it is a fault, and if no other has followed it."""
    changes = timeline.changes
    of_shares = (changes["after"] - changes["before"]).abs()
    size = (timeline.weights / (1 + timeline.weights)).where(changes["what"] == "level", of_shares)
    size = (size + ASKED_FOR).where(_are_faults(timeline), _OF_GOOD_NEWS * size)
    return size.where(_still_hold(changes), _OF_THE_PAST * size)


def answers(timeline: Timeline, events: pd.DataFrame, figure: str) -> Iterator[Answer]:
    """Of the weightiest events, each told by its weightiest kind of change."""
    changes, weights = timeline.changes, weights_now(timeline)
    faults, holds = _are_faults(timeline), _still_hold(changes)
    heads = weights.groupby(changes["event"]).idxmax()
    for rank, head in enumerate(weights[heads].nlargest(_MOST_OFFERED).index):
        keys = changes[["event", "what", "verdict"]].assign(is_fault=faults)
        alike = changes[(keys == keys.loc[head]).all(axis=1)]
        event = events[events["event"] == changes["event"][head]].iloc[0]
        start = when(event, timeline)
        commits = between(event.get("previous_commit"), event.get("commit"))
        what = plainly(changed(timeline, alike))
        text = f"{start}, {what}{f', {commits}' * bool(commits)}."
        text += " It changed again later." * (not holds[alike.index].any())
        weight = float(weights[head])
        question: Question = "wrong" if faults[head] else "speed"
        yield Answer(question, text, weight, "history" if rank else figure)
        if not rank and faults[head] and holds[head]:
            yield from _next_steps(start, event["differed"], bool(commits), weight / 2)


def _next_steps(start: str, differed: str, has_commits: bool, weight: float) -> Iterator[Answer]:
    since = start.replace("From", "just before", 1)
    if differed:
        yield Answer("why", f"This was also changed {since}: {shortened(differed, 200)}.", weight)
    step = "`varimap bisect` finds the commit." if has_commits else ""
    yield Answer("action", f"Find out what was changed {since}. {step}".strip(), weight)


def _are_faults(timeline: Timeline) -> "pd.Series[bool]":
    """If the metric has no direction, any change may be one."""
    changes = timeline.changes
    is_new = changes["acknowledged"] == "" if "acknowledged" in changes else True
    is_bad = (
        changes["verdict"] == "worse" if timeline.metric.better else changes["verdict"] != "better"
    )
    return is_bad & is_new


def _still_hold(changes: pd.DataFrame) -> "pd.Series[bool]":
    return changes["point"] == changes.groupby(["series", "what"])["point"].transform("max")
