"""Hardware counters of this process's children, through perf_event_open(2)."""

import ctypes
import os
import platform
import struct
from collections.abc import Mapping

from varimap.measure.vitals.procfs import Vitals

HARDWARE = {"cycles": (0, 0), "instructions": (0, 1)}
"""Each event's type and config."""

_SYSTEM_CALL = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "ppc64le": 319}
# Off here, inherited, and on from a child's exec. Only the program's own code counts, which is all
# that a user may count under the usual `perf_event_paranoid` of 2.
_DISABLED, _INHERIT, _NOT_KERNEL, _NOT_HYPERVISOR, _ENABLE_ON_EXEC = 1, 2, 1 << 5, 1 << 6, 1 << 12
_FLAGS = _DISABLED | _INHERIT | _NOT_KERNEL | _NOT_HYPERVISOR | _ENABLE_ON_EXEC
_DUMMY = (1, 9)
_WITH_TIMES, _CLOSE_ON_EXEC = 3, 8
_ATTRIBUTES = struct.Struct("IIQQQQQ16x")
_READING = struct.Struct("QQQ")

Readings = dict[str, tuple[int, ...]]


class Counters:
    def __init__(self, events: Mapping[str, tuple[int, int]] = HARDWARE) -> None:
        opened = {name: _open(*event, _FLAGS) for name, event in events.items()}
        self._descriptors = {name: each for name, each in opened.items() if each >= 0}
        # Where all its events are inherited, the kernel may swap a process's with its child's, and
        # they then end with the child. One that is not inherited prevents that.
        self._anchor = _open(*_DUMMY, _FLAGS & ~_INHERIT) if self._descriptors else -1

    def read(self) -> Readings:
        return {n: _READING.unpack(os.read(d, _READING.size)) for n, d in self._descriptors.items()}

    def since(self, before: Readings) -> Vitals:
        found: Vitals = {}
        for name, now in self.read().items():
            count, wanted, counting = (a - b for a, b in zip(now, before[name], strict=True))
            # Counters take turns when a profiler wants them too. Few turns give a poor guess.
            if counting and counting >= wanted / 2:
                found[name] = count * wanted / counting
        return found

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.popitem()[1])
        if self._anchor >= 0:
            os.close(self._anchor)
            self._anchor = -1


def _open(kind: int, config: int, flags: int) -> int:
    """A descriptor, or -1."""
    if not (number := _SYSTEM_CALL.get(platform.machine())):
        return -1
    fields = kind, _ATTRIBUTES.size, config, 0, 0, _WITH_TIMES, flags
    attributes = ctypes.create_string_buffer(_ATTRIBUTES.pack(*fields))
    rest = map(ctypes.c_long, (0, -1, -1, _CLOSE_ON_EXEC))
    return int(ctypes.CDLL(None).syscall(number, attributes, *rest))
