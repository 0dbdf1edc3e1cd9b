"""Running kernels on all the cores that this process may use."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Outcome = TypeVar("Outcome")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_every_core(
    work: Callable[[int], Outcome],
    count: int,
    *,
    threads: bool = True,
    stop: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    """`work(i)` for each i below `count`. On an interrupt, `stop` must make running work end."""
    if not threads:
        return [work(index) for index in range(count)]
    with ThreadPoolExecutor(cores()) as pool:
        try:
            return list(pool.map(work, range(count)))
        except BaseException:
            stop()
            raise
