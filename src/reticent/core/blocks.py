"""Long arrays worked on a block at a time, on every core."""

from collections.abc import Callable
from typing import TypeVar

from reticent.core.threads import mapped

Value = TypeVar("Value")


def in_blocks(work: Callable[[slice], Value], count: int, size: int = 2**18) -> list[Value]:
    """What `work`, which should release the GIL, gives for each block. There is at least one."""
    blocks = (slice(at, min(at + size, count)) for at in range(0, count or 1, size))
    return mapped(work, blocks, together=count > size)
