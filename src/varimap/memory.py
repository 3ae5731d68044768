"""Hands freed memory back to the system, which allocators otherwise keep for later."""

import contextlib
import ctypes
import gc
import sys
from collections.abc import Iterator


def release() -> None:
    gc.collect()
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    with contextlib.suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)


@contextlib.contextmanager
def without_collection() -> Iterator[None]:
    """For a block that makes millions of small objects, which the collector would visit in vain."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
