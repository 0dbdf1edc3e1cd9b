"""`rt.explore.plot`: one way in to every kind of picture."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_PLOT_BINS, MAX_PLOT_COLUMNS
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.explore.bins import METHODS
from reticent.explore.crosstabs import MISSING
from reticent.explore.dimensions import dimensions_of
from reticent.explore.plots import distributions, geometric, icons, pixels
from reticent.explore.plots.scene import COLOURS, Layer, Scene
from reticent.explore.reading import Columns, chosen, is_numbers
from reticent.io.load import TableLike, load
from reticent.report.figures import Chart

Kind = Literal[
    "histogram",
    "box",
    "quantile",
    "qq",
    "scatter",
    "matrix",
    "parallel",
    "spider",
    "pixels",
    "faces",
    "sticks",
]


class _Way(NamedTuple):
    draw: Callable[[Scene], Chart]
    least: int
    most: int
    takes: tuple[str, ...]


_WAYS = {
    "histogram": _Way(distributions.histogram, 1, MAX_PLOT_COLUMNS, ("release", "by", "bins")),
    "box": _Way(distributions.box, 1, MAX_PLOT_COLUMNS, ("release", "by")),
    "quantile": _Way(distributions.quantile, 1, MAX_PLOT_COLUMNS, ("release", "by")),
    "qq": _Way(distributions.qq, 1, 2, ("release", "by")),
    "scatter": _Way(geometric.scatter, 2, 2, ("release", "by", "bins")),
    "matrix": _Way(geometric.matrix, 2, 12, ("by", "bins")),
    "parallel": _Way(geometric.parallel, 2, MAX_PLOT_COLUMNS, ("by", "bins")),
    "spider": _Way(geometric.spider, 3, 16, ("by", "label")),
    "pixels": _Way(pixels.pixels, 1, MAX_PLOT_COLUMNS, ("pattern",)),
    "faces": _Way(icons.faces, 1, len(icons.FEATURES), ("label",)),
    "sticks": _Way(icons.sticks, 3, 2 + len(icons.PARTS), ("by",)),
}


def plot(
    data: TableLike,
    kind: Kind,
    *,
    columns: Columns | None = None,
    release: TableLike | None = None,
    by: str | None = None,
    label: str | None = None,
    bins: int | None = None,
    method: Literal["equal-width", "equal-height"] = "equal-width",
    smoothing: float | None = 0.5,
    degree: int = 1,
    reorder: bool = True,
    pattern: Sequence[tuple[int, int]] | None = None,
    title: str | None = None,
) -> Chart:
    """Draw a table. The picture is as private as the rows in it.

    Args:
        data: A file or a frame.
        kind: The kind of plot.
        columns: What to draw: numbers, dates or bands, and in a histogram also categories.
            By default, all columns of numbers.
        release: A release of the data to lay over it, in any of the first five kinds.
        by: A column whose groups get a colour each.
        label: A column that names the rows of `faces` and `spider`.
        bins: How many bins an axis gets. By default, this suits the number of rows.
        method: The bins of a histogram.
        smoothing: The share of rows that each piece of the loess curve is fitted to; None for none.
        degree: That of the loess curve's polynomials: 0, 1 or 2.
        reorder: Order and turn the axes of `matrix` and `parallel` to cut clutter.
        pattern: For `pixels`, each level's width and height, innermost first.
        title: A line above the picture.
    """
    require_choice("kind", kind, _WAYS)
    require_choice("method", method, METHODS)
    require_number("degree", degree, least=0, most=2, whole=True)
    if smoothing is not None:
        require_number("smoothing", smoothing, above=0, most=1)
    if bins is not None:
        require_number("bins", bins, least=1, most=MAX_PLOT_BINS, whole=True)
    way = _WAYS[kind]
    given = {"release": release, "by": by, "label": label, "bins": bins, "pattern": pattern}
    for option, value in given.items():
        if value is not None and option not in way.takes:
            takers = listed(name for name, each in _WAYS.items() if option in each.takes)
            raise InputError(f"A {kind} plot takes no {option}; it is for {takers}.")
    if release is not None and by is not None:
        raise InputError("Colour tells either a release from its source, or groups. Choose one.")
    table = _filled(load(data, expect=names(columns)))
    by, label = (None if name is None else table.resolve(name) for name in (by, label))
    layers = [Layer("source", table, slice(None))]
    if release is not None:
        layers.append(Layer("release", _filled(load(release, expect=names(columns))), slice(None)))
    drawn = chosen(table, columns) or [
        name
        for name in table.frame.columns
        if name not in (by, label) and layers[-1].table.find(name) and is_numbers(table, name)
    ]
    if not way.least <= len(drawn) <= way.most:
        needed = way.least if way.least == way.most else f"{way.least} to {way.most}"
        found = "were named" if columns else "hold numbers"
        raise InputError(
            f"A {kind} plot takes {needed} columns, and {len(drawn):,} {found}. "
            "Choose them with `columns`."
        )
    if by is not None:
        layers = _groups(table, by)
    scene = Scene(
        table,
        drawn,
        layers,
        by,
        label,
        bins and int(bins),
        method,
        smoothing,
        int(degree),
        reorder,
        pattern,
    )
    chart = way.draw(scene)
    scene.finish(chart, title)
    return chart


def _filled(table: Table) -> Table:
    if not len(table):
        raise InputError(f"There are no rows to draw in {table.origin.name}.")
    return table


def _groups(table: Table, by: str) -> list[Layer]:
    """A layer for each value. Of more values than colours, the rarest share one."""
    (dimension,) = dimensions_of(table, [by], {by: "category"})
    labels, codes = as_text(dimension.finest.labels).fill_null(MISSING), dimension.leaves
    shown = np.arange(len(labels))
    if len(labels) > len(COLOURS):
        shown = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: len(COLOURS) - 1])
    layers = [Layer(labels[code], table, np.flatnonzero(codes == code)) for code in shown.tolist()]
    if rest := len(labels) - len(shown):
        layers.append(Layer(f"({rest:,} more)", table, np.flatnonzero(~np.isin(codes, shown))))
    return layers
