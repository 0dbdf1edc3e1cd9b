"""Proving from its bytes how much of a block Polars may read, and which columns need no tidying.

Polars pads short rows, misreads odd quotes and drops leading zeros, all in silence. A set of
places in the block is held as a bit for each byte, so that most steps cover 64 bytes at once.
"""

import csv
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Ints, Mask

Bits: TypeAlias = NDArray[np.uint64]
_ONE = np.uint64(1)


@dataclass(frozen=True)
class Regular:
    """A block's first rows, as far as each is of full width and well quoted."""

    size: int
    lines: Ints
    """The number of lines before each row, and at last that of all."""
    doubtful: list[tuple[int, bytes]]
    """Rows of several lines that a stray quote may have joined, each after so many lines."""
    untidy: set[int]
    """Columns that may hold outer spaces, accents, an empty text, or numbers with odd marks."""
    padded: set[int]
    """Columns that may hold a number with a leading zero."""


class _Block:
    def __init__(self, text: bytes) -> None:
        self.text, self.data = text, np.frombuffer(text, np.uint8)
        self.nowhere = np.zeros(len(text) // 64 + 1, np.uint64)

    def up_to(self, mark: str) -> Bits:
        return self._bits(self.data <= ord(mark))

    def at(self, mark: str) -> Bits:
        return self._bits(self.data == ord(mark)) if mark.encode() in self.text else self.nowhere

    def _bits(self, mask: Mask) -> Bits:
        bits, packed = self.nowhere.copy(), np.packbits(mask, bitorder="little")
        bits.view(np.uint8)[: len(packed)] = packed
        return bits


def regular_start(
    text: bytes, separator: str, width: int, *, decimal_comma: bool = False
) -> Regular:
    """With `decimal_comma`, a comma does not make a cell untidy."""
    block = _Block(text)
    gaps, quotes, returns, feeds = map(block.at, f'{separator}"\r\n')
    faults, inside = returns & ~_before(feeds), block.nowhere
    if b'"' in text:
        inside, edges = _from_odd_to_even(quotes), gaps | quotes | returns | feeds
        faults |= quotes & ((inside & ~_after(edges, first=1)) | (~inside & ~_before(edges)))
    ends = (gaps | feeds) & ~inside
    bounds = np.append(0, _places(feeds & ends) + 1)
    sound = _count_before(ends, bounds) == width * np.arange(len(bounds))
    sound &= bounds <= _places(faults).min(initial=len(text))
    bounds = bounds[: np.argmin(np.append(sound, False))]
    size, lines, doubtful = int(bounds[-1]), np.arange(len(bounds)), []
    if (feeds & inside).any():
        lines = _count_before(feeds, bounds)
        enclosed = np.diff(_count_before(gaps & inside, bounds))
        odd = (enclosed >= width - 1) | (np.diff(bounds) > csv.field_size_limit())
        rows = np.flatnonzero(odd & (np.diff(lines) > 1))
        doubtful = [(int(lines[row]), text[bounds[row] : bounds[row + 1]]) for row in rows]

    def columns(found: Bits) -> set[int]:
        places = _places(found)
        cells = _count_before(ends, places[places < size])
        return set(np.flatnonzero(np.bincount(cells % width)).tolist())

    commas = block.at(",") if decimal_comma else block.nowhere
    flaws = _flaws(block, ends, ends | (returns & ~inside), quotes, commas, separator)
    return Regular(size, lines, doubtful, *map(columns, flaws))


def _flaws(
    block: _Block, ends: Bits, breaks: Bits, quotes: Bits, commas: Bits, separator: str
) -> list[Bits]:
    """Places that may make a cell untidy, and those of leading zeros."""
    starts, lasts = _after(ends, first=1), _before(breaks)
    untidy = block.nowhere if block.text.isascii() else ~block.up_to("\x7f")
    if quotes is not block.nowhere:
        untidy = untidy | (quotes & starts & _before(quotes))
        starts, lasts = starts | _after(starts & quotes), lasts | _before(lasts & quotes)
    # Up to the comma come every space, the apostrophe and the plus sign; then - . / and the digits.
    low, points = block.up_to(","), block.at(".")
    marks, figures = low & ~(breaks | quotes | commas), block.up_to("9") & ~low
    digits = figures & ~points
    grouping = _after(_after(_after(_after(points) & digits) & digits) & digits)
    untidy = untidy | (marks & (starts | lasts | _after(figures)))
    untidy |= points if separator == ";" else points & grouping
    firsts = starts | _after(starts & block.at("-"))
    return [untidy, firsts & block.at("0") & _before(digits)]


def _after(bits: Bits, first: int = 0) -> Bits:
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> 63
    moved[:1] |= first
    return moved


def _before(bits: Bits) -> Bits:
    moved = bits >> _ONE
    moved[:-1] |= bits[1:] << 63
    return moved


def _from_odd_to_even(bits: Bits) -> Bits:
    """The places from the first bit up to the second, from the third up to the fourth, and on."""
    for step in (1, 2, 4, 8, 16, 32):
        bits = bits ^ (bits << np.uint64(step))
    bits[1:] ^= -np.bitwise_xor.accumulate(bits[:-1] >> 63)
    return bits


def _places(bits: Bits) -> Ints:
    words = np.flatnonzero(bits != 0)
    found = np.flatnonzero(np.unpackbits(bits[words].view(np.uint8), bitorder="little").view(bool))
    places: Ints = words[found >> 6] * 64 + (found & 63)
    return places


def _count_before(bits: Bits, places: Ints) -> Ints:
    if not len(places):
        return places
    words = places >> 6
    later = np.bitwise_count(bits[words] >> (places & 63).view(np.uint64))
    counts: Ints = np.bitwise_count(bits).astype(np.int64).cumsum()[words] - later
    return counts
