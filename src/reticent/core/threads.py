"""Using the second core while the first waits on Polars, NumPy or the disk."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


def prefetched(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, none of them None, each made while the one before is in use."""
    source = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, source, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, source, None)
            yield item


@contextmanager
def meanwhile(chore: Callable[[], object]) -> Iterator[None]:
    """Do a chore on another thread during the block, and wait for it at the end."""
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(chore)
        yield
        done.result()
