"""What the study wants, less what the journal has."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

Slot = tuple[int, int]
"""A block and a replicate within it, both from 1."""
Missing = dict[Slot, list[int]]
"""For each slot, the configurations that lack it, by their place in the design."""


class Want(NamedTuple):
    runs: int
    blocks: int
    first_block: int = 1
    """New runs go into the blocks from this one to `blocks`. Earlier blocks are closed."""


def open_slots(taken: frozenset[Slot], want: Want) -> list[Slot]:
    """The slots that bring a configuration up to its total.

    Each goes to the emptiest block, and takes the lowest free number there. So no slot is ever
    renumbered, and a resumed study fills the slots that an unbroken one would.
    """
    filled = dict.fromkeys(range(want.first_block, want.blocks + 1), 0)
    for block, _ in taken:
        if block in filled:
            filled[block] += 1
    last, slots = dict.fromkeys(filled, 0), []
    for _ in range(want.runs - len(taken)):
        block = min(filled, key=filled.__getitem__)
        last[block] += 1
        while (block, last[block]) in taken:
            last[block] += 1
        filled[block] += 1
        slots.append((block, last[block]))
    return slots


def missing_slots(ids: Sequence[str], wants: Mapping[str, Want], done: pd.DataFrame) -> Missing:
    """`done` has the ledger's rows that count as measured."""
    slots = done[[".configuration", "block", "replicate"]].drop_duplicates()
    counts = slots[".configuration"].value_counts().to_dict()
    short = {key for key in ids if counts.get(key, 0) < wants[key].runs}
    taken = defaultdict(list)
    begun = slots[slots[".configuration"].isin(short & counts.keys())]
    for key, block, replicate in begun.to_numpy().tolist():
        taken[key].append((block, replicate))
    alike = defaultdict(list)
    for place, key in enumerate(ids):
        if key in short:
            alike[frozenset(taken.get(key, ())), wants[key]].append(place)
    missing: Missing = defaultdict(list)
    for state, places in alike.items():
        for slot in open_slots(*state):
            missing[slot] += places
    return {slot: sorted(places) for slot, places in sorted(missing.items())}


def slots_of(ids: Sequence[str], rows: pd.DataFrame) -> Missing:
    """The slots that these rows of the ledger lie in."""
    places = {key: place for place, key in enumerate(ids)}
    slots = rows[[".configuration", "block", "replicate"]].drop_duplicates()
    found: Missing = defaultdict(list)
    for key, block, replicate in slots.to_numpy().tolist():
        found[block, replicate].append(places[key])
    return {slot: sorted(found[slot]) for slot in sorted(found)}
