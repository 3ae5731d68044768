"""Runs functions side by side. They need not be picklable, as a plug-in's class is not."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_inherited: list[Callable[[], Any]] = []


def _run(number: int) -> Any:
    return _inherited[number]()


def in_parallel(tasks: Sequence[Callable[[], T]]) -> list[T]:
    """Each in a forked process. A single task runs in this one."""
    if len(tasks) == 1:
        return [tasks[0]()]
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(len(tasks), fork, _inherited.extend, (tasks,)) as pool:
        return list(pool.map(_run, range(len(tasks))))
