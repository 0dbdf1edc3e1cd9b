"""The `age` and `number` hierarchies: ever wider bands."""

from typing import cast

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.columns import Encoded
from reticent.hierarchies.edges import Cuts, even, suited
from reticent.hierarchies.hierarchy import Hierarchy
from reticent.hierarchies.sketch import (
    UNCHANGED,
    Sketch,
    Step,
    commonest_spellings,
    refuse,
    rows_under,
)
from reticent.hierarchies.spans import Spans, parse_spans, span_labels, spelled

_OLDEST = 130
_AGE_WIDTHS = (5, 10, 20, 40)
_AGE_TOP = 90
_MOST_MERGES = 5


def bands(column: Encoded, hierarchy: Hierarchy) -> Sketch:
    text = column.values.drop_nulls()
    spans = parse_spans(text)
    if spans.unreadable.any():
        commas = spans.unreadable & text.str.contains(r"^-?\d{1,3},\d{3}$").to_numpy()
        refuse(column, commas, "a clear number: its comma may mark decimals or thousands")
    refuse(column, spans.unreadable, "a number of up to 15 digits, or a band such as 20-29")
    if hierarchy.kind == "age":
        refuse(column, impossible_ages(spans), f"an age in years, from 0 to {_OLDEST}")
    top = np.inf if hierarchy.top is None else float(cast(float, hierarchy.top))
    bottom = -np.inf if hierarchy.bottom is None else float(cast(float, hierarchy.bottom))
    leaves, spans = _distinct(spans)
    whole = _is_whole(spans)
    if whole:  # Among whole numbers, >89 is 90+.
        spans = spans._replace(low=spans.low + spans.low_open, low_open=spans.low_open & False)
    for bound in filter(np.isfinite, (bottom, top)):
        refuse(column, _cut_by(spans, bound)[leaves], f"wholly on one side of {bound:.15g}")
    first = _level_zero(column, leaves, spans, bottom, top)
    if hierarchy.widths is None and 2 * spans.is_band.sum() >= (~spans.is_band).sum():
        return Sketch(leaves, [first, *_merged_neighbours(leaves, spans, bottom, top)])

    # A point inside each span stands for it; top and bottom coding move it to their side.
    points = np.where(np.isfinite(spans.low), spans.low, np.nextafter(spans.high, -np.inf))
    points = np.clip(points, np.nextafter(bottom, -np.inf), top)
    steps = [first]
    banded = spans.take(spans.is_band)
    for edges, description in _cuts(hierarchy, points, rows_under(column, leaves), whole):
        edges = _outside(edges[(edges >= bottom) & (edges <= top)], banded)
        codes = np.searchsorted(edges, points, "right")[leaves]
        steps.append(Step(codes, _labels(edges, whole), description))
    return Sketch(leaves, steps)


def impossible_ages(spans: Spans) -> Mask:
    impossible: Mask = np.isfinite(spans.low) & ((spans.low < 0) | (spans.low > _OLDEST))
    return impossible


def _distinct(spans: Spans) -> tuple[Ints, Spans]:
    keys = (spans.low, spans.low_open, spans.high, ~spans.high_open)
    order = np.lexsort(keys[::-1]) if spans.is_band.any() else np.argsort(spans.low)
    new = np.ones(len(order), np.bool_)
    new[1:] = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
    leaves = np.empty(len(order), np.int64)
    leaves[order] = np.cumsum(new) - 1
    return leaves, spans.take(order[new])


def _is_whole(spans: Spans) -> bool:
    """Whether nothing suggests that the quantity takes values between whole numbers."""
    ends = np.concatenate([spans.low, spans.high])
    between = spans.is_band.all() or (spans.low_open & spans.high_open).any()
    return bool((ends == np.floor(ends)).all() and not between)


def _outside(edges: Floats, banded: Spans) -> Floats:
    """The edges that cut through none of these bands, which are sorted by their low ends."""
    highest = np.where(banded.high_open, np.nextafter(banded.high, -np.inf), banded.high)
    reach = np.maximum.accumulate(np.append(-np.inf, highest))
    return edges[reach[np.searchsorted(banded.low, edges)] < edges]


def _cut_by(spans: Spans, edge: float) -> Mask:
    """Whether a span has values both below an edge and from it up."""
    reaches = (spans.high > edge) | ((spans.high == edge) & ~spans.high_open)
    cut: Mask = (spans.low < edge) & reaches
    return cut


def _level_zero(column: Encoded, leaves: Ints, spans: Spans, bottom: float, top: float) -> Step:
    labels = spelled(spans.low)
    if spans.is_band.any():
        labels = commonest_spellings(column, leaves)
        # A spreadsheet turns 10-19 into a date, and -5 to 0 into a formula.
        if not spans.is_band.all() or labels.str.contains(r"^-|^\d+ ?- ?\d+$").any():
            labels = span_labels(spans)
    description = UNCHANGED
    for coded, edge, end in ((spans.low < bottom, bottom, 0), (spans.low >= top, top, 1)):
        if np.isfinite(edge):
            labels = labels.set(pl.Series(coded), _labels(np.array([edge]), False)[end])
            description = f"{UNCHANGED}, with extreme ones grouped"
    return Step(leaves, labels, description)


def _cuts(hierarchy: Hierarchy, points: Floats, rows: Ints, whole: bool) -> list[Cuts]:
    if hierarchy.kind == "number":
        order = np.argsort(points, kind="stable")
        return suited(points[order], rows[order], whole, hierarchy.widths)
    # Edges of ages owe nothing to the data.
    widths = hierarchy.widths or (_AGE_WIDTHS if whole else (1, *_AGE_WIDTHS))
    low = cast(float, hierarchy.bottom or widths[0])
    return even(points, widths, low, cast(float, hierarchy.top or _AGE_TOP))


def _labels(edges: Floats, whole: bool) -> pl.Series:
    low, high = np.append(-np.inf, edges), np.append(edges, np.inf)
    closed = np.isfinite(low) & (whole and not (edges % 1).any())
    return span_labels(Spans(low, high - closed, np.zeros(len(low), np.bool_), ~closed))


def _merged_neighbours(leaves: Ints, spans: Spans, bottom: float, top: float) -> list[Step]:
    """Levels for a column of bands: two neighbours to a label, then four, and so on."""
    # Bands that overlap count as one; 10-20 and 20-30 only touch.
    reach = np.maximum.accumulate(spans.high)
    touches = (spans.low[1:] == reach[:-1]) & (
        (spans.is_band[1:] & spans.is_band[:-1]) | spans.low_open[1:] | spans.high_open[:-1]
    )
    starts = ((spans.low[1:] > reach[:-1]) | touches) & (spans.low[1:] >= bottom)
    starts &= spans.low[:-1] < top
    units = np.append(0, np.cumsum(starts))
    merges = np.arange(1, int(units[-1]).bit_length())[-_MOST_MERGES:]
    steps = []
    for merge in merges:
        groups = units >> merge
        firsts = np.flatnonzero(np.diff(groups, prepend=-1))
        high = np.maximum.reduceat(spans.high, firsts)
        high_open = np.logical_and.reduceat(spans.high_open | (spans.high < high[groups]), firsts)
        merged = Spans(spans.low[firsts], high, spans.low_open[firsts], high_open)
        merged.low[0], merged.high[-1] = -np.inf, np.inf
        if not high_open[0] and not merged.low_open[1] and merged.low[1] == high[0] + 1:
            high[0], high_open[0] = merged.low[1], True
        description = f"the original bands, merged {2**merge} at a time"
        steps.append(Step(groups[leaves], span_labels(merged), description))
    return steps
