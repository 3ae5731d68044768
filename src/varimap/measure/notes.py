"""Notes in the journal's folder: what a build made, and what is known to be the same thing."""

import contextlib
import json
import os
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from varimap.measure.hardware import Hardware
from varimap.measure.journal import Record


def files(folder: Path) -> list[Path]:
    return sorted(folder.rglob("note.*.json"), key=lambda path: path.name)


def write(folder: Path, note: Record) -> None:
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    name = f"note.{stamp}.{secrets.token_hex(4)}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f".{name}").open("w", encoding="ascii") as draft:
        json.dump({"time": time.time(), **note}, draft, indent=1)
        draft.flush()
        os.fsync(draft.fileno())
    (folder / f".{name}").rename(folder / name)


class Notes:
    def __init__(self, folder: Path) -> None:
        read = []
        for path in files(folder):
            # A damaged note is skipped, so the user is asked about that change again.
            with contextlib.suppress(ValueError):
                note = json.loads(path.read_bytes())
                if isinstance(note, dict) and note.keys() >= {"time", "system"}:
                    read.append(note)
        self.all: list[Record] = sorted(read, key=lambda note: note["time"])

    def last_build(self, product: str, system: str) -> Record | None:
        builds = (n for n in reversed(self.all) if product in n.get("built", ()))
        return next((note for note in builds if note["system"] == system), None)

    @property
    def products(self) -> set[str]:
        return {product for note in self.all for product in note.get("built", ())}

    def canon(self, system: str, campaign: str) -> Callable[[str], str]:
        """Gives one and the same digest for all that stand for the same thing there."""
        parents: dict[str, str] = {}

        def root(digest: str) -> str:
            while digest in parents:
                digest = parents[digest]
            return digest

        for note in self.all:
            if note["system"] == system and note.get("campaign", campaign) == campaign:
                for one, other in note.get("same", ()):
                    if root(one) != root(other):
                        parents[root(other)] = root(one)
        return root

    def same_machines(self, system: str) -> list[list[Hardware]]:
        notes = (note for note in self.all if note["system"] == system and "machines" in note)
        return [[Hardware(**each) for each in note["machines"]] for note in notes]
