"""The busiest of the user's own other programs, by name alone. Other users' are never read."""

import contextlib
import os
import time
from collections import Counter
from collections.abc import Collection

from varimap.measure.vitals import procfs

_BUSY_SHARE, _FEWEST_TICKS = 0.1, 3


class Neighbours:
    def __init__(self) -> None:
        self._passed_over = {os.getpid()}
        self._ticks: dict[int, int] = {}
        self._used: Counter[bytes] = Counter()
        self.looked = 0.0

    def begin(self) -> None:
        if time.monotonic() - self.looked > procfs.TICK:
            self.look(())
        self._used.clear()

    def look(self, members: Collection[int]) -> None:
        present, ticks = procfs.numbered("/proc"), {}
        self._passed_over = (self._passed_over | {*members}) & present
        for pid in present - self._passed_over:
            stat = procfs.stat(f"/proc/{pid}") if pid in self._ticks or _is_own(pid) else None
            if stat is None or stat.is_of_the_kernel:
                self._passed_over.add(pid)
            else:
                ticks[pid] = stat(14) + stat(15)
                self._used[stat.name] += ticks[pid] - self._ticks.get(pid, 0)
        self._ticks, self.looked = ticks, time.monotonic()

    def busiest(self, seconds: float) -> str | None:
        for name, ticks in self._used.most_common(1):
            if ticks >= max(_BUSY_SHARE * seconds / procfs.TICK, _FEWEST_TICKS):
                return name.decode(errors="replace")
        return None


def _is_own(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return os.stat(f"/proc/{pid}").st_uid == os.getuid()  # noqa: PTH116
    return False
