"""Bringing a text file's decimal commas and grouped thousands to the plain spelling."""

from dataclasses import replace

import polars as pl

from reticent.core.columns import FEW_ROWS
from reticent.core.table import Table
from reticent.core.threads import mapped
from reticent.io.cells import columns_holding, recode, values_of
from reticent.io.numbers import MARKS, Mark, decimal_marks, is_number, respell

_FIGURE = r"^[-+−–]?[0-9.,][0-9.,\s'’]*([eE][-+]?[0-9]+)?$"
_MARK = r"[.,\s'’−–]"


def has_odd_numbers(frame: pl.DataFrame, separator: str) -> bool:
    """Whether `with_plain_numbers` may have anything to do."""
    # A lone point is already plain, except among semicolons, where it may group thousands.
    odd = r"[,\s'’−–]|\.[0-9]{3}\." + r"|\." * (separator == ";")
    return bool(columns_holding(frame, lambda text: _figures_with(text, odd)))


def with_plain_numbers(table: Table, separator: str) -> Table:
    """Respell columns of numbers by their own evidence, or else by that of the other columns."""
    marked = columns_holding(table.frame, lambda text: _figures_with(text, _MARK))
    long = len(table) > FEW_ROWS
    found = mapped(_marked_figures, (c for c in table.frame if c.name in marked), together=long)
    figures = {values.name: values for values in found if len(values)}
    shown = dict(zip(figures, mapped(decimal_marks, figures.values(), together=long), strict=True))
    in_file = set[Mark]().union(*shown.values())
    if separator == "," and not in_file:
        in_file = {"."}
    chosen, notes = list[tuple[pl.Series, Mark]](), list(table.notes)
    for name, values in figures.items():
        marks = shown[name] or in_file
        if not values.str.contains("[.,]").any():
            marks = {"."}
        elif separator == "," and marks == {","} and not shown[name]:
            marks = set()
        if len(marks) == 1:
            chosen.append((table.frame[name], min(marks)))
        elif separator == ";" or values.str.contains(",").any():
            notes.append(
                f"Column {name!r} does not show whether its points or commas mark decimals or "
                "thousands, and was left as written."
            )
    respelled = mapped(lambda pair: _respelled(*pair), chosen, together=long)
    return replace(table.with_columns(respelled), notes=tuple(notes))


def _figures_with(text: pl.Series, mark: str) -> pl.Series:
    marked = text.str.contains(mark)
    return marked & text.str.contains(_FIGURE) if marked.any() else marked


def _marked_figures(column: pl.Series) -> pl.Series:
    """The values with a point, comma or gap, if the column is one of numbers; else none."""
    values = values_of(column).unique()
    figures = values.filter(values.str.contains(_FIGURE))
    marked = figures.filter(_figures_with(figures, _MARK) & figures.str.contains("[0-9]"))
    if marked.is_empty() or 2 * len(figures) < values.str.contains("[0-9]").sum():
        return marked.clear()
    # One list such as 1,2,3 or one date shows that the marks mean something else.
    point, comma = (is_number(marked, mark) for mark in MARKS)
    return marked if (point | comma).all() else marked.clear()


def _respelled(column: pl.Series, mark: Mark) -> pl.Series:
    return recode(column, lambda values: respell(values, mark).fill_null(values))
