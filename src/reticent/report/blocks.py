"""What a report is made of. A feature lists blocks, and `page.render_page` lays them out.

All text is plain text: it is escaped, never read as markup.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from reticent.core.guarantee import Guarantee

Cell: TypeAlias = str | int | float | None
"""Numbers are spelled by `words.number`; None shows as a dash."""


@dataclass(frozen=True)
class Verdict:
    """The answer to a page's main question."""

    passed: bool
    headline: str
    detail: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Notice:
    """Something that the reader must not overlook."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Labels and their values. A value that is a list or a tuple shows as bullets."""

    pairs: Sequence[tuple[str, Cell | list[str] | tuple[str, ...]]]


class Tile(NamedTuple):
    value: Cell
    caption: str
    before: Cell = None


@dataclass(frozen=True)
class Tiles:
    """Big numbers in a row: each a `Tile`, or a plain tuple in its order."""

    tiles: Sequence[Tile | tuple[Cell, str] | tuple[Cell, str, Cell]]


@dataclass(frozen=True)
class Grid:
    """A table. Columns of numbers, also ones written like `12%`, are aligned right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Bars:
    """Values from 0 up, one per label in each of one or two series. The last series is solid.

    With the unit `%` the values are shares from 0 to 1. Any other unit follows the title.
    """

    title: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[float]]
    unit: str = ""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Intervals:
    """Estimates, one per label in each of one or two series; None where there is none.

    Each label has its own scale, so means and coefficients can share a block. `reference` marks
    the value that means no effect.
    """

    title: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[Estimate | tuple[float, float, float] | None]]
    reference: float | None = None


@dataclass(frozen=True)
class Figure:
    """The bytes of an SVG or PNG image, such as Matplotlib saves."""

    image: bytes
    caption: str = ""


@dataclass(frozen=True)
class Side:
    """Blocks side by side, two to a row."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class SignOff:
    """Labelled lines to fill in on paper."""

    fields: Sequence[str]


@dataclass(frozen=True)
class Section:
    """Blocks under a heading, or under none if the title is empty. Sections may nest."""

    title: str
    blocks: Sequence["Block"]
    new_page: bool = False


Block: TypeAlias = (
    Verdict
    | Paragraph
    | Notice
    | Bullets
    | Facts
    | Tiles
    | Grid
    | Bars
    | Intervals
    | Figure
    | Side
    | Code
    | SignOff
    | Section
)


def guarantee_blocks(guarantee: Guarantee) -> list[Block]:
    """What is promised, for which unit, against whom, and on which assumptions."""
    pairs: list[tuple[str, str | tuple[str, ...]]] = [
        ("Promised" if guarantee.formal else "What was done", guarantee.promises),
        ("For", guarantee.unit),
        ("Against", guarantee.against),
        ("Assuming", guarantee.assumptions),
    ]
    facts = Facts([pair for pair in pairs if pair[1]])
    if guarantee.formal:
        return [facts]
    return [Notice("This method has no formal guarantee: its protection is only measured."), facts]
