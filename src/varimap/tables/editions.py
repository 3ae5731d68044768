"""Sorts a campaign's runs by what they were runs of, where that changed on the way."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.measure.fingerprints import CHANGED, MADE
from varimap.measure.journal import Record
from varimap.measure.named_files import is_of_the_node
from varimap.measure.notes import Notes
from varimap.measure.workload import Workload
from varimap.tables import marks
from varimap.tables.ledger import Ledger
from varimap.tables.runs import APART

_PASS = ["system", "campaign"]
# A user's edit during a run looks like a write by the run. So a file counts as an output only after
# it has changed in several runs.
_WRITES_OF_AN_OUTPUT = 3


class Thing(NamedTuple):
    """What has one digest in runs of one edition."""

    mark: str
    scope: str = ""


class Place(NamedTuple):
    """Which program a name stands for in one configuration."""

    key: str
    of_the_node: bool


@dataclass
class Sighting:
    """Runs of one job that have the same marks."""

    number: int
    configuration: str
    host: str
    header: Record
    runs: int
    good: bool
    started: float
    marks: marks.Marks


Digests = dict[Thing, str]


@dataclass(frozen=True)
class Clues:
    """What only the study can say, asked where the journal shows a difference."""

    place: Callable[[str, str], Place]
    """From a configuration and a program's name."""
    written_elsewhere: Callable[[], Collection[str]]
    """The marks of the files that the study's other experiments write."""
    present: Callable[[str, str], str | None]
    """From a configuration and the mark of its command, the digest that it would have now."""


class Pass:
    """The runs on one system in one campaign."""

    def __init__(
        self, seen: list[Sighting], canon: Callable[[str], str], clues: Clues, *, prepares: bool
    ) -> None:
        self.seen, self.canon, self.clues = sorted(seen, key=lambda s: s.started), canon, clues
        self._values = _values_by_mark(each for each in seen if each.good)
        ignored = outputs(seen) | (self._remade() if prepares else set())
        if any(mark.startswith("file:") for mark in self._several - ignored):
            ignored |= set(clues.written_elsewhere())
        self._ignored = ignored | {marks.program_of(each) for each in ignored}

    @cached_property
    def _several(self) -> set[str]:
        return {mark for mark, values in self._values.items() if len(values) > 1}

    def _remade(self) -> set[str]:
        """The programs that changed within an invocation, which is then a set-up's doing."""
        invocations = defaultdict(list)
        for each in self.seen:
            invocations[each.header.get("invocation")].append(each)
        found = (item for seen in invocations.values() for item in _values_by_mark(seen).items())
        return {mark for mark, values in found if len(values) > 1 and mark.startswith("program:")}

    def digests(self, sighting: Sighting) -> Digests:
        """A program that only ever failed is not counted: mending it is no change."""
        return {
            Thing(mark, self._scope(mark, sighting)): self.canon(value)
            for mark, value in sighting.marks.items()
            if mark not in self._ignored and value in self._values.get(mark, ())
        }

    def _scope(self, mark: str, sighting: Sighting) -> str:
        kind, _, name = mark.partition(":")
        if mark not in self._several or kind not in ("program", "file"):
            return ""
        place = Place("", is_of_the_node(name))
        if kind == "program":
            place = self.clues.place(sighting.configuration, name)
        on_a_cluster = sighting.header.get("placement") != "one machine"
        return place.key + (f" {sighting.host}" if place.of_the_node and on_a_cluster else "")

    def newest(self, among: Iterable[Sighting]) -> dict[Thing, tuple[str, Sighting]]:
        """For each thing the digest that appeared last, and where."""
        found, known = {}, set()
        for sighting in (each for each in among if each.good):
            for item in self.digests(sighting).items():
                if item not in known:
                    known.add(item)
                    found[item[0]] = item[1], sighting
        return found

    @cached_property
    def editions(self) -> list[list[Sighting]]:
        """Newest first. A run belongs to the newest that nothing about it contradicts."""
        found, left, wanted = [], self.seen, self._present_commands()
        while left and (self._several or wanted):
            wanted = {thing: each[0] for thing, each in self.newest(left).items()} | wanted
            fits = [self._fits(each, wanted) for each in left]
            # In merged journals no run may have the newest digest of everything. The last run then
            # decides.
            if not any(fits):
                wanted |= self.digests(left[-1])
                fits = [self._fits(each, wanted) for each in left]
            found.append([each for each, fit in zip(left, fits, strict=True) if fit])
            left, wanted = [each for each, fit in zip(left, fits, strict=True) if not fit], {}
            if not self._several and left:
                return [*found, left]
        return found or [self.seen]

    def _fits(self, sighting: Sighting, wanted: Digests) -> bool:
        return all(wanted.get(k, v) == v for k, v in self.digests(sighting).items())

    def _present_commands(self) -> Digests:
        """Each configuration has a command of its own, so only the present ones link them."""
        recorded = [
            (thing, digest, self.clues.present(each.configuration, thing.mark))
            for each in self.seen
            for thing, digest in self.digests(each).items()
            if thing.mark.startswith(("command:", "outline:"))
        ]
        now = {thing: self.canon(present) for thing, _, present in recorded if present}
        return now if any(now.get(thing) == digest for thing, digest, _ in recorded) else {}

    def differences(self) -> dict[Thing, list[str]]:
        """The things that have had several digests."""
        found: dict[Thing, dict[str, None]] = defaultdict(dict)
        for each in self.seen:
            for thing, digest in self.digests(each).items():
                found[thing][digest] = None
        for thing, digest in self._present_commands().items():
            found[thing][digest] = None
        return {thing: list(digests) for thing, digests in found.items() if len(digests) > 1}


def _values_by_mark(seen: Iterable[Sighting]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for each in seen:
        for mark, value in each.marks.items():
            if value not in (CHANGED, MADE):
                values[mark].add(value)
    return values


def outputs(seen: Collection[Sighting]) -> set[str]:
    """The marks of the files that the runs, or the steps around them, write."""
    found = set()
    runs: Counter[tuple[str, str]] = Counter()
    writes: Counter[tuple[str, str]] = Counter()
    for each in seen:
        for mark, value in each.marks.items():
            found |= {mark} if value == MADE else set()
            for key in ((mark, ""), (mark, each.configuration)):
                runs[key] += each.runs
                writes[key] += each.runs * (value == CHANGED)
    programs = {mark for mark, _ in runs if mark.startswith("program:")}
    for (mark, configuration), count in (+writes).items():
        mostly = 2 * count > runs[mark, configuration] and (count > 1 or not configuration)
        if mostly or (count >= _WRITES_OF_AN_OUTPUT and marks.program_of(mark) not in programs):
            found.add(mark)
    return found


class Editions:
    def __init__(
        self, rows: pd.DataFrame, ledger: Ledger, workload: Workload, notes: Notes, clues: Clues
    ) -> None:
        self._numbers, seen = sightings(rows, ledger, by_configuration=False)
        found = (item for each in seen.values() for item in _values_by_mark(each).items())
        if any(len(values) > 1 for _, values in found) or _has_writes(rows):
            self._numbers, seen = sightings(rows, ledger, by_configuration=True)
        prepares = bool(workload.experiment.setup or workload.experiment.before_run)
        self.passes = {
            (system, campaign): Pass(
                each, notes.canon(system.partition(APART)[0], campaign), clues, prepares=prepares
            )
            for (system, campaign), each in seen.items()
        }

    def ages(self) -> NDArray[np.int32]:
        """For each row, how many newer editions its campaign has."""
        ages = np.zeros(self._numbers.max(initial=0) + 1, dtype=np.int32)
        for each in self.passes.values():
            for age, edition in enumerate(each.editions):
                ages[[sighting.number for sighting in edition]] = age
        return ages[self._numbers]


def _has_writes(rows: pd.DataFrame) -> bool:
    return any(CHANGED in json.loads(each).values() for each in rows[".marks"].cat.categories)


def sightings(
    rows: pd.DataFrame, ledger: Ledger, *, by_configuration: bool
) -> tuple[NDArray[np.intp], Mapping[tuple[str, str], list[Sighting]]]:
    """Each row's sighting by its number, and the sightings of each system and campaign."""
    keys = [*_PASS, ".file", ".marks", "host", ".exited_well"]
    groups = rows.groupby([*keys, *[".configuration"] * by_configuration], dropna=False, sort=False)
    numbers = np.asarray(groups.ngroup(), dtype=np.intp)
    firsts = rows.iloc[np.unique(numbers, return_index=True)[1]]
    counts = (groups["run"].nunique() if by_configuration else groups.size()).tolist()

    @cache
    def job(file: str) -> tuple[Record, marks.Marks]:
        header = ledger.files[file]["header"]
        return (header, marks.of_job(header)) if header else ({}, {})

    seen = defaultdict(list)
    listed = firsts[[*keys, ".configuration", "started"]].itertuples(index=False, name=None)
    for number, (system, campaign, file, own, host, good, key, started) in enumerate(listed):
        header, shared = job(file)
        all_marks = shared | json.loads(own)
        seen[system, campaign].append(
            Sighting(number, key, host, header, counts[number], good, started, all_marks)
        )
    return numbers, seen
