"""Using the second core while the first waits on Polars, NumPy or the disk."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
_AHEAD = 3


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mapped(
    work: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    together: bool = True,
    stop: Callable[[], None] = lambda: None,
) -> list[Value]:
    """What `work`, which should release the GIL, gives for each item; `together` on every core.

    On an error or an interrupt, `stop` is called to make long work end.
    """
    if not together:
        return list(map(work, items))
    with ThreadPoolExecutor(cores()) as pool:
        try:
            return list(pool.map(work, items))
        except BaseException:
            stop()
            raise


def prefetched(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, none of them None, each made while the one before is in use."""
    source = iter(items)
    item = next(source, None)
    with ThreadPoolExecutor(1) as pool:
        while item is not None:
            coming = pool.submit(next, source, None)
            yield item
            item = coming.result()


def mapped_ahead(work: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """As `mapped`, holding only a few items at a time."""
    source, coming = iter(items), deque[Future[Value]]()
    if len(first := list(islice(source, 2))) < 2:
        yield from map(work, first)
        return
    with ThreadPoolExecutor(_AHEAD) as pool:
        for item in chain(first, source):
            coming.append(pool.submit(work, item))
            if len(coming) > _AHEAD:
                yield coming.popleft().result()
        yield from (each.result() for each in coming)


@contextmanager
def meanwhile(chore: Callable[[], object]) -> Iterator[None]:
    """Do a chore on another thread during the block, and wait for it at the end."""
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(chore)
        yield
        done.result()
