"""Reading cells that hold a number or a band of numbers, and writing bands."""

from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.text import as_text, folded
from reticent.hierarchies.sketch import EXACT_NUMBERS
from reticent.io.numbers import parse_numbers

_NUMBER = r"[$€£]?-?[0-9](?:[0-9.,]*[0-9])?"
_LOW, _HIGH = f"(?<low>{_NUMBER})", f"(?<high>{_NUMBER})"
_UNIT = r"(?: ?(?:years?|yrs?|y)(?: old)?)?"
# In each form, the groups `above` and `below` match where that end is not part of the band.
_FORMS = (
    rf"(?:\[|(?<above>[(\]])) ?{_LOW} ?(?:-|–|;|,|to) ?{_HIGH} ?(?:\]|(?<below>[)\[]))",
    rf"{_LOW} ?(?:-|–|—|~|to|\.\.) ?(?<below>< ?|under |less than )?{_HIGH}{_UNIT}",
    rf"{_LOW}{_UNIT} ?(?:\+|plus|(?:and|or|&) (?:over|older|more|above|up|higher)){_UNIT}",
    rf"(?:>=|≥|at least|(?<above>>|over|above|more(?: than)?|older than)) ?{_LOW}{_UNIT}",
    rf"{_HIGH}{_UNIT} (?:and|or|&) (?:under|younger|less|fewer|below|lower)",
    rf"(?:<=|≤|up to|at most|(?<below><|under|below|less(?: than)?|younger than)) ?{_HIGH}{_UNIT}",
    rf"(?<point>{_NUMBER}) ?(?:years?|yrs?|y)(?: old)?",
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
    low = parse_numbers(text).to_numpy() + 0.0
    spans = Spans(low, low.copy(), np.zeros(len(text), np.bool_), np.zeros(len(text), np.bool_))
    rest = np.flatnonzero(np.isnan(low))
    words = folded(text.gather(rest))
    for form in _FORMS:
        if not len(rest):
            break
        matches = words.str.contains(f"^{form}$").to_numpy()
        if not matches.any():
            continue
        parts = words.filter(matches).str.extract_groups(f"^{form}$").struct.unnest()
        at, rest, words = rest[matches], rest[~matches], words.filter(~matches)
        for ends, name, limit in ((spans.low, "low", -np.inf), (spans.high, "high", np.inf)):
            found = parts.get_column("point" if "point" in parts else name, default=None)
            ends[at] = limit if found is None else parse_numbers(found).to_numpy()
        for is_open, name in ((spans.low_open, "above"), (spans.high_open, "below")):
            if name in parts:
                is_open[at] = parts[name].is_not_null().to_numpy()
    return spans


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
