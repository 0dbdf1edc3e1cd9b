"""A table as blocks of rows, each small enough for the code that works in memory."""

import io
import tempfile
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.threads import prefetched

Numbered: TypeAlias = tuple[int, pl.DataFrame]
Step: TypeAlias = Callable[[pl.DataFrame, int], pl.DataFrame]
Routing: TypeAlias = Callable[[pl.DataFrame, int], np.ndarray]
"""Given a block and its number, a whole number for each row. Equal ones meet in one block.

A task that runs again must route as before, or rows would be lost and doubled.
"""


@dataclass(frozen=True, eq=False)
class Blocks(ABC):
    """Nothing runs until `results`. A step may run twice, so none may draw noise that is shown."""

    count: int
    """How many blocks an exchange makes of these rows."""
    steps: tuple[Step, ...] = field(default=(), kw_only=True)

    def map(self, step: Callable[[pl.DataFrame], pl.DataFrame]) -> Self:
        """Change each block that has rows."""
        return self.map_numbered(lambda block, _number: step(block))

    def map_numbered(self, step: Step) -> Self:
        """As `map`, with a number that is the block's own, and the same on every run."""
        return replace(self, steps=(*self.steps, step))

    def together(self, keys: Sequence[str]) -> "Blocks":
        """With all rows that agree in the keys in one block. A missing key is a value too."""
        return self.exchanged(lambda block, _number: block[list(keys)].hash_rows().to_numpy())

    def as_one(self) -> "Blocks":
        """All rows in a single block, which on a cluster lies on an executor."""
        return replace(self, count=1).exchanged(lambda block, _: np.zeros(len(block), np.uint64))

    @abstractmethod
    def exchanged(self, routing: Routing) -> "Blocks": ...

    @abstractmethod
    def followed_by(self, other: Any) -> "Blocks":
        """These blocks and another table's, of the same engine."""

    @abstractmethod
    def results(self) -> Iterator[pl.DataFrame]:
        """Run, and bring the blocks to this process. They must have been reduced."""


def stepped(blocks: Iterable[Numbered], steps: Sequence[Step]) -> Iterator[Numbered]:
    for number, block in blocks:
        for step in steps:
            if block.height:
                block = step(block, number)
        if block.height:
            yield number, block


def routed(blocks: Iterable[Numbered], routing: Routing, count: int) -> Iterator[tuple[int, bytes]]:
    """Each block's share of each new block."""
    for number, block in blocks:
        targets = (routing(block, number) % np.uint64(count)).astype(np.min_scalar_type(count))
        block, start = block[np.argsort(targets, kind="stable")], 0
        for target, size in enumerate(np.bincount(targets).tolist()):
            if size:
                yield target, packed(block.slice(start, size))
            start += size


def packed(block: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    # The older layout copies a slice's own texts, not the buffers that they lie in.
    block.write_ipc_stream(buffer, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return buffer.getvalue()


def unpacked(shares: Iterable[bytes]) -> pl.DataFrame:
    return pl.concat(
        [pl.read_ipc_stream(share) for share in shares], how="vertical_relaxed", rechunk=True
    )


@dataclass(frozen=True, eq=False)
class Streamed(Blocks):
    """On this machine, one block after another."""

    read: Callable[[], Iterator[Numbered]]

    def _blocks(self) -> Iterator[Numbered]:
        return stepped(prefetched(self.read()), self.steps)

    def exchanged(self, routing: Routing) -> Blocks:
        def read() -> Iterator[Numbered]:
            places = defaultdict(list)
            try:
                # The file has no name, so not even a killed run leaves rows behind.
                with tempfile.TemporaryFile() as spill:
                    for target, share in routed(prefetched(self._blocks()), routing, self.count):
                        places[target].append((spill.tell(), spill.write(share)))

                    def share_at(start: int, size: int) -> bytes:
                        spill.seek(start)
                        return spill.read(size)

                    for target in sorted(places):
                        yield target, unpacked(share_at(*place) for place in places[target])
            except OSError as error:
                raise InputError(
                    f"Rows cannot be set aside in {tempfile.gettempdir()}: {error.strerror}. Name "
                    "a folder with more room in TMPDIR."
                ) from None

        return Streamed(self.count, read)

    def followed_by(self, other: Self) -> Blocks:
        def read() -> Iterator[Numbered]:
            for side, blocks in enumerate((self, other)):
                yield from ((2 * number + side, block) for number, block in blocks._blocks())

        return Streamed(self.count + other.count, read)

    def results(self) -> Iterator[pl.DataFrame]:
        return (block for _, block in self._blocks())
