"""Long arrays worked on a block at a time, on every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Value = TypeVar("Value")


def in_blocks(work: Callable[[slice], Value], count: int, size: int = 2**18) -> list[Value]:
    """What `work`, which should release the GIL, gives for each block. There is at least one."""
    if count <= size:
        return [work(slice(0, count))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, (slice(at, at + size) for at in range(0, count, size))))
