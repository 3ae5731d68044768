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
of one synchronising collective to the rank's entering the next."""
BARRIERS = "barriers"
"""Columns `interval`; `duration`, from barrier to barrier; and `ideal`, the longest work drawn."""
CLOCKS = "clocks"
"""Columns `node`; `offset`, how far its wall clock is ahead of the first node's; and `error`."""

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
