"""Splits the wall time of one configuration's runs into named parts.

For one thread, wall time = user + system + wait for a CPU + blocked. Counters then name the parts:
system time that follows page faults is theirs, and so on. Only differences between runs matter, so
a part may be off by a constant.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import lsq_linear

from varimap.models.stats.groups import Floats

UNEXPLAINED, LAUNCH = "unexplained", "launch"
Parts = dict[str, Floats]

# The most seconds that one of each could cost. A counter that only moves with the slow runs, and
# is too small to have slowed them, so gets little.
_A_FAULT, _A_BYTE_READ, _A_BYTE_IN_THE_KERNEL = 5e-4, 2.5e-6, 1e-8
_ON_A_CPU = ("user", "system", "cpu_contention")
_BUSY_DISK = 5e6
_FEWEST_WARM = 5
_MOST_FOR_A_SLOPE = 150


def account(seconds: Floats, vitals: Mapping[str, Floats]) -> Parts:
    """The parts add up to `seconds`. `vitals` has no empty values, but may lack any name."""
    ledger = _Ledger(seconds, vitals)
    ledger.name_the_parts()
    parts = ledger.parts
    parts["more_work"] = parts.pop("user") + parts.pop("system")
    return parts | {UNEXPLAINED: seconds - sum(parts.values())}


def following(part: Floats, counter: Floats, most: float) -> Floats:
    """As much of `part` as follows `counter`, at no more than `most` for each of its units.

    The slope is a weighted median of those between pairs of runs (Theil and Sen), so a second
    cause that strikes some of the same runs does not bend it.
    """
    nothing = np.zeros(len(part))
    if not (np.ptp(counter) and np.ptp(part)):
        return nothing
    if np.corrcoef(part, counter)[0, 1] < max(0.3, 2.3 / np.sqrt(len(part))):
        return nothing
    spaced = np.linspace(0, len(part) - 1, min(len(part), _MOST_FOR_A_SLOPE)).round().astype(int)
    rows = np.argsort(counter)[spaced]
    across, up = (np.subtract.outer(each[rows], each[rows]).ravel() for each in (counter, part))
    across, slopes = across[across > 0], up[across > 0] / across[across > 0]
    slope = np.quantile(slopes, 0.5, weights=across, method="inverted_cdf")
    return np.asarray(np.clip(slope, 0, most) * (counter - counter.min()))


class _Ledger:
    def __init__(self, seconds: Floats, vitals: Mapping[str, Floats]) -> None:
        self.seconds, self.vitals = seconds, vitals
        self.parts = self._of_ranks() if "ranks" in vitals else self._of_threads()
        self.parts["waiting"] = self.parts["waiting"] - self.parts["storage_wait"]

    def __getitem__(self, vital: str) -> Floats:
        return self.vitals.get(vital, np.zeros(len(self.seconds)))

    def _of_threads(self) -> Parts:
        user, system, blocked = self["user"], self["system"], self["blocked"]
        times = _with_usual_waits(user, system, self["cpu_wait"])
        if (times.sum(axis=1) + blocked > 1.1 * self.seconds).any():
            times *= _worth_in_wall_time(times, self.seconds - blocked)
        parts = dict(zip(_ON_A_CPU, times.T, strict=True))
        return parts | {"waiting": blocked, "storage_wait": self["storage_wait"]}

    def _of_ranks(self) -> Parts:
        """A rank that waits for another spins. So work is only what no rank's delay covers."""
        waited, blocked = self["rank_cpu_wait"], self["rank_asleep"] + self["rank_storage_wait"]
        work = self["rank_seconds"] - waited - blocked
        # Ranks that take turns at waiting for a CPU delay the run by more than any one of them.
        in_turn = following(work, self["cpu_wait"] - waited, 1)
        system = self["rank_system"]
        times = _with_usual_waits(work - in_turn - system, system, waited + in_turn)
        return {
            **dict(zip(_ON_A_CPU, times.T, strict=True)),
            "waiting": blocked,
            "storage_wait": self["rank_storage_wait"],
            LAUNCH: self.seconds - self["rank_seconds"],
        }

    def _move(self, amount: Floats, source: str, cause: str) -> None:
        self.parts[source] = self.parts[source] - amount
        self.parts[cause] = self.parts.get(cause, 0) + amount

    def _credit(self, cause: str, source: str, counter: Floats, most: float) -> Floats:
        self._move(amount := following(self.parts[source], counter, most), source, cause)
        return amount

    def name_the_parts(self) -> None:
        usual = float(np.median(self.seconds))
        for source in ("storage_wait", "system"):
            self._credit("memory_pressure", source, usual * self["memory_pressure"], 5)
        missed = self._cold_reads()
        in_the_kernel = self._credit("page_faults", "system", self["minor_faults"], _A_FAULT)
        self._credit("page_faults", "user", in_the_kernel, 0.3)
        self._move(_cold_kernel_time(self.parts["system"], missed), "system", "cold_cache")
        busy = self.parts["user"] + self.parts["system"]
        stolen = np.maximum(busy, 0) * self["steal"] / np.maximum(1 - self["steal"], 0.05)
        self._move(np.clip(self.parts["waiting"], 0, stolen), "waiting", "steal")
        self._slow_cores()

    def _cold_reads(self) -> Floats:
        """Gives the bytes read from storage, where the run did not simply ask for more."""
        missed, asked = (self[name] - self[name].min() for name in ("read_bytes", "asked_bytes"))
        if following(missed, asked, 1).sum() > 0.7 * missed.sum():
            return np.zeros(len(missed))
        self._credit("cold_cache", "system", missed, _A_BYTE_IN_THE_KERNEL)
        quiet = self["other_reads"] + self["other_writes"] < _BUSY_DISK
        cold_waits = _cold_waits(self.parts["storage_wait"], missed, quiet)
        self._move(cold_waits, "storage_wait", "cold_cache")
        # After each read from disk it must queue for a CPU again.
        self._credit("cold_cache", "cpu_contention", cold_waits, 1)
        return np.asarray(missed)

    def _slow_cores(self) -> None:
        counted = self["cycles"].all() and self["user"].all()
        cpu = self["user"] + self["system"]
        # The split of CPU time between user and system is sampled. The sum is exact.
        clock = (
            self["cycles"] / cpu
            if counted and self["system"].sum() < 0.05 * cpu.sum()
            else self["clock"]
        )
        if clock.all():
            self._credit(
                "clock", "user", np.median(self.parts["user"]) * np.median(clock) / clock, 1.2
            )
        if (instructions := self["instructions"]).all():
            user = self.parts["user"]
            self.parts["user"] = following(user, instructions, 5 * np.median(user / instructions))


def _cold_waits(stalled: Floats, missed: Floats, quiet: NDArray[np.bool_]) -> Floats:
    """All that cold runs waited beyond warm ones, as the time of a cold read varies too."""
    cold = missed > 0.1 * missed.max()
    crossed = all(each.any() for each in (cold & quiet, ~cold & quiet, ~cold & ~quiet))
    alike = quiet if crossed else np.ones_like(quiet)
    expected = following(stalled[alike], missed[alike], _A_BYTE_READ)
    if not expected.any() or expected.max() >= 0.99 * _A_BYTE_READ * np.ptp(missed[alike]):
        return np.zeros(len(stalled))
    beyond = stalled - np.median(stalled[alike & ~cold])
    if crossed:
        # A busy disk makes cold reads far slower. What takes both is shared between the two.
        lead = np.median(beyond[cold & quiet]) - np.median(beyond[~cold & ~quiet])
        beyond = np.where(quiet, beyond, np.maximum(beyond + lead, 0) / 2)
    return np.where(cold, beyond, 0)


def _cold_kernel_time(system: Floats, missed: Floats) -> Floats:
    """What no warm run spent in the kernel. Finding memory for the cache is at times very slow."""
    warm = missed <= 0.1 * missed.max()
    beyond = np.where(system > system[warm].max(), system - np.median(system[warm]), 0)
    most = _A_BYTE_IN_THE_KERNEL * missed * (warm.sum() >= _FEWEST_WARM)
    return np.asarray(np.minimum(beyond, most))


def _with_usual_waits(user: Floats, system: Floats, waited: Floats) -> Floats:
    """Where CPUs are always short, more work brings more waiting. That much is the work's."""
    cpu = user + system
    usual = waited.sum() / cpu.sum() if cpu.sum() > 0 else 0
    return np.asarray(np.c_[(1 + usual) * user, (1 + usual) * system, waited - usual * cpu])


def _worth_in_wall_time(times: Floats, busy: Floats) -> Floats:
    """What a second of each kind adds to the run, where threads overlap: between 0 and 1."""
    times, busy = times - times.mean(axis=0), busy - busy.mean()
    scale = max(float(np.linalg.norm(busy)), 1e-12)
    # A new thread that makes the others wait brings CPU time and waiting together. The waiting
    # is what slows the run, so CPU time pays a small price, which settles such ties.
    price = np.diag(0.1 * np.linalg.norm(times, axis=0) * [1, 1, 0])
    fit = lsq_linear(np.r_[times, price] / scale, np.r_[busy, 0, 0, 0] / scale, (0, 1), "bvls")
    return np.asarray(fit.x)
