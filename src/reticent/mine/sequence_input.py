"""The forms in which sequences arrive: lists, files, long tables and columns of lists."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.errors import InputError
from reticent.io.baskets import is_table
from reticent.io.items import coded
from reticent.io.lists import as_lists, in_rows
from reticent.io.load import TableLike
from reticent.io.records import SEPARATORS
from reticent.io.rows import read_rows
from reticent.io.sequences import Sequences, from_column, from_lists, read_sequences
from reticent.io.source import existing_file, file_kind, utf8_blocks
from reticent.io.typed_files import STATISTICS_READERS
from reticent.mine.event_log import LogColumns, names_a_case, read_log

SequencesLike: TypeAlias = TableLike | Iterable[Any]
_SAMPLE = 20


class Loaded(NamedTuple):
    sequences: Sequences
    frame: pl.DataFrame | None = None
    sequence_of: Codes | slice = slice(None)
    """Each row's sequence, in a long table."""


def load_sequences(data: Any, columns: LogColumns) -> Loaded:
    missing = columns.missing
    if isinstance(data, str | os.PathLike):
        named = columns.named or columns.date_order
        if not (named or _is_table(existing_file(data), columns.sheet)):
            return Loaded(read_sequences(data, missing, columns.sheet))
    elif isinstance(data, pl.Series) and data.dtype in (pl.List, pl.Array):
        return Loaded(from_column(data, missing))
    elif not is_table(data):
        if not isinstance(data, Iterable):
            raise InputError("Sequences are given as a list of lists, a file or a table.")
        return Loaded(from_lists(data, missing))
    table = columns.load(data)
    lists = [column.name for column in table.frame if column.dtype in (pl.List, pl.Array)]
    if columns.activity is not None and table.find(columns.activity):
        lists = [name for name in lists if name == table.resolve(columns.activity)]
    if len(lists) == 1:
        return Loaded(from_column(table.frame[lists[0]], missing), table.frame)
    log = read_log(table, columns, "item")
    owners = log.case_at.astype(np.int64)
    events = np.arange(len(owners))
    if log.times is not None:
        times = log.times.gather(log.order).rle_id().to_numpy()
        events = owners + times
    values = coded(log.activities.values, numbers=True)
    cells = values._replace(places=values.places.take(log.activities.codes.take(log.order)))
    sequences = Sequences.of(cells, events, owners, len(log.cases.values))
    return Loaded(sequences, table.frame, log.cases.codes)


def event_lists(items: pl.Series, event_starts: Ints, starts: Ints) -> pl.Series:
    """Items laid end to end, as a column of lists of events."""
    single = len(items) == len(event_starts) - 1
    events = in_rows(items, 1) if single else as_lists(items, np.diff(event_starts))
    return as_lists(events, np.diff(starts)).alias("events")


def _is_table(file: Path, sheet: str | None) -> bool:
    """Whether a file has a header, so that reading a sequence from each row would be nonsense."""
    kind = file_kind(file)
    if kind == "parquet" or file.suffix.lower() in STATISTICS_READERS:
        return True
    if kind == "other":
        start = next(utf8_blocks(file), b"")[:65536].decode(errors="ignore")
        if ".spmf" in file.name.lower() or not any(mark in start for mark in SEPARATORS):
            return False
    rows = [cells for _, cells in read_rows(file, sheet)]
    if any(map(names_a_case, rows[:_SAMPLE])):
        return True
    widths = Counter(map(len, rows))
    width, usual = widths.most_common(1)[0]
    if width < 2 or len(rows) < 3 or usual < 0.9 * len(rows):
        return False
    first = next(at for at, cells in enumerate(rows) if len(cells) == width)
    labels = set(rows[first])
    worded = not any(label.isdigit() for label in labels)
    return worded and all(labels.isdisjoint(cells) for cells in rows[first + 1 :])
