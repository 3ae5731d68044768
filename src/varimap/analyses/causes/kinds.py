"""The causes that varimap knows: in a user's words, with what to try and what shows them."""

from typing import NamedTuple

import pandas as pd

from varimap.study.vitals import VITALS

UNEXPLAINED, NODE = "unexplained", "node"


class Kind(NamedTuple):
    words: str
    advice: str = ""
    vitals: tuple[str, ...] = ()
    """Their sum is the cause's trace."""
    shown_as: str = "had {}"
    """How a sentence gives the trace of some runs."""


KINDS = {
    "more_work": Kind(
        "more CPU time",
        "Fix the program's seeds and inputs, and pin it to cores of one kind.",
        ("user", "system"),
        "used {} of CPU time",
    ),
    "cpu_contention": Kind(
        "waiting for a CPU",
        "Give the run CPUs of its own, with taskset or an exclusive node, or use fewer threads.",
        ("cpu_wait",),
        "waited {} for one",
    ),
    "page_faults": Kind(
        "page faults",
        "Reuse memory in place of freeing it, or turn huge pages on or off for every run.",
        ("minor_faults",),
        "had {} faults",
    ),
    "cold_cache": Kind(
        "a cold file cache",
        "Read the inputs before each run, or evict them before each, so that all start alike.",
        ("read_bytes",),
        "read {} from storage",
    ),
    "storage_wait": Kind(
        "waiting for storage",
        "Use a disk that nothing else uses, or flush less often.",
        ("storage_wait",),
        "waited {} for it",
    ),
    "waiting": Kind(
        "sleeping or waiting",
        "Look for a lock, a timer, a retry or a slow server; `strace -T` shows which call waits.",
        ("blocked",),
        "were blocked for {}",
    ),
    "steal": Kind(
        "CPU time taken by the hypervisor",
        "Use a virtual machine with dedicated cores.",
        ("steal",),
        "lost {} of the CPU",
    ),
    "clock": Kind(
        "a slower clock",
        "Ask for a fixed frequency, as with `srun --cpu-freq`, and check the cooling.",
        ("clock",),
        "ran at {}",
    ),
    "memory_pressure": Kind(
        "too little free memory",
        "Ask for more memory, or run less beside it.",
        ("memory_pressure",),
        "ran while the node lacked memory {} of the time",
    ),
    NODE: Kind("the node that it ran on", "Avoid that node, and check it with `each_node`."),
    UNEXPLAINED: Kind("unexplained"),
}


def kind_of(cause: str) -> Kind:
    """Any other name is a signal's, or a vital's that only predicts."""
    return KINDS.get(cause) or Kind(cause, vitals=(cause,))


def trace_of(cause: str, seen: pd.DataFrame) -> "pd.Series[float] | None":
    """What measures the cause itself in each run. `seen` has the vitals and the signals."""
    names = list(kind_of(cause).vitals)
    if not names or not set(names) <= set(seen):
        return None
    trace = seen[names].sum(axis=1, skipna=False)
    return trace - seen["storage_wait"] if cause == "waiting" else trace


def unit_of_trace(cause: str) -> str:
    if cause in ("steal", "memory_pressure"):
        return "%"
    return VITALS[KINDS[cause].vitals[0]].unit if cause in KINDS else ""


def signal_name(name: str) -> str:
    """A signal goes by its own name, unless that is taken."""
    return (
        f"{name}_signal" if name in {*KINDS, *VITALS, "neighbour", "files", "straggler"} else name
    )
