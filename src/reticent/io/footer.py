"""Telling totals and footnotes from the last rows of data."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.io.cells import text_rows
from reticent.io.header import is_figure
from reticent.io.numbers import parse_numbers
from reticent.io.records import MAX_FOOTER_ROWS

_TOTAL = re.compile(
    r"((grand|overall|sub) ?)?(totals?|totaal|totale|totalt|sum|summe|gesamt(summe|ergebnis)?"
    r"|insgesamt|somme|suma|total g[eé]n[eé]ral)( ?\(.*\))? ?:?",
    re.I,
)
_FOOTNOTE = re.compile(
    r"(sources?|notes?|quelle) ?:|(generated|exported|printed|created) (on|by|at)\b"
    r"|end of (report|file|data)|\(?\d+ (rows?|records?)\b|[#*©] ?\w+ \w",
    re.I,
)


def find_footer(
    frame: pl.DataFrame, numbers: Ints, ragged: Collection[int], name: str
) -> tuple[int, list[str]]:
    """How many rows are data, and a note on each of the others."""
    end, notes = frame.height, list[str]()
    while end > max(1, frame.height - MAX_FOOTER_ROWS):
        row, number = text_rows(frame.slice(end - 1, 1))[0], int(numbers[end - 1])
        filled = {place: cell for place, cell in enumerate(row) if cell is not None}
        if _is_total(frame.head(end - 1), filled, f"{name}, row {number}"):
            notes.insert(0, f"Row {number} is a total and was left out.")
        elif _is_footnote(frame, numbers, end - 1, filled, number in ragged):
            notes.insert(0, f"Row {number} is a note below the table and was left out.")
        else:
            break
        end -= 1
    return end, notes


def _is_footnote(
    frame: pl.DataFrame, numbers: Ints, row: int, filled: dict[int, str], ragged: bool
) -> bool:
    if 0 not in filled or frame.width == 1 or (len(filled) > 1 and not ragged):
        return False
    if _FOOTNOTE.match(filled[0]):
        return True
    # Otherwise it is a sentence, and a blank row sets it apart from the last full row.
    start = max(0, row - MAX_FOOTER_ROWS)
    full = [at for at in range(start, row) if set(frame.row(at)[1:]) != {None}]
    apart = bool(full) and numbers[row] - numbers[full[-1]] > row - full[-1]
    return apart and len(filled) == 1 and len(filled[0].split()) > 3


def _is_total(above: pl.DataFrame, filled: dict[int, str], where: str) -> bool:
    figures = {place: cell for place, cell in filled.items() if is_figure(cell)}
    words = [(place, cell) for place, cell in filled.items() if re.search(r"[^\W\d]", cell)]
    if above.width == 1 or len(words) > 1:
        return False
    if words:
        place, label = words[0]
        if not _TOTAL.fullmatch(label) or above.select((pl.nth(place) == label).any()).item():
            return False
    blank = (column for place, column in enumerate(above) if place not in filled)
    odd_blanks = any(not column.has_nulls() for column in blank)
    sums = (_is_sum(above.to_series(place), cell) for place, cell in figures.items())
    if not words:
        return odd_blanks and above.height > 4 and bool(figures) and all(sums)
    if (odd_blanks and words[0][0] == 0) or any(sums):
        return True
    if words[0][0] == 0 and figures:
        raise InputError(
            f"{where} is labelled as a total, but its figures are not the sums of the rows above. "
            "Delete the row, or give it another label if it is data."
        )
    return False


def _is_sum(cells: pl.Series, total: str) -> bool:
    tally = cells.rename("value").drop_nulls().value_counts()
    parsed = parse_numbers(pl.concat([tally["value"].cast(pl.String), pl.Series([total])]))
    values: Floats = parsed.to_numpy()
    terms = np.nan_to_num(values[:-1]) * tally["count"].to_numpy()
    # A value that merely repeats the only other one proves nothing.
    several = tally["count"].filter(terms != 0).sum() > 1
    return bool(several and np.isclose(terms.sum(), values[-1], rtol=1e-6, atol=0.005))
