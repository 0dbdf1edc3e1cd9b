"""What a class gives away about a sensitive column, even when nobody is picked out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.grouping import group
from reticent.core.text import folded
from reticent.io.numbers import parse_numbers
from reticent.risk.classes import Classes

# Sums of row weights are inexact, and an l of 3 must not read 2.999999999999.
_DIGITS = 9


@dataclass(frozen=True)
class Disclosure:
    """The worst class by each measure; None where the column holds no value at all."""

    column: str
    distinct_l: int | None
    entropy_l: float | None
    probabilistic_l: float | None
    t: float | None
    """With every two values equally far apart."""
    ordered_t: float | None
    """With values as far apart as their ranks; None unless all are numbers."""
    homogeneous_classes: int
    """Classes whose people all share a value, which is then known of each of them."""
    homogeneous_people: int
    two_value_classes: int
    """Classes open to background knowledge: ruling out one value leaves the other."""
    two_value_people: int


class _Cells(NamedTuple):
    """The pairs of a class and a value that occur, and their share of the class."""

    of_row: Codes
    classes: Codes
    values: Codes
    shares: Floats
    overall: Floats
    """Each value's share of the whole table."""


def disclosure(classes: Classes, column: Encoded) -> tuple[Disclosure, pl.DataFrame]:
    """Measure l and t, overall and for each class. A class with no value has null measures."""
    rows = np.flatnonzero(column.present)
    weights = classes.people.weights.take(rows)
    ids, codes = classes.groups.ids.take(rows), column.codes.take(rows)
    values = column.values.drop_nulls()

    def cells_by(labels: pl.Series) -> _Cells:
        merged, distinct = labels.rank("dense").cast(pl.Int32).to_numpy() - 1, labels.n_unique()
        return _count_cells(ids, classes.count, merged.take(codes), distinct, weights)

    written, spelled = cells_by(values), folded(values)
    alike = written if spelled.n_unique() == len(values) else cells_by(spelled)
    measures = _diversity(alike, _homogeneous(classes, rows, alike))
    measures["t"] = _equal_distance(written, classes.count)
    numbers = parse_numbers(values)
    if len(numbers) and not numbers.has_nulls():
        measures["ordered_t"] = _ordered_distance(cells_by(numbers), classes.count)

    distinct = measures["distinct_l"]
    by_class = pl.DataFrame(measures).select(pl.when(pl.col("distinct_l") > 0).then(pl.all()))
    by_class = by_class.with_columns(pl.col(pl.Float64).round(_DIGITS))
    least, most = by_class.min().row(0, named=True), by_class.max().row(0, named=True)
    overall = Disclosure(
        column=column.name,
        distinct_l=least["distinct_l"],
        entropy_l=least["entropy_l"],
        probabilistic_l=least["probabilistic_l"],
        t=most["t"],
        ordered_t=most.get("ordered_t"),
        homogeneous_classes=int(np.count_nonzero(distinct == 1)),
        homogeneous_people=classes.people_in(distinct == 1),
        two_value_classes=int(np.count_nonzero(distinct == 2)),
        two_value_people=classes.people_in(distinct == 2),
    )
    return overall, by_class


def _count_cells(ids: Codes, count: int, codes: Codes, size: int, weights: Floats) -> _Cells:
    cells = group([ids, codes], [count, max(size, 1)])
    classes, values = ids.take(cells.first), codes.take(cells.first)
    mass = np.bincount(cells.ids, weights, cells.size)
    shares = mass / np.bincount(classes, mass, count).take(classes)
    return _Cells(cells.ids, classes, values, shares, np.bincount(values, mass, size) / mass.sum())


def _homogeneous(classes: Classes, rows: Ints, cells: _Cells) -> Mask:
    """The classes in which one value is held by everyone who has any."""
    if classes.one_row_each:
        return np.asarray(np.bincount(cells.classes, minlength=classes.count) == 1)
    members = classes.members.ids.take(rows)
    has_value = np.bincount(members, minlength=classes.members.size) > 0
    answering = np.bincount(classes.member_class[has_value], minlength=classes.count)
    holdings = group([cells.of_row, members], [len(cells.classes), classes.members.size])
    holders = np.bincount(cells.of_row.take(holdings.first), minlength=len(cells.classes))
    found = np.zeros(classes.count, np.bool_)
    found[cells.classes[holders == answering.take(cells.classes)]] = True
    return found


def _diversity(cells: _Cells, homogeneous: Mask) -> dict[str, Floats | Ints]:
    count = len(homogeneous)
    entropy = np.bincount(cells.classes, -cells.shares * np.log(cells.shares), count)
    commonest = np.full(count, np.finfo(np.float64).eps)
    np.maximum.at(commonest, cells.classes, cells.shares)
    return {
        "distinct_l": np.where(homogeneous, 1, np.bincount(cells.classes, minlength=count)),
        "entropy_l": np.where(homogeneous, 1, np.exp(entropy)),
        "probabilistic_l": np.where(homogeneous, 1, 1 / commonest),
    }


def _equal_distance(cells: _Cells, count: int) -> Floats:
    excess = np.maximum(cells.shares - cells.overall.take(cells.values), 0)
    return np.bincount(cells.classes, excess, count).astype(np.float64)


def _ordered_distance(cells: _Cells, count: int) -> Floats:
    """The area between two cumulative distributions, without a classes by values matrix.

    A class's curve is flat from each of its values to the next, so the area along such a step
    comes from running sums of the table's curve, split where the curves cross.
    """
    size = len(cells.overall)
    curve = np.cumsum(cells.overall)
    area = np.concatenate([[0], np.cumsum(curve)])
    steps = (
        pl.DataFrame({"class": cells.classes, "start": cells.values, "share": cells.shares})
        .sort("class", "start")
        .with_columns(
            height=pl.col("share").cum_sum().over("class"),
            is_first=pl.col("class").is_first_distinct(),
            end=pl.when(pl.col("class").is_last_distinct())
            .then(size)
            .otherwise(pl.col("start").shift(-1)),
        )
    )
    start, end, height = (steps[name].to_numpy() for name in ("start", "end", "height"))
    cross = np.clip(np.searchsorted(curve, height), start, end)
    between = height * (2 * cross - start - end) + area[start] + area[end] - 2 * area[cross]
    before = area[start] * steps["is_first"].to_numpy()
    total = np.bincount(steps["class"].to_numpy(), between + before, count)
    return np.asarray(np.maximum(total, 0) / max(size - 1, 1))
