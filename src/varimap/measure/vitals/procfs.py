"""Reads the kernel's small files. Any may be absent, forbidden, or gone with its process."""

import os
from typing import NamedTuple

TICK = 1 / os.sysconf("SC_CLK_TCK")
PAGE = os.sysconf("SC_PAGE_SIZE")
_KERNEL_THREAD = 0x00200000

Vitals = dict[str, float]


def read(path: str, most: int = 8192) -> bytes:
    """Without Python's file objects, which take three times as long as the read."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return b""
    try:
        text = chunk = os.read(descriptor, most)
        # A long listing comes a page at a time, and each page ends with a whole line.
        while len(chunk) > PAGE // 2 and len(text) < most:
            text += (chunk := os.read(descriptor, most - len(text)))
    except OSError:
        return b""
    finally:
        os.close(descriptor)
    return text


def after(text: bytes, label: bytes) -> int:
    """The number that follows a label, or 0."""
    start = text.find(label)
    return int(text[start + len(label) : start + len(label) + 40].split()[0]) if start >= 0 else 0


def numbered(folder: str) -> set[int]:
    try:
        return {int(name) for name in os.listdir(folder) if name.isdigit()}  # noqa: PTH208
    except OSError:
        return set()


class Stat(NamedTuple):
    """A line of /proc/PID/stat. proc(5) numbers its fields from 1."""

    name: bytes
    fields: list[bytes]

    def __call__(self, number: int) -> int:
        return int(self.fields[number - 3])

    @property
    def state(self) -> bytes:
        return self.fields[0]

    @property
    def is_of_the_kernel(self) -> bool:
        return bool(self(9) & _KERNEL_THREAD)

    @property
    def born(self) -> float:
        """In seconds since the machine started, rounded down to a tick."""
        return self(22) * TICK


def stat(folder: str) -> Stat | None:
    before, _, rest = read(f"{folder}/stat").rpartition(b")")
    return Stat(before.partition(b"(")[2], rest.split()) if before else None


def scheduled(folder: str) -> tuple[float, float] | None:
    """A thread's seconds on a CPU, and waiting for one."""
    words = read(f"{folder}/schedstat").split()
    return (int(words[0]) / 1e9, int(words[1]) / 1e9) if words else None


def transfers(folder: str) -> Vitals:
    """A process's, with those of the children that it has waited for."""
    text = read(f"{folder}/io")
    labels = {
        "asked_bytes": b"rchar:",
        "read_bytes": b"\nread_bytes:",
        "write_bytes": b"\nwrite_bytes:",
    }
    return {name: after(text, label) for name, label in labels.items()} if text else {}
