"""A CSV file in blocks. No block may be read differently from another, so nothing is guessed."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from reticent.core.table import Table
from reticent.engine.choosing import NeedsMemoryError
from reticent.io.cells import tidied
from reticent.io.decimals import has_odd_numbers, with_plain_numbers
from reticent.io.grid import to_table
from reticent.io.header import column_names
from reticent.io.records import SEPARATORS, ragged_error, read_body
from reticent.io.source import is_utf8, raw_blocks

_BLOCK_BYTES = 32 * 2**20
_FIX = "Save it as plain UTF-8 CSV or as Parquet, or run the job in memory."


@dataclass(frozen=True)
class TextFile:
    path: Path
    separator: str
    labels: list[str]
    rows: int
    """An estimate."""

    @classmethod
    def open(cls, path: Path) -> Self:
        blocks = _utf8(path)
        start = next(blocks)
        line = start.partition(b"\n")[0].decode("utf-8-sig").removesuffix("\r")
        if "\r" in line or line.count('"') % 2 or not line.strip(SEPARATORS + " "):
            raise NeedsMemoryError(
                f"{path.name} is streamed, so its first line must be its header. {_FIX}"
            )
        separator = max("," + SEPARATORS, key=line.count)
        labels = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if not all(map(str.strip, labels)):
            raise NeedsMemoryError(
                f"{path.name} is streamed, so its first line must name every column. Remove any "
                "title above the header, and any separator that ends the lines."
            )
        rows = sum(map(_lines, chain([start], blocks)))
        return cls(path, separator, [label.strip() for label in labels], rows)

    @property
    def columns(self) -> list[str]:
        return column_names(self.labels, self.path.name)

    def blocks(self) -> Iterator[pl.DataFrame]:
        name, first, width = self.path.name, 2, len(self.labels)
        for text in self._whole_rows():
            body = read_body([text], self.separator, width, name, first, exact=False)
            if body.ragged:
                row, cells = min(body.ragged.items())
                hint = f" {name} is streamed, so it may have no title above or notes below."
                raise NeedsMemoryError(str(ragged_error(name, row, cells, width)) + hint)
            is_first, first = first == 2, first + text.count(b"\n")
            frame = tidied(pl.DataFrame(dict(zip(self.columns, body.columns, strict=True))))
            repeated = frame.select(
                pl.all_horizontal(pl.nth(at).eq_missing(l) for at, l in enumerate(self.labels))
            )
            at_an_end = is_first or first > self.rows
            aside = to_table((1, self.labels), [], body, name).notes if at_an_end else ()
            if aside or (width > 1 and repeated.to_series().any()):
                raise NeedsMemoryError(
                    f"{name} is streamed, so it may hold no units, totals, notes or second header. "
                    "Remove them, or run the job in memory."
                )
            odd = has_odd_numbers(frame, self.separator)
            plain = with_plain_numbers(Table(frame), self.separator).frame if odd else frame
            frame = frame.cast(pl.String)
            if odd and not plain.cast(pl.String).equals(frame):
                raise NeedsMemoryError(f"{name} has decimal commas or grouped thousands. {_FIX}")
            yield frame.filter(pl.any_horizontal(pl.all().is_not_null()))

    def _whole_rows(self) -> Iterator[bytes]:
        blocks = _utf8(self.path)
        held, size, quotes = [], 0, 0
        for block in chain([next(blocks).partition(b"\n")[2]], blocks):
            held.append(block)
            size, quotes = size + len(block), quotes + block.count(b'"')
            # After an odd number of quotes a cell may be open; the reader refuses it if it is.
            if size >= _BLOCK_BYTES * (1 + quotes % 2):
                yield b"".join(held)
                held, size, quotes = [], 0, 0
        if size:
            yield b"".join(held)


def _lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _utf8(path: Path) -> Iterator[bytes]:
    for block in raw_blocks(path):
        if b"\0" in block or not (block.isascii() or is_utf8(block)):
            raise NeedsMemoryError(
                f"{path.name} is neither Parquet nor UTF-8 text, so it cannot be streamed. {_FIX}"
            )
        yield block
