"""A job's intervals, with those of like length taken together."""

from dataclasses import dataclass

import numpy as np

from varimap.models.noise.trace import Floats

_MOST_KINDS, _FINEST = 12, np.log(1.25)


@dataclass(frozen=True)
class Kind:
    """Intervals that share a model."""

    count: int
    work: Floats
    """Each recorded rank's mean work, the slowest first. More ranks repeat the pattern."""

    @property
    def length(self) -> float:
        return float(self.work[0])


def kinds_of(work: Floats) -> list[Kind]:
    """From a table of intervals x ranks, the shortest first. The total length is kept."""
    ordered = -np.sort(-work[work.max(axis=1) > 0], axis=1)
    size = np.log(ordered[:, 0] / ordered[:, 0].min())
    group = (size / max(_FINEST, size.max() * 1.001 / _MOST_KINDS)).astype(int)
    members = (ordered[group == each] for each in np.unique(group))
    return [Kind(len(rows), rows.mean(axis=0)) for rows in members]
