"""Finds the processes of a run: the command's descendants, and ranks that a scheduler started."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from varimap.measure import scheduler
from varimap.measure.vitals import procfs
from varimap.measure.vitals.procfs import Stat

_MPI_RANKS = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PALS_RANKID", "ALPS_APP_PE")
_OF_INTEREST = (
    b"PMI",
    b"OMPI_COMM",
    b"PALS",
    b"ALPS",
    b"SLURM",
    b"PBS_J",
    b"LSB_J",
    b"VARIMAP_RUN",
)

Rank = tuple[bool, int]
"""Whether MPI gave the number, as opposed to Slurm, which also numbers MPI's own daemons."""


@dataclass
class Member:
    pid: int
    stat: Stat
    descends: bool = False
    rank: Rank | None = None
    node: str = ""

    def keep_on(self, cpus: Sequence[int]) -> None:
        for thread in procfs.numbered(f"/proc/{self.pid}/task"):
            with contextlib.suppress(OSError):
                os.sched_setaffinity(thread, cpus)


class Members:
    def __init__(self) -> None:
        self._older = procfs.numbered("/proc")
        self._new: dict[int, Member] = {}
        self._last_pid = b""
        self._leader: int | None = None
        self._env: Mapping[str, str] = {}
        self._began, self._launched = 0.0, False
        self.running = 0
        """How many threads of the whole node were ready to run at the last look."""

    def begin(
        self, leader: int | None, env: Mapping[str, str], began: float, launched: bool
    ) -> None:
        """`launched` says that ranks may start outside the leader's tree."""
        self._leader, self._env, self._began, self._launched = leader, env, began, launched
        self._older |= self._new.keys()
        self._older.discard(leader or 0)
        self._new, self._last_pid = {}, b""

    def look(self) -> list[Member]:
        _, _, _, running, last_pid = procfs.read("/proc/loadavg").split() or [b"0"] * 5
        self.running, pids = int(running.partition(b"/")[0]), list(self._new)
        if last_pid != self._last_pid:
            self._last_pid = last_pid
            pids += self._newcomers(int(last_pid))
        for pid in pids:
            self._refresh(pid)
        return [each for each in self._new.values() if each.descends or each.rank]

    def _newcomers(self, last_pid: int) -> list[int]:
        if last_pid == self._leader:
            return [] if self._new else [last_pid]
        present = procfs.numbered("/proc")
        self._older &= present
        return sorted(present - self._older - self._new.keys())

    def _refresh(self, pid: int) -> None:
        stat, known = procfs.stat(f"/proc/{pid}"), self._new.get(pid)
        if stat is None:
            self._new.pop(pid, None)
        elif known and known.stat.name == stat.name:
            known.stat = stat
        elif pid == self._leader:
            self._new[pid] = Member(pid, stat, descends=True)
        else:
            parent = self._new.get(stat(4))
            descends = stat(6) == self._leader or any(m and m.descends for m in (known, parent))
            is_new = stat.born > self._began - procfs.TICK and not stat.is_of_the_kernel
            if descends or (self._launched and is_new):
                # Looked at again whenever its name changes: only then has it its own variables.
                self._new[pid] = self._placed(Member(pid, stat, descends), parent)
            else:
                self._older.add(pid)

    def _placed(self, member: Member, parent: Member | None) -> Member:
        ours, theirs = self._env, _environment(member.pid)
        # One machine can play several nodes. mpiexec may pass on the first node's name, so the
        # eldest process that has one is believed.
        member.node = (parent and parent.node) or theirs.get("SLURMD_NODENAME", "")
        if "VARIMAP_RUN" in theirs:
            is_ours = theirs["VARIMAP_RUN"] == ours.get("VARIMAP_RUN")
        else:
            is_ours = bool(job := scheduler.job_id(ours)) and job == scheduler.job_id(theirs)
        if member.descends or (is_ours and member.node in ("", scheduler.this_node(ours))):
            member.rank = _rank(theirs, ours)
        return member


def _rank(theirs: Mapping[str, str], ours: Mapping[str, str]) -> Rank | None:
    """A number that the command itself started with is only inherited."""
    for name in _MPI_RANKS:
        if name not in ours and theirs.get(name, "").isdecimal():
            return True, int(theirs[name])
    new_step = theirs.get("SLURM_STEP_ID") not in (None, ours.get("SLURM_STEP_ID"))
    number = theirs.get("SLURM_PROCID", "")
    return (False, int(number)) if new_step and number.isdecimal() else None


def _environment(pid: int) -> dict[str, str]:
    entries = procfs.read(f"/proc/{pid}/environ", 2**18).split(b"\0")
    pairs = (os.fsdecode(each).partition("=") for each in entries if each.startswith(_OF_INTEREST))
    return {name: value for name, _, value in pairs}
