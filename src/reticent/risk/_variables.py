"""A column before and after protection, read as a researcher would: amounts, groups or events."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.columns import Encoded, encode
from reticent.core.errors import InputError
from reticent.core.text import folded
from reticent.core.unit import People
from reticent.hierarchies.spans import parse_spans
from reticent.io.numbers import parse_numbers
from reticent.risk.labels import covered

FEWEST_PEOPLE = 10
"""A group with fewer people in the source is too small to have a finding."""
_YES, _NO = ("1", "yes", "true", "y"), ("0", "no", "false", "n")


class LostError(Exception):
    """A finding cannot be computed from the release; the text is the reason."""


class Levels(NamedTuple):
    """Groups, numbered as in `names`. The next number pools the rest; -1 is missing."""

    names: list[str]
    codes: tuple[Codes, Codes]
    pooled: int


def without(column: Encoded, missing: Sequence[str]) -> Encoded:
    """The column with these texts made blank."""
    codes = list({text.strip() for text in missing})
    return column.relabel(column.values.replace(codes, None)) if codes else column


def amounts(column: Encoded) -> Floats | None:
    """Each row's number, NaN where blank; None if the values cannot be read as amounts.

    A band is its midpoint. An open band is taken to be as wide as the closed one nearest to it,
    without going below zero; beside exact values it is its edge.
    """
    spans = parse_spans(column.values.drop_nulls())
    if spans.unreadable.any():
        return None
    low, high = spans.low.copy(), spans.high.copy()
    closed = np.flatnonzero(np.isfinite(low) & np.isfinite(high))
    if len(closed) < len(low):
        if not len(closed):
            return None
        first, last = closed[low[closed].argmin()], closed[high[closed].argmax()]
        floor = 0 if high.min() > 0 and low[first] >= 0 else -np.inf
        low = np.where(np.isinf(low), np.maximum(high - high[first] + low[first], floor), low)
        high = np.where(np.isinf(high), low + high[last] - low[last], high)
    middles: Floats = np.append((low + high) / 2, np.nan)[column.codes]
    return middles


def is_event(column: Encoded, event: Sequence[str]) -> Mask:
    """Which of a column's values are the event."""
    wanted = pl.Series(event or _YES, dtype=pl.String).str.strip_chars()
    same_number = parse_numbers(column.values).is_in(parse_numbers(wanted).drop_nulls().to_list())
    found = folded(column.values).is_in(folded(wanted).to_list()) | same_number
    return found.fill_null(False).to_numpy()


def require_event(column: Encoded, event: Sequence[str]) -> None:
    if not event and not is_event(column, _YES + _NO)[: column.values.count()].all():
        raise InputError(
            f"Column {column.name!r} does not hold only yes and no, or 1 and 0. Say which value "
            'the logistic regression models, as event = "...".'
        )
    for value in event:
        if not is_event(column, [value]).any():
            raise InputError(
                f"The event {value!r} never occurs in column {column.name!r}. Spell it as the "
                "cells do."
            )


@dataclass(frozen=True, eq=False)
class Variable:
    before: Encoded
    after: Encoded
    people: People
    rows: Ints | None

    @property
    def name(self) -> str:
        return self.before.name

    @property
    def banded(self) -> bool:
        """Whether protection brought in bands."""
        new = self.after.values.filter(~self.after.values.is_in(self.before.values.implode()))
        return bool(parse_spans(new).is_band.any())

    @cached_property
    def numbers(self) -> tuple[Floats, Floats] | None:
        before, after = amounts(self.before), amounts(self.after)
        return None if before is None or after is None else (before, after)

    @cached_property
    def alike(self) -> Encoded:
        """The source column under the release's labels, so that like is compared with like."""
        before, after = self.before, self.after
        familiar = after.values.drop_nulls().is_in(before.values.implode()).all()
        seen = pl.DataFrame(schema={"value": pl.Int32, "label": pl.Int32})
        if self.rows is not None:
            seen = pl.DataFrame({"value": before.codes[self.rows], "label": after.codes}).unique()
        one_label_each = seen["value"].is_unique().all()
        if familiar and (self.rows is None or not one_label_each):
            return before  # Values were swapped or drawn anew, not merged.
        labels = before.values.clone()
        if not familiar and seen["value"].n_unique() < len(labels):
            seen = pl.concat(
                [covered(after.values, before).select(seen.columns).sort("label"), seen]
            )
        seen = seen.unique("value", keep="last")
        relabelled = before.relabel(
            labels.scatter(seen["value"], after.values.gather(seen["label"]))
        )
        if self.rows is None or one_label_each:
            return relabelled
        order = np.argsort(self.rows)
        cells = relabelled.to_text().scatter(self.rows[order], after.to_text().gather(order))
        return encode(cells)

    @property
    def merged(self) -> bool:
        return self.alike.values.count() < self.before.values.count()

    def levels(self, most: int) -> Levels:
        """The largest groups of the source, largest first."""
        source = self.alike
        size = source.values.count()
        held = np.unique(source.codes.astype(np.int64) * self.people.count + self.people.codes)
        people = np.bincount(held // self.people.count, minlength=size)[:size]
        largest = np.argsort(-people, kind="stable")[:most]
        names = source.values.gather(largest[people[largest] >= FEWEST_PEOPLE]).to_list()
        position = {None: -1} | {name: at for at, name in enumerate(names)}

        def numbered(column: Encoded) -> Codes:
            return np.array([position.get(v, len(names)) for v in column.values], np.int32)[
                column.codes
            ]

        return Levels(names, (numbered(source), numbered(self.after)), size - len(names))

    def events(self, event: Sequence[str]) -> tuple[Floats, Floats]:
        """1 for the event, 0 for any other value and NaN for a blank."""
        happened = is_event(self.before, event)[self.before.codes]
        labels = self.alike
        hits = np.bincount(labels.codes, happened, len(labels.values))
        mixed = ((hits > 0) & (hits < labels.counts))[: labels.values.count()]
        if mixed.any():
            raise LostError(f"the release merges the event with other values of {self.name}")
        meant = self.after.values.is_in(labels.values.filter(hits > 0).implode()).fill_null(False)
        after = np.where(self.after.present, meant.to_numpy()[self.after.codes], np.nan)
        return np.where(self.before.present, happened, np.nan), after
