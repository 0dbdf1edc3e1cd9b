"""The tables as people read them: one sheet each, with the last column's categories across."""

from datetime import datetime
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import NamedTuple

import polars as pl
from xlsxwriter import Workbook

from reticent.io.workbook import read_sheets
from reticent.io.write import as_written
from reticent.tables.claim import HIDDEN
from reticent.tables.dimensions import TOTAL
from reticent.tables.source import VALUE, Source

_MOST_ACROSS = 200


class Sheet(NamedTuple):
    title: str
    header: list[str]
    labels: list[tuple[str, ...]]
    values: list[list[str]]
    total_rows: list[bool]
    total_columns: list[bool]


def cross_tables(source: Source, table: pl.DataFrame) -> list[Sheet]:
    values = dict(zip(table.drop(VALUE).rows(), table[VALUE], strict=True))
    sides, sheets = source.dimensions, []
    totals = [set(side.tree.values()) for side in sides]
    for span in dict.fromkeys(source.spans):
        across = span[-1]
        if len(sides[across]) > _MOST_ACROSS:
            across = min(span, key=lambda axis: len(sides[axis]))
        down = [axis for axis in span if axis != across or len(span) == 1]
        heads = sides[across].labels if len(span) > 1 else [VALUE]
        labels = list(product(*(sides[axis].labels for axis in down)))
        rows = []
        for row in labels:
            places = ({across: head} | dict(zip(down, row, strict=True)) for head in heads)
            rows.append(
                [values[tuple(at.get(i, TOTAL) for i in range(len(sides)))] for at in places]
            )
        what = "Count" if source.summed is None else f"Sum of {source.summed}"
        title = f"{what} by {', '.join(sides[axis].name for axis in down)}"
        sheets.append(
            Sheet(
                title + (f" and {sides[across].name}" if len(span) > 1 else ""),
                [*(sides[axis].name for axis in down), *heads],
                labels,
                rows,
                [any(at in totals[i] for i, at in zip(down, row, strict=True)) for row in labels],
                [head in totals[across] for head in heads],
            )
        )
    return sheets


def write_workbook(path: Path, sheets: list[Sheet], legend: str, decimals: int) -> None:
    with Workbook(packed := BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        text = {"num_format": "@"}
        figure = {"num_format": "#,##0" + ("." + "0" * decimals) * bool(decimals), "align": "right"}
        total = {"bold": True, "bg_color": "#EEF1F5"}
        label_styles = book.add_format(text), book.add_format(text | total)
        figure_styles = book.add_format(figure), book.add_format(figure | total)
        heading = text | {"bold": True, "bottom": 1, "text_wrap": True}
        heading_styles = book.add_format(heading), book.add_format(heading | {"align": "right"})
        title_style = book.add_format({"bold": True, "font_size": 13})
        for number, sheet in enumerate(sheets, 1):
            page, left = book.add_worksheet(f"Table {number}"), len(sheet.labels[0])
            safe = _safe_texts(sheet)
            page.write_string(0, 0, sheet.title, title_style)
            page.write_string(1, 0, legend)
            page.freeze_panes(3, left)
            page.repeat_rows(2)
            widest = max(len(value) for row in sheet.values for value in row)
            page.set_column(0, left - 1, min(max(map(len, safe)) + 2, 40))
            page.set_column(left, len(sheet.header) - 1, max(1.35 * widest + 2, 11))
            for column, head in enumerate(sheet.header):
                page.write_string(2, column, safe[head], heading_styles[column >= left])
            for row, (labels, values) in enumerate(zip(sheet.labels, sheet.values, strict=True)):
                is_total = sheet.total_rows[row]
                for column, label in enumerate(labels):
                    page.write_string(3 + row, column, safe[label], label_styles[is_total])
                for column, value in enumerate(values):
                    style = figure_styles[is_total or sheet.total_columns[column]]
                    page.write(3 + row, left + column, _typed(value), style)
    path.write_bytes(packed.getbuffer())


def reads_the_same(path: Path, sheets: list[Sheet]) -> bool:
    """Whether the workbook's figures are those of the audited table."""
    pages = read_sheets(path, None, exact=True).values()
    found = [
        [list(map(_typed, row[len(sheet.labels[0]) :])) for row in page.slice(3).rows()]
        for page, sheet in zip(pages, sheets, strict=True)
    ]
    return found == [[list(map(_typed, row)) for row in sheet.values] for sheet in sheets]


def _typed(value: str) -> str | float:
    return value if value == HIDDEN else float(value)


def _safe_texts(sheet: Sheet) -> dict[str, str]:
    texts = list({*sheet.header, *(label for row in sheet.labels for label in row)})
    return dict(zip(texts, as_written(pl.Series(texts), ".xlsx"), strict=True))
