"""Text files of one basket a line, and telling them from tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.columns import text_dtype
from reticent.core.errors import InputError
from reticent.io._baskets import read_numbers
from reticent.io.header import extent, filled_rows, find_header, is_figure, usual_length
from reticent.io.records import SEPARATORS, Row, declared_separator, lines_of, split_rows
from reticent.io.source import file_kind, utf8_blocks
from reticent.io.typed_files import STATISTICS_READERS

_SAMPLE_BYTES = 2**17
_SPACE = " "
_HEADING = re.compile(
    r"(item|product|article|basket|transaction|column|col|v)\(?s?\)?[ _]?\d*", re.I
)
_TABLES = (*STATISTICS_READERS, ".json", ".jsonl", ".xml", ".html", ".pdf")


@dataclass(frozen=True)
class Lines:
    """How a basket file is written."""

    separator: str
    skipped: int = 0
    """The lines above the first basket."""

    def __str__(self) -> str:
        gap = {_SPACE: "spaces", "\t": "tabs"}.get(self.separator, repr(self.separator))
        below = f", from line {self.skipped + 1}" if self.skipped else ""
        return f"Read as one basket a line, with items separated by {gap}{below}."


def basket_lines(path: Path, *, certain: bool) -> Lines | None:
    """How the file holds baskets, or None if it is a table. If `certain`, it is not a table."""
    if file_kind(path) != "other" or path.suffix.lower() in _TABLES:
        if certain:
            raise InputError(
                f"Baskets are read line by line only from text. Save {path.name} as CSV."
            )
        return None
    start = next(utf8_blocks(path), b"")
    end = start.find(b"\n", _SAMPLE_BYTES) + 1 or len(start)
    lines = lines_of(start[:end].decode())
    declared = declared_separator(lines)
    skipped = 1 if declared else len(list(takewhile(_is_remark, lines)))
    found = Lines(declared or _separator(lines[skipped:], path), skipped)
    rows: list[Row] = []
    with suppress(InputError):  # The full reading reports faults.
        rows.extend(split_rows(lines[skipped:], found.separator, path.name, skipped + 1))
    if not (rows := filled_rows(rows)):
        return found

    for (_, cells), (following, _) in pairwise(rows[:6]):
        if all(_HEADING.fullmatch(cell) for cell in cells if cell) and not _recurs(cells, rows):
            return replace(found, skipped=following - 1)
    titles = list(takewhile(lambda row: not _all_figures(row[1]), rows))
    below = {cell for _, cells in rows[len(titles) :] for cell in cells}
    numeric = bool(below) and _all_figures(below)
    if not certain and found.separator != _SPACE and _is_table(rows):
        return None
    if numeric and not any(_recurs(cells, rows) for _, cells in titles) and len(titles) < 5:
        return replace(found, skipped=rows[len(titles)][0] - 1)
    doubtful = len(rows) > 1 and not _recurs(rows[0][1], rows) and not _all_figures(rows[0][1])
    # In a file of words, spaces are no sign of a table, but a gap below is one of a title.
    if doubtful and not certain and (found.separator != _SPACE or _has_title(rows)):
        raise InputError(
            f"{path.name}, row {rows[0][0]} shares nothing with the rows below it, so it may be a "
            "basket, a title or a header. Delete a title; if every row is a basket, set layout to "
            "'lines'; if the file is a table, set it to 'table'."
        )
    return found


def read_lines(path: Path, lines: Lines) -> tuple[Ints, pl.Series]:
    """The number of cells in each line that holds any, and those cells as numbers or texts."""
    return _read_numbers(path, lines) or _read_texts(path, lines)


def _blocks(path: Path, skipped: int) -> Iterator[bytes]:
    """Whole lines below the skipped ones, each with the same line break."""
    for block in utf8_blocks(path):
        text = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
        *above, text = (text if text.endswith(b"\n") else text + b"\n").split(b"\n", skipped)
        skipped -= len(above)
        if text:
            yield text


def _read_numbers(path: Path, lines: Lines) -> tuple[Ints, pl.Series] | None:
    """The usual form of large files, read several times as quickly as texts are."""
    parts = []
    for block in _blocks(path, lines.skipped):
        room, text = len(block) // 2, np.frombuffer(block, np.uint8)
        lengths, cells = np.empty(room, np.int64), np.empty(room, np.uint32)
        height, size = read_numbers(text, ord(lines.separator), lengths, cells)
        if size < 0:
            return None
        parts.append((lengths[:height].copy(), cells[:size].copy()))
    if not any(len(cells) for _, cells in parts):
        return None
    lengths, cells = map(np.concatenate, zip(*parts, strict=True))
    return lengths, pl.Series(cells)


def _read_texts(path: Path, lines: Lines) -> tuple[Ints, pl.Series]:
    dtype, number = text_dtype(), lines.skipped + 1
    lengths, parts = [np.empty(0, np.int64)], [pl.Series(dtype=dtype)]
    for block in _blocks(path, lines.skipped):
        every = pl.Series([block[:-1].decode()]).str.split("\n").explode()
        cells = _split(every, lines.separator, path.name, number)
        number += len(every)
        lengths.append(cells.list.len().to_numpy().astype(np.int64))
        parts.append(cells.explode(empty_as_null=False).cast(dtype))
    return np.concatenate(lengths), pl.concat(parts)


def _split(lines: pl.Series, separator: str, name: str, first: int) -> pl.Series:
    if lines.str.contains('"', literal=True).any():
        rows = filled_rows(split_rows([f"{line}\n" for line in lines], separator, name, first))
        return pl.Series([cells for _, cells in rows], dtype=pl.List(pl.String))
    if separator == _SPACE:
        lines = lines.str.replace_all(r"[\t\u00a0]", _SPACE)
    return lines.filter(lines.str.contains(rf"[^\s{separator}]")).str.split(separator)


def _separator(lines: list[str], path: Path) -> str:
    bare = [re.sub(r'"[^"]*"', "_", line).strip() for line in lines if line.strip()]
    holding = {separator: sum(separator in line for line in bare) for separator in SEPARATORS}
    # Of equals the first wins: commas are commoner inside items than tabs and semicolons.
    best = max(SEPARATORS, key=lambda separator: holding[separator])
    spaced = sum(_SPACE in line for line in bare)
    figures = sum(bool(re.fullmatch(r"[\d ]+", line)) for line in bare)
    if 2 * figures > len(bare) and spaced > holding[best]:
        return _SPACE
    if {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}:
        return best if holding[best] else ","
    return best if holding[best] and 10 * holding[best] >= spaced else _SPACE


def _is_remark(line: str) -> bool:
    return not line.strip() or line.startswith(("# ", "% ", "@"))


def _all_figures(cells: Iterable[str]) -> bool:
    return all(is_figure(cell) for cell in cells if cell)


def _has_title(rows: list[Row]) -> bool:
    gaps = [index for index in range(1, len(rows)) if rows[index][0] - rows[index - 1][0] > 1]
    return len(gaps) == 1 and gaps[0] < 5


def _recurs(cells: list[str], rows: list[Row], share: float = 0) -> bool:
    """Whether over a share of a row's items are in other rows too. Names of columns are not."""
    own = set(cells) - {""}
    seen = Counter(cell for _, row in rows for cell in own.intersection(row))
    return sum(times > 1 for times in seen.values()) > share * len(own)


def _is_table(rows: list[Row]) -> bool:
    rows = rows[find_header(rows, ()) :]
    names, below = rows[0][1], rows[1:]
    width = usual_length(below, len(names))
    regular = sum(len(cells) == width and extent(cells) <= extent(names) for _, cells in below)
    named = not _recurs(names, rows, share=0.34) and not (_all_figures(names) and len(names) < 2)
    return named and width >= extent(names) and regular >= 0.8 * len(below) > 0
