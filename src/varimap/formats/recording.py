"""What a run gives besides its results: a long table of events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from varimap.study.fields import Metric

DETOURS = "detours"
"""Noise. Columns `start` and `duration`, and where known `cpu` and `task`. Facts: `span`, the time
watched; `cpus`, those watched; and `cautions`, sentences on what was mended or assumed."""
INTERVALS = "intervals"
"""An application's work. Columns `rank`, `interval` (from 0) and `duration`, the time from the end
of one synchronising collective to the rank's entering the next. Fact: `ranks`, if the
table may hold only the first of them."""
BARRIERS = "barriers"
"""Columns `interval`; `duration`, from barrier to barrier; and `ideal`, the longest work drawn."""
CLOCKS = "clocks"
"""Columns `node`; `offset`, how far its wall clock is ahead of the first node's; and `error`."""
CALLS = "calls"
"""An application's MPI calls, by rank and in order. Columns `rank`, `call`, `start`, `duration`,
`peer` (the other rank, or the root), `tag`, `bytes`, `communicator` (0 is the world), `place` (the
rank's in that) and `request`, which a wait shares with its isend or irecv. Ranks are the world's,
and -1 is none. Facts: `ranks`; `spans`, when each ended; `cut`, whether later calls are missing;
and `cautions`."""
OPERATIONS = "operations"
"""A GOAL schedule. Columns `rank`, `operation`, `peer`, `tag`, `bytes`, `duration` and `line`.
Fact: `ranks`."""
DEPENDENCIES = "dependencies"
"""Columns `leader` and `follower`, which are rows of the operations, and `on_start`."""

NOISE_METRICS = {
    "overhead": Metric(better="lower"),
    "mean_duration": Metric(unit="s", better="lower"),
    "max_duration": Metric(unit="s", better="lower"),
    "mean_interarrival": Metric(unit="s"),
}


@dataclass(frozen=True)
class Recording:
    """Columns of equal length, with times in seconds, and JSON facts about the whole."""

    columns: Mapping[str, Any]
    facts: Mapping[str, Any] = field(default_factory=dict)
