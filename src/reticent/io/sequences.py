"""Sequences of events from lists and files, and named strings from FASTA files."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.errors import InputError
from reticent.io.items import Items, coded, coded_lists
from reticent.io.lists import flattened, item_series
from reticent.io.records import SEPARATORS, lines_of
from reticent.io.rows import read_rows
from reticent.io.source import PathLike, existing_file, file_kind, utf8_blocks

_GROUPS = (list, tuple, set, frozenset, np.ndarray)
_COMMENT = "# "
_SPMF_END = re.compile(r"(?:^|\s)-2\s*$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequences of events, each event a set of items, laid end to end."""

    items: Codes
    """Positions in `labels`, ascending within an event."""
    event_starts: Ints
    """Where each event starts in `items`, and where the last ends."""
    starts: Ints
    """Each sequence's first event, and the number of events."""
    labels: pl.Series
    """The distinct items, sorted: whole numbers if all are, else text."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def of(cls, cells: Items, events: Ints, owners: Ints, count: int) -> Self:
        """From each item with its event and its sequence, both ascending. Blanks are left out."""
        items, labels = cells.meanings.take(cells.places), cells.labels
        if labels.dtype.is_integer():
            labels = labels.cast(pl.Int64)
        if not (present := items >= 0).all():
            items, events, owners = items[present], events[present], owners[present]
        opens = _opens(events)
        if not opens.all():
            keys = np.sort(events * len(labels) + items)
            kept = _opens(keys)
            items, owners, opens = (
                (keys[kept] % len(labels)).astype(np.int32),
                owners[kept],
                opens[kept],
            )
        starts = np.cumsum(np.bincount(owners[opens] + 1, minlength=count + 1))
        return cls(items, np.append(np.flatnonzero(opens), len(items)), starts, labels)


def _opens(rising: Ints) -> Mask:
    opens = np.ones(len(rising), np.bool_)
    np.not_equal(rising[1:], rising[:-1], out=opens[1:])
    return opens


def _owners(lengths: Ints) -> Ints:
    return np.arange(len(lengths)).repeat(lengths)


def _singly(lengths: Ints, cells: Items) -> Sequences:
    """Sequences of so many cells each, every cell an event."""
    return Sequences.of(cells, np.arange(len(cells.places)), _owners(lengths), len(lengths))


def from_column(column: pl.Series, missing: Sequence[str] = ()) -> Sequences:
    """A column of lists of items, or of lists of events."""
    lengths, cells = flattened(column)
    if cells.dtype not in (pl.List, pl.Array):
        return _singly(lengths, coded(cells, missing, numbers=True))
    sizes, cells = flattened(cells)
    events = _owners(sizes)
    return Sequences.of(
        coded(cells, missing, numbers=True), events, _owners(lengths)[events], len(lengths)
    )


def from_lists(sequences: Iterable[Any], missing: Sequence[str] = ()) -> Sequences:
    """Each element of a sequence is an event: one item, or a list, tuple or set of items."""
    rows = sequences if isinstance(sequences, list) else list(sequences)
    if quick := coded_lists(rows, missing, numbers=True):
        return _singly(*quick)
    if not all(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, rows))):
        raise InputError(
            "Each sequence must be a list of events, such as ['a', ['b', 'c']]. Turn a text into "
            "one with text.split() or list(text)."
        )
    owners = _owners(np.fromiter(map(len, rows), np.int64, len(rows)))
    flat = list(chain.from_iterable(rows))
    events = np.arange(len(flat))
    if any(issubclass(kind, _GROUPS) for kind in set(map(type, flat))):
        grouped = [event if isinstance(event, _GROUPS) else (event,) for event in flat]
        events = np.repeat(events, list(map(len, grouped)))
        owners, flat = owners[events], list(chain.from_iterable(grouped))
    return Sequences.of(coded(item_series(flat), missing, numbers=True), events, owners, len(rows))


def read_sequences(
    path: PathLike, missing: Sequence[str] = (), sheet: str | None = None
) -> Sequences:
    """Read one sequence a line, its items apart by spaces, commas, semicolons or tabs.

    A line that starts with `#` and a space is a comment.
    In SPMF's form a line ends in -2, and -1 ends an event; without any -1, each item is an event.
    """
    file = existing_file(path)
    if file_kind(file) == "workbook":
        return _from_rows(file, missing, sheet)
    text = _text(file)
    lines = pl.Series(lines_of(text), dtype=pl.String).str.strip_chars()
    if _SPMF_END.search(text) or ".spmf" in file.name.lower():
        return _from_spmf(lines, file.name, missing)
    lines = lines.filter((lines != "") & ~lines.str.starts_with(_COMMENT))
    if lines.str.contains_any([*SEPARATORS, '"']).any():
        return _from_rows(file, missing, sheet)
    return from_column(_words(lines), missing)


def read_fasta(path: PathLike) -> pl.DataFrame:
    """The `name` (a header's first word) and the `sequence`, in capitals, of each record."""
    file = existing_file(path)
    names: list[str] = []
    parts: list[list[str]] = []
    for number, line in enumerate(map(str.strip, lines_of(_text(file))), 1):
        if line.startswith(">"):
            names.append(next(iter(line[1:].split()), ""))
            parts.append([])
        elif line and not line.startswith(";"):
            if not parts:
                raise InputError(
                    f"{file.name}, row {number}: a FASTA record must start with a line `>name`."
                )
            parts[-1].extend(line.split())
    strings = ["".join(lines).upper() for lines in parts]
    return pl.DataFrame([names, strings], {"name": pl.String, "sequence": pl.String}, orient="col")


def is_fasta(path: PathLike) -> bool:
    file = existing_file(path)
    if file_kind(file) != "other":
        return False
    return bool(re.match(rb"\s*(;.*\s+)*>", next(utf8_blocks(file), b"")))


def _text(file: Path) -> str:
    return b"".join(utf8_blocks(file)).decode()


def _words(lines: pl.Series) -> pl.Series:
    return lines.str.extract_all(r"\S+")


def _from_rows(file: Path, missing: Sequence[str], sheet: str | None) -> Sequences:
    rows = (cells for _, cells in read_rows(file, sheet) if not cells[0].startswith(_COMMENT))
    return from_lists(rows, missing)


def _from_spmf(lines: pl.Series, name: str, missing: Sequence[str]) -> Sequences:
    named = lines.str.extract_groups(r"^@ITEM=([0-9]+)=(.+)$").struct.unnest().drop_nulls()
    used = lines.str.contains(r"^[^@#%]")
    broken = used & lines.str.contains(r"(^|\s)-2\s")
    if broken.any():
        raise InputError(
            f"{name}, row {broken.arg_true()[0] + 1}: a line in SPMF's form holds items, -1 after "
            "each event, and one -2 at its end. Mend the line."
        )
    lengths, cells = flattened(_words(lines.filter(used)))
    owners = _owners(lengths)
    ends = cells.is_in(["-1", "-2"])
    grouped = (cells == "-1").any()
    events = owners + np.cumsum(ends.to_numpy()) if grouped else np.arange(len(cells))
    cells = cells.set(ends | cells.str.contains(r"^<[0-9]+>$"), None).replace(dict(named.rows()))
    return Sequences.of(coded(cells, missing, numbers=True), events, owners, len(lengths))
