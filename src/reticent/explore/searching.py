"""Exact similarity queries: the nearest rows, those within a distance, and all in order."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.columns import Origin
from reticent.core.errors import InputError
from reticent.core.limits import MAX_DISTANCE_CELLS, MAX_RADIUS_HITS, MAX_SEARCH_COLUMNS
from reticent.core.table import Table
from reticent.explore.dimensions import distinct_headers
from reticent.explore.metrics import Metric, MetricLike, Minkowski, metric_of
from reticent.explore.reading import Columns, chosen, is_sound, only
from reticent.explore.spaces import Hits, Queries, Space
from reticent.explore.vectors import norms
from reticent.io.load import TableLike, load
from reticent.report.words import count

_QUERY = Origin("the query")


class Match(NamedTuple):
    row: int
    distance: float


@dataclass(frozen=True, eq=False, repr=False)
class Index:
    """Rows prepared for many queries.

    A query is one object (a value, a list of values in the order of `columns`, or a dict by
    column), or a frame or matrix with one query a row. Answers have the columns `query` and `row`,
    which count from 0, then `distance` and the data's own. Ties go to the earlier row.
    """

    _source: Table
    columns: tuple[str, ...]
    metric: Metric
    _space: Space

    def __repr__(self) -> str:
        rows, columns = count(self._space.size, "row"), count(len(self.columns), "column")
        return f"An index of {rows} by {columns}, for {type(self.metric).__name__} distances."

    def nearest(self: "Index", query: Any, top: int = 1) -> pl.DataFrame:
        """The `top` nearest rows, or all if there are fewer."""
        require_number("top", top, least=1, whole=True)
        queries, top = self._read(query), min(int(top), self._space.size)
        _require_room(len(queries) * top)
        found = self._space.nearest(queries, top) if len(queries) else Hits.joined([])
        return self._table(
            Hits(found.rows.ravel(), found.distances.ravel()), np.full(len(queries), top)
        )

    def within(self: "Index", query: Any, radius: float) -> pl.DataFrame:
        """The rows at a distance of at most `radius`."""
        require_number("radius", radius, least=0)
        queries, found, counts, total = self._read(query), [], [np.zeros(0, np.int64)], 0
        for hits, each in self._space.within(queries, float(radius)) if len(queries) else ():
            if (total := total + len(hits.rows)) > MAX_RADIUS_HITS:
                raise InputError(
                    f"More than {MAX_RADIUS_HITS:,} rows are that close to the queries. Lower the "
                    "radius, or ask for fewer at a time."
                )
            found.append(hits)
            counts.append(each)
        return self._table(Hits.joined(found), np.concatenate(counts))

    def ranking(self, query: Any) -> Iterator[Match]:
        """Rows from the nearest on. `next` gets one, and does little more work than it needs."""
        if len(queries := self._read(query)) != 1:
            raise InputError(f"A ranking is for one query, not {len(queries):,}.")
        return (
            Match(int(row), float(distance))
            for hits in self._space.ranking(queries[0])
            for row, distance in zip(*hits, strict=True)
        )

    def matrix(self, query: Any = None) -> Floats:
        """The distance from each query, by default each row of the data, to every row."""
        if query is None:
            query = self._source if self._source.frame.width else self._space.points  # type: ignore[attr-defined]
        queries = self._read(query)
        _require_room(len(queries) * self._space.size)
        return self._space.matrix(queries)

    def _read(self, query: Any) -> Queries:
        points = _as_points(query) if isinstance(self.metric, Minkowski) else None
        if points is not None and points.shape[1] == len(self.columns):
            return points
        if isinstance(query, Table | os.PathLike) or hasattr(query, "columns"):
            table = load(query, expect=self.columns)
        else:
            table = Table(_as_rows(query, self.columns, self.metric), _QUERY)
        if tuple(table.frame.columns) == self.columns:
            return self._space.read(table)
        cells = {name: table.frame[table.resolve(name)] for name in self.columns}
        return self._space.read(Table(pl.DataFrame(cells), table.origin))

    def _table(self, found: Hits, counts: Ints) -> pl.DataFrame:
        rows, distances = found
        queries = np.repeat(np.arange(len(counts)), counts)
        answer = {"query": queries, "row": rows, "distance": distances}
        frame = self._source.frame
        headers = distinct_headers(frame.columns, list(answer))
        theirs = dict(zip(headers, frame[rows], strict=True)) if headers else {}
        return pl.DataFrame({**answer, **theirs})


def _require_room(distances: int) -> None:
    if distances > MAX_DISTANCE_CELLS:
        raise InputError(
            f"The answer would hold over {MAX_DISTANCE_CELLS:,} distances. Ask for fewer at a time."
        )


def _is_vector(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _as_points(given: object) -> Floats | None:
    """One or more vectors as a matrix, if they hold only sound numbers. It spares a table."""
    with suppress(ValueError):
        if _is_vector(given) and (points := np.atleast_2d(np.asarray(given))).dtype.kind in "iuf":
            points = points.astype(np.float64, copy=False)
            return points if points.ndim == 2 and is_sound(points) else None
    return None


def _cell(name: str, value: Any) -> pl.Series:
    value = list(value) if isinstance(value, Set) else value
    try:
        plain = np.asarray(value, object).tolist() if _is_vector(value) else value
        return pl.Series(name, [plain], strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        raise InputError(f"The value given for {name!r} cannot be a cell of a table.") from None


def _as_rows(query: Any, columns: Sequence[str], metric: Metric) -> pl.DataFrame:
    if isinstance(query, Mapping):
        return pl.DataFrame([_cell(str(name), value) for name, value in query.items()])
    if len(columns) == 1 and not (isinstance(metric, Minkowski) and _is_vector(query)):
        return _cell(columns[0], query).to_frame()
    rows = query if _is_vector(query) and len(query) and _is_vector(query[0]) else [query]
    if not all(_is_vector(row) and len(row) == len(columns) for row in rows):
        raise InputError(f"A query needs one value for each of the {len(columns):,} columns.")
    cells = rows.T if isinstance(rows, np.ndarray) else map(list, zip(*rows, strict=True))
    return load(dict(zip(columns, cells, strict=True))).frame


def index(
    data: TableLike | np.ndarray,
    *,
    columns: Columns | None = None,
    metric: MetricLike = "euclidean",
) -> Index:
    """Prepare rows for exact similarity queries. An index is built once enough were asked.

    Args:
        data: A file, a frame, or a matrix of numbers, which must not change while it is in use.
        columns: What to compare. By default all columns, or for vectors all that hold numbers.
        metric: "euclidean", "manhattan", "maximum", "cosine", "correlation", "jaccard", "hamming",
            "edit", "hausdorff", "mixed", or a `Minkowski`, `HierarchyPath`, `DistanceMatrix` or
            `Mixed`.
    """
    metric = metric_of(metric)
    if isinstance(data, np.ndarray):
        if data.ndim != 2 or not data.size or data.dtype.kind not in "biuf":
            raise InputError("An array must be a matrix of numbers, with one row for each vector.")
        _require_width(data.shape[1])
        header = Table(pl.DataFrame(schema=[f"column_{at}" for at in range(data.shape[1])]))
        points = data.astype(np.float64, copy=False)
        if isinstance(metric, Minkowski) and columns is None and is_sound(points):
            space = metric._over(points, header)
            return Index(Table(pl.DataFrame()), tuple(header.frame.columns), metric, space)
        data = pl.DataFrame(data, header.frame.columns, orient="row")
    table = load(data, expect=names(columns))
    if not len(table):
        raise InputError(f"There are no rows to search in {table.origin.name}.")
    compared = chosen(table, columns) or metric._columns(table)
    _require_width(len(compared))
    if metric.one_column and len(compared) != 1:
        raise InputError(
            f"{type(metric).__name__} distances compare one column. Name it in columns."
        )
    return Index(table, tuple(compared), metric, metric._space(only(table, compared)))


def _require_width(columns: int) -> None:
    if columns > MAX_SEARCH_COLUMNS:
        raise InputError(f"At most {MAX_SEARCH_COLUMNS:,} columns are compared. Reduce them first.")


def search(
    data: TableLike,
    query: TableLike,
    *,
    top: int | None = None,
    radius: float | None = None,
    columns: Columns | None = None,
    metric: MetricLike = "euclidean",
) -> pl.DataFrame:
    """For each row of `query`, the `top` nearest rows of the data, or those within `radius`.

    The other arguments and the answer are those of `index`.
    """
    if (top is None) == (radius is None):
        raise InputError("Give either top or radius.")
    searched = index(data, columns=columns, metric=metric)
    queries = load(query, expect=searched.columns)
    return searched.within(queries, radius or 0) if top is None else searched.nearest(queries, top)


def distance(one: Any, other: Any, *, metric: MetricLike = "euclidean") -> float:
    """The distance between two objects: vectors, sets, texts, shapes, values or dicts."""
    metric = metric_of(metric)
    if isinstance(metric, Minkowski):
        ours, theirs = _as_points(one), _as_points(other)
        if ours is not None and theirs is not None and ours.shape == theirs.shape == (1, ours.size):
            if metric.weights is None:
                return float(norms(ours - theirs, metric.p, None)[0])
            return float(index(ours, metric=metric).matrix(theirs)[0, 0])
    if isinstance(one, Mapping):
        columns = list(map(str, one))
    else:
        width = len(one) if _is_vector(one) and not metric.one_column else 1
        columns = [f"column_{at}" for at in range(width)]
    rows = [_as_rows(each, columns, metric) for each in (one, other)]
    try:
        both = pl.concat(rows, how="diagonal_relaxed")
    except pl.exceptions.PolarsError:
        raise InputError("The two objects are not of one kind.") from None
    if len(both) != 2:
        raise InputError("distance compares two single objects. For many, use index(...).matrix().")
    return float(index(both, columns=columns, metric=metric).matrix(both[0])[0, 1])
