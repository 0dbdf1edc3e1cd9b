"""Telling the header from the titles above it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from reticent.core.errors import InputError
from reticent.core.text import folded_name
from reticent.io.records import Row

SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 30
_FIGURE = re.compile(r"[-+−]?[.,]?\d[\d.,:/ -]*")
_YEAR = re.compile(r"(19|20)\d\d")


def is_figure(cell: str) -> bool:
    """Whether a cell is a number, a date or a time."""
    return bool(_FIGURE.fullmatch(cell))


def filled_rows(rows: Iterable[Row]) -> list[Row]:
    """The rows that hold something, with their cells stripped."""
    stripped = ((number, [cell.strip() for cell in cells]) for number, cells in rows)
    return [(number, cells) for number, cells in stripped if any(cells)]


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 0)


def usual_length(rows: Sequence[Row], tie: int) -> int:
    lengths = Counter(len(cells) for _, cells in rows)
    return max([tie, *lengths], key=lambda length: lengths[length])


def hits(cells: Sequence[str], expect: Sequence[str]) -> int:
    """How many of the expected names are among the cells."""
    return len(set(map(folded_name, expect)) & set(map(folded_name, cells))) if expect else 0


def find_header(rows: Sequence[Row], expect: Sequence[str]) -> int:
    """The index of the header among a table's first `filled_rows`."""
    top = [cells for _, cells in rows[:_MAX_TITLE_ROWS]]
    sizes = [sum(map(bool, cells)) for cells in top]
    found = [hits(cells, expect) for cells in top]
    best = max(range(len(top)), key=lambda index: (found[index], sizes[index], -index))
    # One name alone might be a value further down, or a word in the title.
    if found[best] > 1 or (found[best] and sizes[best] == max(sizes) > max([0, *sizes[:best]])):
        return best
    if found[best] and usual_length(rows, 1) == 1:
        return best
    for index in reversed(range(1, min(len(top), len(rows) - 1))):
        if _follows_titles(rows, sizes, index):
            return index
    return 0


def _follows_titles(rows: Sequence[Row], sizes: list[int], index: int) -> bool:
    (number, cells), below = rows[index], rows[index + 1 :]
    above = max(sizes[:index])
    after_gap = number - rows[index - 1][0] > 1
    if above > sizes[index] or (above == sizes[index] and not after_gap):
        return False
    if not _could_be_names(cells) or usual_length(below, len(cells)) < extent(cells):
        return False
    # A header may leave its first cells empty, as over an index, but a title seldom ends last.
    narrower = all(extent(title) < extent(cells) for _, title in rows[:index])
    # One bare cell over two may be a single column of "Surname, Name".
    bare = len(cells) == 2 and len(rows[index - 1][1]) == 1
    if narrower and (after_gap or (2 * above <= sizes[index] and not bare)):
        return True
    heads_figures = any(
        cell and not is_figure(cell) and _holds_figures(below, place)
        for place, cell in enumerate(cells)
    )
    sparse = 2 * above <= sizes[index]
    remarks = all(title[0].startswith("#") or title[0].endswith(":") for _, title in rows[:index])
    # "unknown" in a first row of data also stands above figures, but not above text like itself.
    repeats = any(cell and cell in _column(below, place) for place, cell in enumerate(cells))
    titled = any(len(title) < len(cells) or not all(title) for _, title in rows[:index])
    prose = any(" " in cell for _, title in rows[:index] for cell in title)
    return (
        heads_figures and not repeats and (sparse or remarks or (after_gap and (titled or prose)))
    )


def _column(rows: Sequence[Row], place: int) -> list[str]:
    return [cells[place] for _, cells in rows if place < len(cells) and cells[place]]


def _holds_figures(rows: Sequence[Row], place: int) -> bool:
    cells = _column(rows, place)
    return 2 * sum(map(is_figure, cells)) > len(cells)


def _could_be_names(cells: Sequence[str]) -> bool:
    figures = [cell for cell in cells if is_figure(cell)]
    return not figures or (len(figures) > 1 and all(map(_YEAR.fullmatch, figures)))


def refuse_headerless(rows: Sequence[Row], name: str) -> None:
    """A first row of data, taken for names, would be lost and then shown in every report."""
    (number, cells), below = rows[0], rows[1:]
    figures = [cell for cell in cells if is_figure(cell)]
    counting = len(figures) > 1 and figures in (
        [str(start + step) for step in range(len(figures))] for start in (0, 1)
    )
    if _could_be_names(cells) or counting or any(cells == other for _, other in below):
        return
    words = [(place, cell) for place, cell in enumerate(cells) if cell and not is_figure(cell)]
    if any(_holds_figures(below, place) for place, _ in words):
        return
    if any(cell in _column(below, place) for place, cell in words):
        raise InputError(
            f"{name}, row {number} looks like data, not like column names. Add a header row."
        )


def column_names(cells: Sequence[str], name: str) -> list[str]:
    """Names on one line each; a column without one is called after its place."""
    names = [
        re.sub(r"\s*[\r\n]\s*", " ", cell.strip()) or f"column {place}"
        for place, cell in enumerate(cells, 1)
    ]
    seen: dict[str, int] = {}
    for place, column in enumerate(names, 1):
        if seen.setdefault(column, place) != place:
            raise InputError(
                f"{name}: columns {seen[column]} and {place} are both named {column!r}. Rename "
                "or delete one."
            )
    return names
