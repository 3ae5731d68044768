"""What a group of processes has used, from looks at them while they live.

The kernel adds a child's CPU time, faults and transfers to its parent's. It does not add the wait
for a CPU, and it keeps no count of time blocked, so those need the looks.
"""

from collections import Counter
from collections.abc import Sequence

from varimap.measure.vitals import procfs
from varimap.measure.vitals.members import Member
from varimap.measure.vitals.procfs import TICK, Vitals

READY, ON_STORAGE, ASLEEP = "ready", "on storage", "asleep"
# Lustre waits in the state I, which is D that does not count towards the load.
_STATES = {b"R": READY, b"D": ON_STORAGE, b"I": ON_STORAGE}
# Fields of /proc/PID/stat: a process's own, and its ended children's.
_FIELDS = {"user": (14, 16), "system": (15, 17), "minor_faults": (10, 11), "major_faults": (12, 13)}
_SWITCHES = {
    "voluntary_switches": b"\nvoluntary_ctxt_switches:",
    "involuntary_switches": b"\nnonvoluntary_ctxt_switches:",
}


class Tally:
    def __init__(self, began: float) -> None:
        self.began = self.looked = began
        self.state, self.ready = READY, 0
        self.max_rss = self.most_ready = 0
        self.threads: dict[int, tuple[float, float]] = {}
        """Each one's seconds on a CPU, and waiting for one, when it was last seen."""
        self._spent: dict[str, float] = dict.fromkeys((READY, ON_STORAGE, ASLEEP), 0.0)
        self._totals: Vitals = {}
        self._switches: dict[int, Vitals] = {}

    def look(self, members: Sequence[Member], now: float, *, totals: bool) -> None:
        """`totals` are needed only where the kernel will not give them at the end."""
        states = Counter(state for member in members for state in self._states(member))
        state = next((each for each in (READY, ON_STORAGE) if states[each]), ASLEEP)
        self._spent[self.state] += (now - self.looked) / 2
        self._spent[state] += (now - self.looked) / 2
        self.state, self.looked, self.ready = state, now, states[READY]
        self.most_ready = max(self.most_ready, self.ready)
        found: Counter[str] = Counter()
        for member in members:
            status = procfs.read(f"/proc/{member.pid}/status")
            self.max_rss = max(self.max_rss, 1024 * procfs.after(status, b"VmHWM:"))
            if totals and status:
                found.update({n: member.stat(a) + member.stat(b) for n, (a, b) in _FIELDS.items()})
                found.update(procfs.transfers(f"/proc/{member.pid}"))
                switches = {n: procfs.after(status, label) for n, label in _SWITCHES.items()}
                self._switches[member.pid] = dict(switches)
        self._totals |= {name: max(n, self._totals.get(name, 0)) for name, n in found.items()}

    def _states(self, member: Member) -> list[str]:
        folder, states = f"/proc/{member.pid}", []
        alone = member.stat(20) == 1
        for thread in [member.pid] if alone else procfs.numbered(f"{folder}/task"):
            place = f"{folder}/task/{thread}"
            if times := procfs.scheduled(place):
                self.threads[thread] = times
            if stat := member.stat if thread == member.pid else procfs.stat(place):
                states.append(_STATES.get(stat.state, ASLEEP))
        return states

    @property
    def asleep(self) -> float:
        return self._spent[ASLEEP]

    def totals(self) -> Vitals:
        """As of the last look."""
        found = {n: v * TICK if n in ("user", "system") else v for n, v in self._totals.items()}
        seen = sum(running for running, _ in self.threads.values())
        if "user" in found:  # ticks are rounded down, and the threads' own times are not
            found["user"] = max(found["user"], seen - found["system"])
        switches = {n: sum(each[n] for each in self._switches.values()) for n in _SWITCHES}
        return found | switches if found else {}

    def waits(self, cpu: float, ended: float, leader: int | None = None) -> Vitals:
        """`cpu` is all the CPU time until `ended`. The leader's times are final, if it is given."""
        seconds, found = ended - self.began, dict[str, float]()
        spent = self._spent | {self.state: self._spent[self.state] + ended - self.looked}
        idle = blocked = spent[ON_STORAGE] + spent[ASLEEP]
        if self.threads:
            running, waiting = map(sum, zip(*self.threads.values(), strict=True))
            final = self.threads.get(leader or 0, (0.0, 0.0))
            # What was not seen is taken to have waited as much as the like of it that was.
            others = running - final[0], waiting - final[1]
            like = others if others[0] > 0.05 * (cpu - final[0]) else (running, waiting)
            unseen = max(cpu - running, 0) * like[1] / max(like[0], 1e-3)
            found["cpu_wait"] = waiting + min(unseen, seconds * max(self.most_ready, 1))
            rest = seconds - cpu - found["cpu_wait"]
            in_turn = self.most_ready <= 1 and rest > -0.02 * seconds
            blocked = max(rest, 0) if in_turn else max(rest, idle)
        found["blocked"] = blocked
        # Time that no look saw blocked may be stolen, or many short waits.
        stored = spent[ON_STORAGE] * min(blocked / idle, 2) if idle else 0
        return found | {"storage_wait": stored, "threads": max(self.most_ready, 1)}
