"""What fastexcel does not tell about an xlsx sheet: its size and its zero-padded cells."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from reticent.core.errors import InputError
from reticent.core.limits import MAX_SHEET_CELLS

_CELL = rb"<(?:\w+:)?c\s"


def sheet_xml(archive: ZipFile, sheet: str) -> bytes:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(entry for entry in sheets if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    return archive.read(str(PurePosixPath("/xl", targets[link])).lstrip("/"))


def last_row(xml: bytes) -> int:
    """The number of the last row that the sheet mentions, even if it is empty."""
    return max(map(int, re.findall(rb'row r="(\d+)"', xml)), default=0)


def refuse_unreadable(xml: bytes, name: str) -> None:
    # The reader fills the whole rectangle, however few of its cells are used.
    far = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>]*(?<!/)>', xml))
    if far and last_row(xml) * (max(map(_column_index, far)) + 1) > MAX_SHEET_CELLS:
        raise InputError(
            f"{name} spans more than {MAX_SHEET_CELLS:,} cells. Delete any stray cells far from "
            "the table, or save it as CSV."
        )
    if b"</f>" in xml:
        pattern = rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
        if cell := re.search(pattern, xml):
            raise InputError(
                f"{name}, cell {cell[1].decode()}: the formula has no saved result. Open the "
                "workbook in a spreadsheet program and save it."
            )


def has_long_decimals(xml: bytes) -> bool:
    """Whether a number may have more than nine decimals."""
    return any(re.search(pattern, xml) for pattern in (rb"\.\d{10}", rb"-(?<=[eE]-)\d"))


def padded_cells(archive: ZipFile, xml: bytes) -> Iterator[tuple[int, int, str]]:
    """The row index, column index and format of each number shown with leading zeros."""
    if "xl/styles.xml" not in archive.namelist():
        return
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {
        entry.get("numFmtId"): re.sub(r'[\\"]|\[\$-\w+\]|;@$', "", entry.get("formatCode", ""))
        for entry in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    masks = {
        str(index).encode(): mask
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if re.fullmatch(r"0[0 -]*0", mask := formats.get(style.get("numFmtId"), ""))
    }
    if masks:
        style = rb'(?=[^>]*\bs="(' + b"|".join(masks) + rb')")'
        pattern = _CELL + style + rb'(?![^>]*\bt="[^n])[^>]*\br="([A-Z]+)(\d+)"'
        for index, letters, row in re.findall(pattern, xml):
            yield int(row) - 1, _column_index(letters), masks[index]


def pad(number: str, mask: str) -> str:
    """A whole number as a format such as `00000` or `000-00-0000` shows it."""
    places = mask.count("0")
    digits = number.zfill(places)
    rest = iter(digits[-places:])
    return digits[:-places] + "".join(next(rest) if mark == "0" else mark for mark in mask)


def _column_index(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
