"""What a plot is asked to show, and the parts that all kinds share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.explore.plots.values import positions
from reticent.report.figures import INK, MUTED, PALETTE, Chart
from reticent.report.words import count

# Yellow is too faint on white for a thin line.
COLOURS = (*PALETTE[:6], PALETTE[7])
_LETTERS_AN_INCH = 16


@dataclass(frozen=True, eq=False)
class Layer:
    """Rows drawn in one colour: all of a table, or one group."""

    label: str
    table: Table
    rows: Ints | slice


@dataclass(frozen=True, eq=False)
class Scene:
    table: Table
    columns: Sequence[str]
    layers: Sequence[Layer]
    legend: str | None
    label: str | None
    bins: int | None
    method: str
    smoothing: float | None
    degree: int
    reorder: bool
    pattern: Sequence[tuple[int, int]] | None
    notes: list[str] = field(default_factory=list)
    """What the reader must know of how the picture was made."""

    def positions(self, name: str) -> list[Floats]:
        """For each layer, a column with NaN for its gaps."""
        source, banded = positions(self.table, name)
        found = []
        for layer in self.layers:
            values = source
            if layer.table is not self.table:
                values, spread = positions(layer.table, layer.table.resolve(name), source)
                banded |= spread
            found.append(values[layer.rows])
        if np.isnan(source).all():
            raise InputError(f"Column {name!r} has no values to draw.")
        if banded:
            self.notes.append("Rows in a band are spread evenly over it.")
        return found

    def filled(self, name: str) -> list[Floats]:
        """For each layer, a column without its gaps."""
        every = self.positions(name)
        kept = [values[~np.isnan(values)] for values in every]
        if gaps := sum(map(len, every)) - sum(map(len, kept)):
            self.notes.append(f"{short(name)}: {count(gaps, 'cell')} with no value left out.")
        return kept

    def matrices(self) -> list[Floats]:
        """For each layer, all columns with NaN for their gaps, one column a row."""
        return [np.stack(layer) for layer in zip(*map(self.positions, self.columns), strict=True)]

    def complete(self) -> list[Floats]:
        """As `matrices`, with only the rows that have no gap."""
        every = self.matrices()
        kept = [each[:, self.whole(each)] for each in every]
        if not any(each.size for each in kept):
            raise InputError(f"No row has a value in all of {listed(self.columns)}.")
        if gaps := sum(a.shape[1] - b.shape[1] for a, b in zip(every, kept, strict=True)):
            self.notes.append(f"{count(gaps, 'row')} with a missing value left out.")
        return kept

    @staticmethod
    def whole(matrix: Floats) -> np.ndarray:
        return np.asarray(~np.isnan(matrix).any(axis=0))

    def finish(self, chart: Chart, title: str | None) -> None:
        if len(self.layers) > 1 and not chart.legends:
            key(chart, [layer.label for layer in self.layers], self.legend)
        if title:
            chart.suptitle(title, color=INK, fontsize=11)
        if self.notes:
            width = int(chart.get_figwidth() * _LETTERS_AN_INCH)
            text = fill(" ".join(dict.fromkeys(self.notes)), width)
            chart.supxlabel(text, x=0.01, ha="left", fontsize=7.5, color=MUTED)
        for axes in chart.axes:
            for label in (axes.xaxis.label, axes.yaxis.label):
                label.set(color=INK, fontsize=9)


def key(chart: Chart, labels: Sequence[str], title: str | None = None) -> None:
    patches = [Patch(color=colour) for colour in COLOURS[: len(labels)]]
    options = {"frameon": False, "fontsize": 8, "title_fontsize": 8, "handlelength": 1}
    chart.legend(
        patches,
        list(map(short, labels)),
        title=title and short(title),
        loc="outside right center",
        **options,
    )


def short(text: str, most: int = 24) -> str:
    plain = "".join(letter if letter.isprintable() else " " for letter in text)
    return plain if len(plain) <= most else f"{plain[: most - 1]}…"


def brief(value: float) -> str:
    """A number short enough for the end of an axis."""
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.3g}"


def extent(parts: Sequence[Floats]) -> tuple[float, float]:
    """From the least to the greatest value, and never of no width."""
    known = [part for part in parts if not np.isnan(part).all()]
    low = min((float(np.nanmin(part)) for part in known), default=0.0)
    high = max((float(np.nanmax(part)) for part in known), default=0.0)
    if high - low > 1e-12 * max(abs(low), 1e-250):
        return low, high
    pad = max(0.5, abs(low) * 0.01)
    return low - pad, high + pad


def scaled(matrix: Floats, among: Sequence[Floats] = ()) -> Floats:
    """Each column from 0 to 1, by its range in all the matrices. A constant one lies at a half."""
    ends = np.array([extent([each[at] for each in among or [matrix]]) for at in range(len(matrix))])
    return np.asarray((matrix - ends[:, :1]) / (ends[:, 1:] - ends[:, :1]))


def edges_of(parts: Sequence[Floats], bins: int) -> Floats:
    """About so many equal bins. Those of whole numbers each hold equally many of them."""
    low, high = extent(parts)
    if abs(low) + abs(high) < 1e15 and not any((part != np.rint(part)).any() for part in parts):
        low, high = np.ceil(low), np.floor(high)
        width = np.ceil((high - low + 1) / bins)
        return np.asarray(low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1))
    return np.linspace(low, high, bins + 1)


def binned(values: Floats, edges: Floats) -> Ints:
    """Each value's place among equal bins."""
    bins = len(edges) - 1
    places = (values - edges[0]) * (bins / (edges[-1] - edges[0]))
    return np.asarray(places.astype(np.int64).clip(0, bins - 1))


def means_by(groups: Ints, matrix: Floats) -> tuple[Ints, Floats]:
    """The groups that hold rows, and each one's mean of every column, without its gaps."""
    used = np.flatnonzero(np.bincount(groups))
    with np.errstate(invalid="ignore"):
        means = [
            np.bincount(groups, np.nan_to_num(values)) / np.bincount(groups, ~np.isnan(values))
            for values in matrix
        ]
    return used, np.array(means)[:, used]


def panels(count: int, width: float = 6.4, height: float = 3.6) -> tuple[Chart, list[Axes]]:
    """A grid of axes, which for one is of the given size."""
    across = 2 if count == 4 else min(count, 3 if count <= 12 else 6)
    down = -(-count // across)
    chart = Chart(max(width, 2.9 * across), height if down == 1 else 2.2 * down + 0.4)
    return chart, [chart.panel(down, across, at + 1) for at in range(count)]
