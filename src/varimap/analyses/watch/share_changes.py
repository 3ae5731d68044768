"""Changes in a history's bad and slow runs, and what they mean for its other changes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from varimap.analyses.watch.campaigns import Change, History
from varimap.models.changes.shares import share_steps
from varimap.models.stats.excess import chance_of_more
from varimap.models.stats.groups import Ints

BAD, SLOW = "bad runs", "slow runs"
_SUSPECT = 0.1
_CLEAR_LOSS = 0.1


def share_changes(history: History, slow: Ints) -> Iterator[Change]:
    """The steps in each series' share of bad runs, and in its share of slow runs."""
    kinds = {
        BAD: (history.bad, history.tried),
        SLOW: (slow, history.points["runs"].to_numpy()),
    }
    for what, (hits, tried) in kinds.items():
        places = [part.start + np.flatnonzero(tried[part]) for part in history.parts]
        found = share_steps([hits[each] for each in places], [tried[each] for each in places])
        for own, cuts in zip(places, found, strict=True):
            for before, after in pairwise(np.split(own, cuts)):
                was, now = (hits[side].sum() / tried[side].sum() for side in (before, after))
                yield Change(after[0], what, was, now, len(after))


def is_contradicted(changes: pd.DataFrame, history: History, better: str | None) -> np.ndarray:
    """Which changes lose their verdict of better or worse once all the tries count.

    Nothing is better if more runs fail or time out after it. And a level is only better or worse
    if the total of its runs moves the same way. Fewer slow runs are no gain where all became slow.
    """
    contradicted = np.zeros(len(changes), dtype=bool)
    ordered = changes.reset_index(drop=True).sort_values("point")
    for (series, what), rows in ordered.groupby(["series", "what"]):
        part = history.parts[int(str(series))]
        edges = [part.start, *rows["point"], part.stop]
        sides = pairwise(slice(*pair) for pair in pairwise(edges))
        for row, verdict, (before, after) in zip(rows.index, rows["verdict"], sides, strict=True):
            if verdict == "better" and what != BAD:
                counts = [
                    n[side].sum() for side in (after, before) for n in (history.bad, history.tried)
                ]
                contradicted[row] = chance_of_more(*counts)[0] < _SUSPECT
            if what == "level" and better:
                rose = history.overall(after) > history.overall(before)
                agrees = (rose == (better == "higher")) == (verdict == "better")
                contradicted[row] |= not agrees.all()
            if what == SLOW and verdict == "better":
                # Stretches of one length, so that a change of level long after does not count.
                cut, span = after.start, min(after.stop - after.start, after.start - before.start)
                was, now = (history.overall(slice(n, n + span)) for n in (cut - span, cut))
                loss = was - now if better == "higher" else now - was
                contradicted[row] |= (loss > _CLEAR_LOSS * np.abs(was)).all()
    return contradicted
