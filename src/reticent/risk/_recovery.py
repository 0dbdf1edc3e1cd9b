"""Whether one column tells what another was meant to hide. All of it reads a sample of rows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.grouping import group
from reticent.risk.cells import Cells
from reticent.risk.headers import Topic

_EVIDENCE = 9.0
"""Minus the logarithm of the chance that unrelated columns agree so well."""
_TEXT_ROWS = 60


@dataclass(frozen=True, eq=False)
class Coarsened:
    source: Cells
    labels: Encoded

    @cached_property
    def leaves(self) -> tuple[Codes, Codes]:
        """Each row's pair of value and label, and each pair's first row."""
        both = (self.source.column, self.labels)
        return group([one.codes for one in both], [len(one.values) for one in both])

    @property
    def merges(self) -> bool:
        if np.array_equal(self.source.column.codes, self.labels.codes):
            return False
        return len(self.leaves[1]) > int(np.count_nonzero(self.labels.counts))

    @cached_property
    def is_quantity(self) -> bool:
        """Whether close values mean alike people, as they do for ages and not for postcodes."""
        coded = self.source.about(Topic.POSTCODE, Topic.PLACE, Topic.CLINICAL)
        masked = self.labels.values.head(50).str.contains(r"\d\*").any()
        return self.source.sizes is not None and not coded and not masked


def gives_back(exposed: Cells, hidden: Coarsened, rows: Ints) -> str | None:
    """How a column undoes a coarsening, judged on shuffled rows of different people."""
    told = exposed.column.codes[rows].astype(np.int64)
    labels = hidden.labels.codes[rows].astype(np.int64)
    leaves = hidden.leaves[0][rows].astype(np.int64)
    splits = labels * len(exposed.column.values) + told
    # Growth makes a child's size follow their age closely, and it is still a measurement.
    body = exposed.about(Topic.BODY) and not hidden.source.about(Topic.BODY)
    in_label, in_leaf, in_split = _alike(labels), _alike(leaves), _alike(splits)
    in_both = _alike(leaves * len(exposed.column.values) + told)
    # Equal survey weights may mean equal ages, but no reader can tell which age from a number
    # that hardly recurs, unless it tracks the age.
    legible = (
        not exposed.numeric
        or 4 * exposed.distinct <= exposed.filled
        or (exposed.distinct <= 3 * hidden.source.distinct and not exposed.about(Topic.MEASURE))
    )
    if legible and _settles(in_split, in_both, in_leaf, in_label, 0.95 if body else 0.8):
        return "rows that agree in it have the same original value"
    if _settles(in_leaf, in_both, in_split, in_label, 0.9) and _in_stretches(exposed, hidden, rows):
        return "it follows from the original value, and splits the released labels"
    if not body and _tracks(exposed, hidden, rows):
        return "it rises or falls almost exactly with the original value"
    if min(exposed.distinct, hidden.source.distinct) >= 5 and exposed.length >= 2:
        few = rows[:_TEXT_ROWS]
        numbers = exposed.numeric and hidden.source.numeric and hidden.source.length < 5
        if not numbers and exposed.sole.mean() >= 0.2 and _spells(hidden, exposed, few):
            return "it spells out the original value"
    return None


def _alike(keys: Ints) -> Ints:
    """For each row, the number of other rows with its key."""
    if keys.max(initial=0) >= 2**16:
        keys = np.unique(keys, return_inverse=True)[1]
    return np.bincount(keys).take(keys) - 1


def _settles(given: Ints, both: Ints, sought: Ints, label: Ints, least: float) -> bool:
    """Whether rows alike in one thing are alike in another, far more than a label's rows are.

    A row with no like tells nothing, so a column cannot settle another just by being unique.
    """
    weight = 1 / np.maximum(given, 1)
    judged = (given > 0) & (sought < label)
    if not (rows := int(np.count_nonzero(judged))):
        return False
    seen = float((both * weight) @ judged) / rows
    if seen < least:
        return False
    chance = max(float((sought / np.maximum(label, 1)) @ judged) / rows, 1e-9)
    if seen - chance < least * (1 - chance):
        return False
    surprise = seen * math.log(seen / chance)
    if seen < 1:
        surprise += (1 - seen) * math.log((1 - seen) / (1 - chance))
    # A group of n rows is n - 1 independent comparisons.
    return surprise * float((given / (given + 1)) @ judged) >= _EVIDENCE


def _in_stretches(exposed: Cells, hidden: Coarsened, rows: Ints) -> bool:
    """Whether each value covers a stretch of a quantity, as another banding of it does."""
    if not hidden.is_quantity:
        return True
    order = np.argsort(hidden.source.ranks[hidden.source.column.codes[rows]], kind="stable")
    codes = exposed.column.codes[rows[order]]
    changes = np.count_nonzero(np.diff(codes))
    return bool(changes <= 2 * len(np.unique(codes)) + 0.02 * len(rows) * (len(rows) > 2000))


def _on_scales(one: Cells, other: Cells, rows: Ints) -> tuple[Floats, Floats, Mask, float] | None:
    """Both columns' sizes where both have one, those rows, and their rank correlation if high."""
    if one.sizes is None or other.sizes is None or len(rows) < 6:
        return None
    codes, other_codes = one.column.codes[rows], other.column.codes[rows]
    x, y = one.ranks[codes], other.ranks[other_codes]
    x, y = x - x.mean(), y - y.mean()
    correlation = float(x @ y) / max(math.sqrt((x @ x) * (y @ y)), 1e-12)
    if abs(correlation) < 0.45:
        return None
    x, y = one.sizes[codes], other.sizes[other_codes]
    known = np.isfinite(x) & np.isfinite(y)
    return (x[known], y[known], known, correlation) if known.sum() >= 6 else None


def _typical(errors: Floats) -> float:
    """The mean size of errors, without the worst tenth."""
    return float(np.sort(np.abs(errors))[: math.ceil(0.9 * len(errors))].mean())


def _tracks(exposed: Cells, hidden: Coarsened, rows: Ints) -> bool:
    """Whether a column is the original in other units, or with a little noise."""
    if not (found := _on_scales(exposed, hidden.source, rows)):
        return False
    x, y, known, correlation = found
    labels = np.unique(hidden.labels.codes[rows[known]], return_inverse=True)[1]
    left = _typical(y - (np.bincount(labels, y) / np.bincount(labels))[labels])
    spread = _typical(y - np.median(y))
    if left <= 1e-9 * spread or np.ptp(x) == 0:
        return False
    if len(np.unique(y)) >= 5 and (
        _typical(x - y) < min(left, 0.35 * spread) or ((x == y).mean() >= 0.5 and spread > 3)
    ):
        return True
    x = x * np.sign(correlation)
    near: Mask = np.ones(len(x), np.bool_)
    for _ in range(3):  # Refitted without outliers, such as 999 for "unknown".
        centred = x - x[near].mean()
        slope = (centred[near] @ y[near]) / max(centred[near] @ centred[near], 1e-300)
        errors = y - y[near].mean() - slope * centred
        near = np.abs(errors) <= np.quantile(np.abs(errors), 0.9)
        near &= np.abs(x - np.median(x)) <= 6 * _typical(x - np.median(x))
        if not near.any():
            return False
    error = _typical(errors)
    if len(x) >= 12:  # Any curve that only rises, such as a logarithm.
        error = min(error, _typical(y - np.sort(y)[np.searchsorted(np.sort(x), x)]))
    varied = min(len(np.unique(x)), len(np.unique(y))) >= 5
    return varied and error < min(left, spread * (0.15 if len(x) >= 30 else 0.05))


def _spells(hidden: Coarsened, exposed: Cells, rows: Ints) -> bool:
    cells = exposed.texts(rows)
    pairs = list(zip(hidden.source.texts(rows), cells, strict=True))
    return sum(bool(value) and f" {value} " in f" {cell} " for value, cell in pairs) >= max(
        5, 0.8 * len(rows)
    )


def copies(exposed: Cells, identifier: Cells, rows: Ints) -> str | None:
    """How a column repeats an identifier, judged on shuffled rows of different people."""
    rows = rows[identifier.column.codes[rows] < identifier.distinct]
    few = rows[:_TEXT_ROWS]
    if len(np.unique(exposed.column.codes[few])) < max(4, min(10, len(few) / 2)):
        return None
    parts, wholes = exposed.texts(few), identifier.texts(few)
    if _mostly([a.lstrip("0") == b.lstrip("0") for a, b in zip(parts, wholes, strict=True)]):
        return "it is a copy"
    if exposed.about(Topic.MEASURE, Topic.BODY, Topic.AGE) or identifier.dated:
        return None
    shifted = [*wholes[1:], wholes[0]]
    if _mostly(list(map(_overlap, parts, wholes))) and not _mostly(
        list(map(_overlap, parts, shifted)), 0.5
    ):
        return "it repeats part of it"
    if not exposed.dated and (found := _on_scales(exposed, identifier, rows)):
        x, y, _, correlation = found
        steps = np.diff(x[np.argsort(y)]) * np.sign(correlation)
        if len(x) >= 12 and (steps > 0).mean() >= 0.98:
            return "it is in the same order"
    return None


def _mostly(hits: list[bool], share: float = 0.8) -> bool:
    return sum(hits) >= share * len(hits)


def _overlap(part: str, whole: str) -> bool:
    initials = sorted(word[0] for word in whole.split())
    part, whole = part.replace(" ", ""), whole.replace(" ", "")
    if not part or not whole:
        return False
    if len(part) < 3:
        return whole.startswith(part) or whole.endswith(part) or sorted(part) == initials
    return part in whole or whole in part or part == whole[::-1] or sorted(part) == initials
