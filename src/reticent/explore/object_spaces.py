"""Sets, texts, shapes, categories and mixed rows, each prepared for its distance."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.columns import encode, factorize
from reticent.core.errors import InputError
from reticent.core.limits import MAX_EDIT_LENGTH
from reticent.core.table import Table
from reticent.core.text import as_text, normalized
from reticent.explore.reading import LARGEST, floats_of, is_numbers, only, place, require_filled
from reticent.explore.spaces import Filtered, Queries, Space
from reticent.hierarchies.dates import looks_like_dates, parse_dates

_PAIRS = 2**24


def _texts(table: Table) -> pl.Series:
    """The only column. An empty cell is the empty text."""
    return normalized(as_text(table.frame.to_series()).fill_null(""), "NFC")


def _items(table: Table) -> tuple[Ints, pl.Series]:
    """Each distinct pair of a row and an item. A text lists items between commas or semicolons."""
    cells = table.frame.to_series()
    if not cells.dtype.is_nested():
        cells = _texts(table).str.replace_all(";", ",").str.split(",")
    elif cells.dtype == pl.Struct:
        raise InputError(f"Column {cells.name!r} must hold lists, or texts that list items.")
    pairs = pl.DataFrame({"item": cells}).with_row_index("row").explode("item")
    pairs = pairs.with_columns(item=as_text(pairs["item"].alias(cells.name))).drop_nulls().unique()
    return pairs["row"].to_numpy().astype(np.int64), pairs["item"]


class Sets(Space):
    """The size of the symmetric difference, or its share of the union. Items list their rows."""

    def __init__(self, table: Table, relative: bool) -> None:
        rows, items = _items(table)
        codes, known = factorize(items)
        self.size, self.relative = len(table), relative
        self.sizes = np.bincount(rows, minlength=self.size)
        self.holders = rows[np.argsort(codes)]
        self.starts = np.append(0, np.cumsum(np.bincount(codes)))
        self.known = {item: code for code, item in enumerate(known)}

    def read(self, queries: Table) -> Queries:
        sets: list[list[str]] = [[] for _ in range(len(queries))]
        for row, item in zip(*_items(queries), strict=True):
            sets[row].append(item)
        return sets

    def distances(self, query: list[str]) -> Floats:
        common = np.zeros(self.size)
        for code in (self.known[item] for item in query if item in self.known):
            common[self.holders[self.starts[code] : self.starts[code + 1]]] += 1
        union = self.sizes + len(query) - common
        return (union - common) / np.maximum(union, 1) if self.relative else union - common


def _letters(texts: pl.Series) -> Codes:
    return np.frombuffer("".join(texts.to_list()).encode("utf-32-le"), np.int32)


class Words(Space):
    """Texts of one length, by the number of places at which they differ."""

    def __init__(self, table: Table) -> None:
        texts = _texts(table)
        self.size, self.length = len(table), len(texts[0])
        self.letters = np.array(self.read(table))

    def read(self, queries: Table) -> Queries:
        texts = _texts(queries)
        if len(others := (texts.str.len_chars() != self.length).arg_true()):
            raise InputError(
                f"{place(queries, others[0], texts.name)}: the text is not {self.length} "
                'characters long, as the first is. For any length, use the metric "edit".'
            )
        return _letters(texts).reshape(len(texts), self.length)

    def distances(self, query: Codes) -> Floats:
        return np.asarray((self.letters != query).sum(axis=1), np.float64)


class Texts(Space):
    """Edit distance. RapidFuzz measures a pair sooner than a lower bound could rule it out."""

    def __init__(self, table: Table) -> None:
        self.size, self.texts = len(table), self.read(table)

    def read(self, queries: Table) -> list[str]:
        texts = _texts(queries)
        if len(long := (texts.str.len_chars() > MAX_EDIT_LENGTH).arg_true()):
            where = place(queries, long[0], texts.name)
            raise InputError(f"{where}: the text has over {MAX_EDIT_LENGTH:,} characters.")
        return texts.to_list()

    def distances(self, query: str) -> Floats:
        return next(self.lines([query]))

    def lines(self, queries: Queries) -> Iterator[Floats]:
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cdist

        step = _PAIRS // self.size + 1
        for start in range(0, len(queries), step):
            some = queries[start : start + step]
            workers = -1 if len(some) * self.size > _PAIRS // 2**12 else 1
            found = cdist(
                some, self.texts, scorer=Levenshtein.distance, dtype=np.int16, workers=workers
            )
            yield from (line.astype(np.float64) for line in found)


class Shapes(Filtered):
    """Hausdorff distance, bounded by how far the sides of two bounding boxes lie apart."""

    def __init__(self, table: Table) -> None:
        self.width: int | None = None
        self.size, self.shapes = len(table), self.read(table)
        self.boxes = np.array([_box(shape) for shape in self.shapes])

    def read(self, queries: Table) -> Queries:
        cells, shapes = require_filled(queries, queries.frame.to_series()), []
        for row, points in enumerate(cells.to_list()):
            try:
                shape = np.array(points, np.float64).reshape(len(points), -1)
            except (TypeError, ValueError):
                shape = np.zeros((0, 0))
            self.width = self.width or shape.shape[1]
            if not shape.size or shape.shape[1] != self.width or not (abs(shape) <= LARGEST).all():
                raise InputError(
                    f"{place(queries, row, cells.name)}: a shape is a list of one or more points, "
                    "each with as many numbers as all others."
                )
            shapes.append(shape)
        return shapes

    def bounds(self, query: Floats) -> Floats:
        return np.asarray(np.abs(self.boxes - _box(query)).max(axis=1) * (1 - 1e-12))

    def refine(self, query: Floats, rows: Ints) -> Floats:
        from scipy.spatial.distance import directed_hausdorff as directed

        shapes = (self.shapes[row] for row in rows)
        return np.array([max(directed(query, s)[0], directed(s, query)[0]) for s in shapes], float)


def _box(shape: Floats) -> Floats:
    return np.concatenate([shape.min(axis=0), shape.max(axis=0)])


class Categories(Space):
    """One column whose distances are worked out once for each distinct value."""

    def __init__(self, table: Table, apart: Callable[[str | None], Floats]) -> None:
        self.size, self.apart = len(table), apart
        self.codes = table.column(table.frame.columns[0]).codes

    def read(self, queries: Table) -> Queries:
        return encode(queries.frame.to_series()).to_text().to_list()

    def distances(self, query: str | None) -> Floats:
        return self.apart(query)[self.codes]


class Line(Space):
    """One column of numbers, dates or ranks, by their difference as a share of its range."""

    def __init__(self, table: Table, numbers: Callable[[Table], Floats]) -> None:
        self.size, self.numbers, self.values = len(table), numbers, numbers(table)
        known = self.values[~np.isnan(self.values)]
        self.range = float(np.ptp(known)) if len(known) else 0.0

    def read(self, queries: Table) -> Queries:
        return list(self.numbers(queries))

    def distances(self, query: float) -> Floats:
        gaps = np.abs(self.values - query)
        return np.minimum(gaps / self.range, 1) if self.range else np.sign(gaps)


class Rows(Space):
    """Columns with a distance each: their weighted sum, or their mean where both have a value."""

    def __init__(self, table: Table, parts: Sequence[Space], weights: Floats, mean: bool) -> None:
        self.size, self.parts, self.weights, self.mean = len(table), parts, weights, mean
        self.present = [_present(cells) for cells in table.frame]

    def read(self, queries: Table) -> Queries:
        columns = [
            zip(part.read(only(queries, [cells.name])), _present(cells), strict=True)
            for part, cells in zip(self.parts, queries.frame, strict=True)
        ]
        return list(zip(*columns, strict=True))

    def distances(self, query: Sequence[tuple[Any, bool]]) -> Floats:
        total, weight = np.zeros(self.size), np.zeros(self.size)
        for at, (value, given) in enumerate(query):
            if not self.mean:
                total += self.weights[at] * self.parts[at].distances(value)
            elif given:
                apart = np.where(self.present[at], self.parts[at].distances(value), 0)
                total += self.weights[at] * apart
                weight += self.weights[at] * self.present[at]
        if not self.mean:
            return total
        return np.divide(total, weight, out=np.ones(self.size), where=weight > 0)


def _present(cells: pl.Series) -> np.ndarray:
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    elif cells.dtype in (pl.String, pl.Categorical):
        cells = as_text(cells)
    return cells.is_not_null().to_numpy()


def same_or_not(table: Table) -> Space:
    values = table.column(table.frame.columns[0]).values
    return Categories(table, lambda v: values.ne_missing(v).cast(pl.Float64).to_numpy())


def by_type(table: Table) -> Space:
    cells = table.frame.to_series()
    if cells.dtype.is_nested():
        return Sets(table, relative=True)
    if isinstance(cells.dtype, pl.Enum):
        return Line(table, partial(_ranks, cells.dtype))
    if is_numbers(table, cells.name):
        return Line(table, partial(floats_of, name=cells.name))
    if cells.count() and looks_like_dates(table.column(cells.name)):
        return Line(table, _days)
    return same_or_not(table)


def _ranks(order: pl.Enum, table: Table) -> Floats:
    cells = table.frame.to_series()
    ranks = cells.cast(pl.String).cast(order, strict=False).to_physical()
    if len(strays := (ranks.is_null() & cells.is_not_null()).arg_true()):
        raise InputError(
            f"{place(table, strays[0], cells.name)}: this is not one of the categories."
        )
    return ranks.cast(pl.Float64).to_numpy()


def _days(table: Table) -> Floats:
    column = table.column(table.frame.columns[0])
    return parse_dates(column).to_physical().cast(pl.Float64).to_numpy()[column.codes]
