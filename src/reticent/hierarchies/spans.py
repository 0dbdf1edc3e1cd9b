"""Reading cells that hold a number or a band of numbers, and writing bands."""

from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.text import as_text, folded
from reticent.hierarchies.sketch import EXACT_NUMBERS
from reticent.io.numbers import parse_numbers, respell

_NUMBER = r"(?:[$€£] ?)?-?[0-9](?:[0-9.,]*[0-9])?"
_LOW, _HIGH = f"(?<low>{_NUMBER})", f"(?<high>{_NUMBER})"
_UNIT = r"(?: ?(?:(?:years?|yrs?|y)(?: old)?|[$€£%]))?"
# In each form, the groups `above` and `below` match where that end is not part of the band.
_FORMS = (
    rf"(?:\[|(?<above>[(\]])) ?{_LOW} ?(?:-|–|;|,|to) ?{_HIGH} ?(?:\]|(?<below>[)\[]))",
    rf"{_LOW} ?(?:-|–|—|~|to|\.\.) ?(?<below>< ?|under |less than )?{_HIGH}{_UNIT}",
    rf"{_LOW}{_UNIT} ?(?:\+|plus|(?:and|or|&) (?:over|older|more|above|up|higher)){_UNIT}",
    rf"(?:>=|≥|at least|(?<above>>|over|above|more(?: than)?|older than)) ?{_LOW}{_UNIT}",
    rf"{_HIGH}{_UNIT} (?:and|or|&) (?:under|younger|less|fewer|below|lower)",
    rf"(?:<=|≤|up to|at most|(?<below><|under|below|less(?: than)?|younger than)) ?{_HIGH}{_UNIT}",
    rf"(?<point>{_NUMBER}){_UNIT}",
)


class Spans(NamedTuple):
    """Stretches of the number line. A number is its own two ends; NaN marks other text."""

    low: Floats
    high: Floats
    low_open: Mask
    high_open: Mask

    @property
    def is_band(self) -> Mask:
        return self.low < self.high

    @property
    def unreadable(self) -> Mask:
        ends = np.abs([self.low, self.high])
        too_large = (np.isfinite(ends) & (ends >= EXACT_NUMBERS)).any(axis=0)
        point = (self.low == self.high) & ~self.low_open & ~self.high_open & np.isfinite(self.low)
        unreadable: Mask = too_large | ~(self.is_band | point)
        return unreadable

    def take(self, chosen: Ints | Mask) -> "Spans":
        return Spans(
            self.low[chosen], self.high[chosen], self.low_open[chosen], self.high_open[chosen]
        )


def parse_spans(text: pl.Series) -> Spans:
    """Read `39`, `[70-80)`, `25000-34999`, `80+`, `>200`, `under 5` and their like."""
    low = _numbers(text)
    spans = Spans(low, low.copy(), np.zeros(len(text), np.bool_), np.zeros(len(text), np.bool_))
    rest = np.flatnonzero(np.isnan(low))
    words = folded(text.gather(rest))
    ends: list[tuple[Floats, Ints, pl.Series]] = []
    for form in _FORMS:
        if not len(rest):
            break
        matches = words.str.contains(f"^{form}$").to_numpy()
        if not matches.any():
            continue
        parts = words.filter(matches).str.extract_groups(f"^{form}$").struct.unnest()
        at, rest, words = rest[matches], rest[~matches], words.filter(~matches)
        spans.low[at], spans.high[at] = -np.inf, np.inf
        for side, names in ((spans.low, ("low", "point")), (spans.high, ("high", "point"))):
            ends += [(side, at, parts[name]) for name in names if name in parts]
        for is_open, name in ((spans.low_open, "above"), (spans.high_open, "below")):
            if name in parts:
                is_open[at] = parts[name].is_not_null().to_numpy()
    if ends:
        # Read together, so that one end can settle another's decimal mark.
        numbers = _numbers(pl.concat([found for *_, found in ends]).str.strip_chars_start("$€£ "))
        for side, at, _ in ends:
            side[at], numbers = numbers[: len(at)], numbers[len(at) :]
    return spans


def _numbers(text: pl.Series) -> Floats:
    numbers = parse_numbers(text)
    # Nobody writes 25 as 25,000, so that settles what a lone comma means.
    if numbers.has_nulls() and (numbers.is_null() & text.str.ends_with(",000")).any():
        numbers = numbers.fill_null(parse_numbers(respell(text, ".")))
    return np.array(numbers.to_numpy(), np.float64)


def spelled(numbers: Floats) -> pl.Series:
    return as_text(pl.Series(numbers, dtype=pl.Float64))


def span_labels(spans: Spans) -> pl.Series:
    """Labels that no spreadsheet takes for a date or a formula."""
    texts = spelled(np.concatenate([spans.low, spans.high])).to_list()
    ends = zip(texts, texts[len(spans.low) :], spans.low_open, spans.high_open, strict=False)
    return pl.Series([_label(*end) for end in ends], dtype=pl.String)


def _label(low: str, high: str, low_open: bool, high_open: bool) -> str:
    if low == high:
        return low
    if low == "-inf":
        return "any value" if high == "inf" else f"<{high}" if high_open else f"<={high}"
    if high == "inf":
        return f">{low}" if low_open else f">={low}" if low[0] == "-" else f"{low}+"
    if low_open or low[0] == "-":
        return f"{'(' if low_open else '['}{low}, {high}{')' if high_open else ']'}"
    return f"{low} to <{high}" if high_open else f"{low} to {high}"
