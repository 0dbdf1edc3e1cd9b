"""Workbooks: a sheet's cells as text, and the choice among sheets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import fastexcel
import numpy as np
import polars as pl

from reticent.core.errors import InputError, listed, suggestion
from reticent.core.table import Table
from reticent.core.text import folded_name
from reticent.core.threads import mapped
from reticent.io import xlsx
from reticent.io.cells import categorical
from reticent.io.grid import to_table
from reticent.io.header import SAMPLE_ROWS, filled_rows, find_header, hits, refuse_headerless
from reticent.io.records import Body, Row
from reticent.io.source import readable_as, refuse_bomb


def read_workbook(
    path: Path, sheet: str | None, missing: Sequence[str], expect: Sequence[str]
) -> Table:
    """The table on the named sheet, or on the only one that can be meant."""
    sheets = read_sheets(path, sheet)
    samples = {title: rows for title, cells in sheets.items() if (rows := sheet_rows(cells))}
    if not samples:
        raise InputError(f"{path.name} has no table on {listed(sheets) or 'a visible sheet'}.")
    title = _choose_sheet(samples, expect, path.name)
    name = path.name if len(sheets) == 1 and sheet is None else f"{path.name}, sheet {title!r}"
    rows = samples[title]
    index = find_header(rows, expect)
    if not hits(rows[index][1], expect):
        refuse_headerless(rows[index:], name)
    below = sheets[title].slice(number := rows[index][0])
    numbers = np.arange(below.height) + number + 1
    body = Body([categorical(column) for column in below], numbers, {})
    table = to_table(rows[index], rows[:index], body, name, missing)
    if len(samples) > 1:
        table = replace(table, notes=(f"Only sheet {title!r} was read.", *table.notes))
    return table


def sheet_rows(cells: pl.DataFrame, most: int = SAMPLE_ROWS) -> list[Row]:
    """A sheet's first rows that hold something."""
    if cells.is_empty():
        return []
    used = cells.with_row_index(offset=1).filter(pl.any_horizontal(pl.exclude("index") != ""))
    return filled_rows((row[0], list(row[1:])) for row in used.head(most).fill_null("").rows())


def _choose_sheet(samples: dict[str, list[Row]], expect: Sequence[str], name: str) -> str:
    def fit(rows: list[Row]) -> tuple[int, bool, bool]:
        index = find_header(rows, expect)
        labels, has_rows = rows[index][1], len(rows) > index + 1
        return hits(labels, expect), has_rows and sum(map(bool, labels)) > 1, has_rows

    fits = {title: fit(rows) for title, rows in samples.items()}
    best = [title for title in fits if fits[title] == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"{name} has tables on several sheets: {listed(best)}. Choose one with `sheet`."
        )
    return best[0]


def read_sheets(path: Path, sheet: str | None, *, exact: bool = False) -> dict[str, pl.DataFrame]:
    """The named sheet or all visible ones, as text from row 1 on.

    With `exact`, hidden sheets and empty last rows count, and no text is respelled.
    """
    with readable_as(path, "a workbook"):
        is_xlsx = False
        if is_zipfile(path):
            with ZipFile(path) as archive:
                refuse_bomb(path, sum(entry.file_size for entry in archive.infolist()))
                is_xlsx = "xl/workbook.xml" in archive.namelist()
        book = fastexcel.read_excel(content := path.read_bytes())
        titles = book.sheet_names
        if sheet is not None:
            alike = [title for title in titles if folded_name(title) == folded_name(sheet)]
            if not alike:
                raise InputError(f"{path.name} has no sheet {sheet!r}. {suggestion(sheet, titles)}")
            titles = [sheet] if sheet in titles else alike[:1]
        sheets = {}
        for title in titles:
            height, padded, rounded = 0, [], True
            if is_xlsx:
                with ZipFile(path) as archive:
                    xml = xlsx.sheet_xml(archive, title)
                    if b"sheetData" not in xml:  # A chart on a sheet of its own.
                        continue
                    xlsx.refuse_unreadable(xml, f"{path.name}, sheet {title!r}")
                    padded = list(xlsx.padded_cells(archive, xml))
                    height = xlsx.last_row(xml) if exact else 0
                    rounded = xlsx.has_long_decimals(xml)
            # As text, fastexcel rounds to nine decimals, where a spreadsheet keeps 15 digits.
            readers = [(book, "string")]
            if rounded:
                readers.append((fastexcel.read_excel(content), "float"))
            text, *floats = mapped(partial(_loaded, title), readers, together=rounded)
            if text.visible == "visible" or sheet is not None or exact:
                cells = _cells(text, floats, padded)
                if cells.width and height > cells.height:
                    cells = cells.vstack(cells.clear(height - cells.height))
                sheets[title] = cells if exact else cells.select(_plain_dates(pl.all()))
        return sheets


def _loaded(title: str, reader: tuple[fastexcel.ExcelReader, Any]) -> fastexcel.ExcelSheet:
    return reader[0].load_sheet(title, header_row=None, skip_rows=0, dtypes=reader[1])


def _cells(
    sheet: fastexcel.ExcelSheet,
    as_floats: list[fastexcel.ExcelSheet],
    padded: list[tuple[int, int, str]],
) -> pl.DataFrame:
    if not sheet.width:
        return pl.DataFrame()
    columns = {
        info.absolute_index: column
        for info, column in zip(sheet.selected_columns, sheet.to_polars(), strict=True)
    }
    for floats in as_floats:
        for (place, column), numbers in zip(list(columns.items()), floats.to_polars(), strict=True):
            rows = (column.cast(pl.Float64, strict=False) != numbers).arg_true()
            if len(rows := rows.filter(numbers.gather(rows).is_finite())):
                columns[place] = column.scatter(rows, [f"{x:.15g}" for x in numbers.gather(rows)])
    masks = defaultdict[int, dict[int, str]](dict)
    for row, place, mask in padded:
        masks[place][row] = mask
    for place in masks.keys() & columns.keys():
        shown = [
            xlsx.pad(cell, masks[place][row])
            if row in masks[place] and cell and cell.isdigit()
            else cell
            for row, cell in enumerate(columns[place].to_list())
        ]
        columns[place] = pl.Series(shown, dtype=pl.String)
    empty = pl.repeat(None, sheet.height, dtype=pl.String, eager=True)
    return pl.DataFrame({str(at): columns.get(at, empty) for at in range(max(columns) + 1)})


def _plain_dates(cells: pl.Expr) -> pl.Expr:
    """Dates without a time of midnight, and times without the spreadsheet's day zero."""
    times = cells.str.replace(r"^1899-12-3[01] (\d\d:\d\d:\d\d)", "$1")
    return times.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
