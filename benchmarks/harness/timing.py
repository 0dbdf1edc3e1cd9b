"""Warm timing: the median wall time of several calls, after one that is not counted."""

import gc
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Timed(NamedTuple):
    seconds: float
    value: Any


def once(call: Callable[[], Any]) -> Timed:
    """Time one call. The garbage collector is off, as it would punish whoever returns objects."""
    gc.collect()
    gc.disable()
    try:
        start = time.perf_counter()
        value = call()
        return Timed(time.perf_counter() - start, value)
    finally:
        gc.enable()


def warm_samples(call: Callable[[], Any], repeats: int) -> Iterator[Timed]:
    """Each of `repeats` timed calls, after one that compiles and fills caches."""
    call()
    for _ in range(repeats):
        yield once(call)


def warm(call: Callable[[], Any], repeats: int) -> Timed:
    """The median time of the warm samples, and what the last one returned."""
    seconds = []
    for sample in warm_samples(call, repeats):
        seconds.append(sample.seconds)
    return Timed(statistics.median(seconds), sample.value)
