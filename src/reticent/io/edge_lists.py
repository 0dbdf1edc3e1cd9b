"""Lists with one edge a row, as text."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from reticent.core.errors import InputError
from reticent.core.text import folded_name
from reticent.io.records import SEPARATORS, lines_of
from reticent.io.rows import read_rows
from reticent.io.source import existing_file, file_kind, utf8_blocks

_NAMES = ["source", "target", "weight"]
_COMMENTS = re.compile(rb"\A(?:[#%][^\r\n]*\r?\n)*+")
_PLAIN = bytes(set(range(33, 256)) - set(b'"#%' + SEPARATORS.encode()))
_SHAPE = re.compile(rb"([%s ])\1?\n" % SEPARATORS.encode())
_HEADER = re.compile(r"(source|from|src|target|to|dst|node|id|vertex) ?(node)? ?(id)? ?[12ab]?")


def text_of(path: Path) -> str:
    return b"".join(utf8_blocks(existing_file(path))).decode()


def content_lines(path: Path) -> pl.DataFrame:
    """The `row` and `text` of the lines that are neither empty nor a comment."""
    text = pl.Series("text", lines_of(text_of(path)), pl.String).str.strip_chars()
    lines = text.to_frame().with_row_index("row", 1).filter(text.str.contains(r"^[^#%]"))
    if lines.is_empty():
        raise InputError(f"{path.name} has no rows. Save or export it again.")
    return lines


def _regular_cells(file: Path) -> pl.DataFrame | None:
    """As `_cells`, but quickly, if every line below the comments has one plain shape."""
    data = b"".join(utf8_blocks(file))
    comments = next(_COMMENTS.finditer(data))[0]
    body = data[len(comments) :].rstrip() + b"\n"
    marks = (body.replace(b"\r\n", b"\n") if b"\r" in body else body).translate(None, _PLAIN)
    if marks[: marks.index(b"\n")].strip(b" "):
        marks = marks.replace(b" ", b"")
    line = marks[: marks.index(b"\n") + 1]
    if not _SHAPE.fullmatch(line) or marks != line * (count := len(marks) // len(line)):
        return None
    # Polars drops this mark, and so takes no node for one of compression or coding.
    cells = pl.read_csv(
        BOM_UTF8 + body,
        has_header=False,
        separator=chr(line[0]),
        schema=dict.fromkeys(_NAMES[: len(line)], pl.String),
    )
    if b" " in body or not body.isascii():
        cells = cells.select(pl.all().str.strip_chars().replace("", None))
    if cells.height != count or any(column.has_nulls() for column in cells):
        return None
    if _named_places(cells.row(0)) not in (None, list(range(len(line)))):
        return None
    return cells.with_row_index("row", comments.count(b"\n") + 1).with_columns(
        *(pl.lit(None, pl.String).alias(name) for name in _NAMES[len(line) :]), width=len(line)
    )


def _cells(file: Path, sheet: str | None) -> pl.DataFrame:
    """Each row's first three cells, its number and its width."""
    lines = None if file_kind(file) == "workbook" else content_lines(file)
    marks = [mark for mark in SEPARATORS if mark != "\t"]
    if lines is None or lines["text"].str.contains_any([*marks, '"']).any():
        listed = [row for row in read_rows(file, sheet) if not row[1][0].startswith(("#", "%"))]
        rows = pl.Series([number for number, _ in listed])
        cells = pl.Series([cells for _, cells in listed], dtype=pl.List(pl.String))
    else:
        rows, text = lines
        tabbed = text.str.contains("\t").all()
        cells = text.str.extract_all(r"\S(?:[^\t]*\S)?" if tabbed else r"\S+")
    widths = cells.list.len()
    if places := len(cells) and _named_places(cells[0]):
        cells = cells.list.gather(places, null_on_oob=True)
        widths = widths.set(widths <= widths[0], len(places))
    edges = pl.DataFrame({n: cells.list.get(j, null_on_oob=True) for j, n in enumerate(_NAMES)})
    return edges.with_columns(pl.all().replace("", None), row=rows, width=widths)


def _named_places(header: Iterable[str]) -> list[int] | None:
    """Where a header has `source`, `target` and perhaps `weight`. Other columns are left out."""
    names = list(map(folded_name, header))
    if "source" in names and "target" in names:
        return [names.index(name) for name in _NAMES if name in names]
    return None


def read_edges(file: Path, sheet: str | None) -> pl.DataFrame:
    """`source` and `target` as texts, and `weight` if there is one."""
    if file_kind(file) == "workbook" or (edges := _regular_cells(file)) is None:
        edges = _cells(file, sheet)
    if edges.height and _has_header(edges):
        edges = edges.slice(1)
    weighted = edges["weight"].count() > 0
    weight = pl.col("weight").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    edges = edges.with_columns(weight)
    used = _NAMES[: 2 + weighted]
    wrong = edges.filter(pl.any_horizontal(pl.col(used).is_null(), pl.col("width") > 3))
    if wrong.height:
        raise InputError(
            f"{file.name}, row {wrong['row'][0]} is not an edge. Every row must hold two nodes, "
            "or every row two nodes and a number."
        )
    return edges.select(used)


def _has_header(edges: pl.DataFrame) -> bool:
    ends = edges.select("source", "target").fill_null("")
    if all(_HEADER.fullmatch(folded_name(cell)) for cell in ends.row(0)):
        return True
    numeric = pl.all().str.contains(r"^[0-9]+$")
    if ends.height < 2 or any(ends.head(1).select(numeric).row(0)):
        return False
    return all(ends.slice(1).select(numeric.all()).row(0))
