"""From a header and the cells below it to a table, for text files and workbooks alike."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.columns import Origin
from reticent.core.table import Table, refuse_patterns
from reticent.io.cells import is_text, text_rows, text_without_missing, tidied, values_of
from reticent.io.footer import find_footer
from reticent.io.header import column_names, is_figure
from reticent.io.records import Body, Row, ragged_error


def to_table(
    header: Row, titles: list[Row], body: Body, name: str, missing: Sequence[str] = ()
) -> Table:
    """Strip the cells, and leave out the rows and columns that are not data."""
    labels = header[1]
    frame = tidied(pl.DataFrame(body.columns), {body.columns[place].name for place in body.plain})
    numbers = body.numbers
    notes = [f"The rows above the header in row {header[0]} were left out."] if titles else []

    unwanted = np.zeros(frame.height, np.bool_)
    if all(column.has_nulls() for column in frame):
        blank = _rows_where(frame, [pl.all().is_null()])
        unwanted |= blank & ~np.isin(numbers, list(body.ragged))
    named = [(column, label) for column, label in zip(frame, labels, strict=False) if label]
    if len(named) > 1 and all(
        is_text(column.dtype) and label in values_of(column) for column, label in named
    ):
        again = _rows_where(frame, [pl.col(c.name).eq_missing(label) for c, label in named])
        if again.any():
            notes.append(f"The header is repeated, first in row {numbers[again][0]}; left out.")
        unwanted |= again
    if _has_units_row(frame):
        notes.append(f"Row {numbers[0]} gives units and was left out.")
        unwanted[0] = True
    if unwanted.any():
        frame, numbers = frame.filter(~unwanted), numbers[~unwanted]

    end, footnotes = find_footer(frame, numbers, body.ragged, name)
    frame, numbers = frame.head(end), numbers[:end]
    for number, length in body.ragged.items():
        if number in numbers:
            raise ragged_error(name, number, length, frame.width)
    for place in range(len(labels), frame.width):
        if (filled := frame.to_series(place).is_not_null()).any():
            raise ragged_error(name, numbers[filled.arg_true()[0]], place + 1, len(labels))

    names = column_names(labels[: frame.width], name)
    refuse_patterns(names, name)
    columns = [
        column.alias(called)
        for column, called, label in zip(frame, names, labels, strict=False)
        if label or column.count()
    ]
    counts_up = end == 0 or numbers[-1] - numbers[0] == end - 1
    origin = Origin(name, int(numbers[0]) if end else header[0] + 1, None if counts_up else numbers)
    return Table(text_without_missing(pl.DataFrame(columns), missing), origin, (*notes, *footnotes))


def _has_units_row(frame: pl.DataFrame) -> bool:
    """Whether the first row holds only short words such as `kg`, and only above figures."""
    if frame.height < 3 or None not in frame.row(0):
        return False
    first, *below = text_rows(frame.head(10))
    units = {place: cell for place, cell in enumerate(first) if cell}
    # A row of data has something where all the others do.
    skips = any(
        cell is None and all(row[place] for row in below) for place, cell in enumerate(first)
    )
    return (
        skips
        and bool(units)
        and all(len(cell) < 16 and not cell[0].isdigit() for cell in units.values())
        and not any(map(is_figure, units.values()))
        and all(is_figure(row[place] or "0") for row in below for place in units)
        and all(any(row[place] for row in below) for place in units)
    )


def _rows_where(frame: pl.DataFrame, conditions: list[pl.Expr]) -> Mask:
    return frame.select(pl.all_horizontal(conditions)).to_series().to_numpy()
