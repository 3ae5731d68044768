"""Schedules in GOAL, the text format of LogGOPSim and its Schedgen."""

import re
from array import array

import numpy as np

from varimap.errors import InputError
from varimap.formats.base import Format, ToolRun
from varimap.formats.recording import DEPENDENCIES, OPERATIONS, Recording
from varimap.study.fields import Metric

_HEADING = re.compile(r"^[ \t]*num_ranks[ \t]+(\d+)", re.MULTILINE)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_STATEMENT = re.compile(
    r"(?:(?P<label>\w+)\s*:\s*)?"
    r"(?:calc\s*(?P<time>\d+)"
    r"|(?:(?P<send>send)|recv)\s*(?P<size>\d+)\s*b\s*(?(send)to|from)\s*(?P<peer>-1|\d+)"
    r"(?:\s*tag\s*(?P<tag>-1|\d+))?)"
    r"(?:\s*cpu\s*(?P<cpu>\d+))?(?:\s*nic\s*(?P<nic>\d+))?"
    r"|(?P<follower>\w+)\s+(?P<started>i?)requires\s+(?P<leader>\w+)"
    r"|rank\s*(?P<rank>\d+)\s*\{|(?P<close>\})|num_ranks\s+\d+"
)
_KINDS = np.array(["send", "recv", "calc"], dtype=object)
_MOST_RANKS, _LARGEST = 2**24, 2**53


class GoalSchedule(Format):
    name = "goal"
    metrics = {"operations": Metric(), "ranks": Metric()}

    def recognises(self, text: str) -> bool:
        return bool(_HEADING.search(text[:20_000])) and "{" in text

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
        if not (heading := _HEADING.search(text)) or not 0 < int(heading[1]) <= _MOST_RANKS:
            raise InputError(f"a GOAL schedule starts with `num_ranks`, from 1 to {_MOST_RANKS:,}")
        reader = _Reader(int(heading[1]))
        for number, line in enumerate(text.split("\n"), start=1):
            if statement := line.strip():
                reader.take(statement, number)
        return [reader.run()]


class _Reader:
    """A schedule with a part missing would only deadlock or mislead, so any fault refuses it."""

    def __init__(self, ranks: int) -> None:
        self.ranks, self.rank = ranks, -1
        self.seen: set[int] = set()
        self.labels: dict[str, int] = {}
        self.named: list[tuple[str, str, bool, int]] = []
        self.operations, self.links = array("q"), array("q")

    def take(self, statement: str, line: int) -> None:
        if not (found := _STATEMENT.fullmatch(statement)):
            raise InputError(f"line {line} is not GOAL: '{statement:.60}'")
        if found["rank"]:
            rank = self._a_rank(found["rank"], line)
            if self.rank >= 0 or rank in self.seen:
                cause = "comes twice" if self.rank < 0 else f"opens before rank {self.rank}'s `}}`"
                raise InputError(f"line {line}: rank {rank} {cause}")
            self.rank = rank
            self.seen.add(rank)
        elif found.lastindex and self.rank < 0:
            raise InputError(f"line {line} is outside any `rank N {{ }}`")
        elif found["follower"]:
            self.named.append((found["leader"], found["follower"], bool(found["started"]), line))
        elif found["close"]:
            self._close()
        elif found.lastindex:
            self._operation(found, line)

    def _a_rank(self, text: str, line: int) -> int:
        if not 0 <= int(text) < self.ranks:
            raise InputError(f"line {line}: there is no rank {text} among {self.ranks:,}")
        return int(text)

    def _operation(self, found: re.Match[str], line: int) -> None:
        if int(found["cpu"] or 0) or int(found["nic"] or 0):
            raise InputError(f"line {line}: only `cpu 0` and `nic 0` are simulated")
        if label := found["label"]:
            if label in self.labels:
                raise InputError(f"line {line}: rank {self.rank} has the label {label} already")
            self.labels[label] = len(self.operations) // 6
        kind = 2 if found["time"] else 0 if found["send"] else 1
        anyone = kind == 2 or (kind == 1 and found["peer"] == "-1")
        peer = -1 if anyone else self._a_rank(found["peer"], line)
        amount, tag = int(found["time"] or found["size"]), int(found["tag"] or 0)
        if max(amount, tag) > _LARGEST or (tag < 0 and found["send"]):
            raise InputError(f"line {line}: a size, time or tag is out of range")
        self.operations.extend((self.rank, kind, amount, peer, tag, line))

    def _close(self) -> None:
        for leader, follower, started, line in self.named:
            for label in (leader, follower):
                if label not in self.labels:
                    raise InputError(f"line {line}: rank {self.rank} has no label {label}")
            self.links.extend((self.labels[leader], self.labels[follower], started))
        self.rank, self.labels, self.named = -1, {}, []

    def run(self) -> ToolRun:
        if self.rank >= 0:
            raise InputError(f"the schedule is cut short: rank {self.rank} has no closing `}}`")
        if len(self.seen) < self.ranks:
            cause = f"it has {len(self.seen):,} of its {self.ranks:,} ranks"
            raise InputError(
                f"the schedule is cut short: {cause}; an idle one is `rank N {{`, `}}`"
            )
        if not self.operations:
            raise InputError("the schedule has no operations")
        rank, kind, amount, peer, tag, line = np.array(self.operations).reshape(-1, 6).T
        leader, follower, started = np.array(self.links).reshape(-1, 3).T
        operations = {"rank": rank, "operation": _KINDS[kind], "peer": peer, "tag": tag}
        operations |= {"bytes": amount * (kind != 2), "duration": amount * (kind == 2) / 1e9}
        links = {"leader": leader, "follower": follower, "on_start": started == 1}
        return ToolRun(
            results=[{"operations": len(rank), "ranks": self.ranks}],
            recordings={
                OPERATIONS: Recording(operations | {"line": line}, {"ranks": self.ranks}),
                DEPENDENCIES: Recording(links),
            },
        )
