"""Blocks laid out as one HTML file that loads nothing and runs nothing."""

import math
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import MappingProxyType

from jinja2 import Environment, StrictUndefined, Template

from reticent.report.blocks import Bars, Block, Cell, Grid, Intervals
from reticent.report.words import NO_VALUE, number, percent

_HERE = Path(__file__).parent
_WRITTEN_NUMBER = re.compile(r"[<>]?[-+]?\d[\d,.]*%?")


def render_page(
    title: str,
    subtitle: str,
    sections: Sequence[Block],
    *,
    confidential: bool,
    meta: Mapping[str, str] = MappingProxyType({}),
) -> str:
    """The text of a self-contained, printable page; write it as UTF-8.

    A `confidential` page says so at its top and on every printed sheet. Each item of `meta`
    becomes a `<meta name content>` tag.
    """
    return template().render(
        title=title,
        subtitle=subtitle,
        sections=sections,
        confidential=confidential,
        meta=meta,
        style=(_HERE / "page.css").read_text("utf-8"),
    )


@cache
def template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        kind=lambda block: type(block).__name__,
        cell=_spell,
        alignments=_alignments,
        bar_rows=_bar_rows,
        interval_rows=_interval_rows,
        data_address=_data_address,
    )
    return environment.from_string((_HERE / "page.html").read_text("utf-8"))


def _spell(cell: Cell) -> str:
    if cell is None:
        return NO_VALUE
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return cell if isinstance(cell, str) else number(cell)


def _alignments(grid: Grid) -> list[str]:
    def is_numeric(column: int) -> bool:
        filled = {_spell(row[column]) for row in grid.rows} - {"", NO_VALUE}
        return bool(filled) and all(map(_WRITTEN_NUMBER.fullmatch, filled))

    return ["number" if is_numeric(column) else "text" for column in range(len(grid.headers))]


def _bar_rows(bars: Bars) -> list[tuple[str, list[tuple[float, str]]]]:
    """Each label with its bars, as a length from 0 to 1 and the value in words."""
    spell = percent if bars.unit == "%" else number
    rows = list(zip(bars.labels, *bars.series.values(), strict=True))
    longest = max((value for row in rows for value in row[1:] if math.isfinite(value)), default=0)

    def length(value: float) -> float:
        return round(value / longest, 4) if 0 < value <= longest else 0

    return [(row[0], [(length(value), spell(value)) for value in row[1:]]) for row in rows]


def _interval_rows(block: Intervals) -> list[tuple[str, float | None, list[tuple[object, str]]]]:
    """Each label with the reference's position, and each estimate's positions and words."""
    rows = []
    reference = [] if block.reference is None else [block.reference]
    for row in zip(block.labels, *block.series.values(), strict=True):
        points = [*reference, *(point for estimate in row[1:] for point in estimate or ())]
        finite = [point for point in points if math.isfinite(point)]
        scale = min(finite, default=0), max(finite, default=0)
        marks = [_interval(estimate, scale) for estimate in row[1:]]
        rows.append((row[0], _position(reference[0], scale) if reference else None, marks))
    return rows


def _interval(estimate: Sequence[float] | None, scale: tuple[float, float]) -> tuple[object, str]:
    if estimate is None or math.isnan(estimate[0]):
        return None, NO_VALUE
    value, low, high = estimate
    if math.isnan(low) or math.isnan(high):
        return [_position(value, scale)] * 3, number(value)
    words = f"{number(value)} ({number(low)} to {number(high)})"
    return [_position(point, scale) for point in estimate], words


def _position(point: float, scale: tuple[float, float]) -> float:
    """A point's place on a scale, in percent of the width, with a margin at each end."""
    low, high = scale
    along = (point - low) / (high - low) if high > low else 0.5
    return round(4 + 92 * min(max(along, 0), 1), 2)


def _data_address(image: bytes) -> str:
    # As the source of an <img>, an SVG can neither run a script nor load anything.
    kind = "png" if image.startswith(b"\x89PNG") else "svg+xml"
    return f"data:image/{kind};base64,{b64encode(image).decode()}"
