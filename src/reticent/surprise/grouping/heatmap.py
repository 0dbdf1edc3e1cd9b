"""Biclusters in their matrix."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.patches import Rectangle

from reticent.core.arrays import Ints
from reticent.report.figures import DIVERGING, PALETTE, Chart
from reticent.surprise.grouping.cell_model import Bicluster
from reticent.surprise.views.points import Points

_MOST_ROWS, _MOST_NAMED = 1000, 40
_FRAMES = (PALETTE[7], PALETTE[2], PALETTE[1])


def biclusters_chart(points: Points, patterns: Sequence[Bicluster]) -> Chart:
    values, patterns = points.standard(), patterns[: len(_FRAMES)]
    rows = _gathered([each.rows for each in patterns], len(values))
    rows = rows[:: -(-len(rows) // _MOST_ROWS)]
    columns = _gathered([each.columns for each in patterns], len(points.columns))
    axes = (chart := Chart(7.2, 5.5)).panel()
    image = axes.imshow(
        values[np.ix_(rows, columns)], DIVERGING, vmin=-3, vmax=3, aspect="auto",
        interpolation="nearest",
    )  # fmt: skip
    for at, (each, colour) in enumerate(zip(patterns, _FRAMES, strict=False)):
        for top, height in _runs(rows, each.rows):
            for left, width in _runs(columns, each.columns):
                frame = Rectangle((left, top), width, height, fill=False, color=colour, lw=1.8)
                axes.add_patch(frame).set(clip_on=False, zorder=6 - at)
        axes.plot([], [], color=colour, label=f"bicluster {at + 1}")
    if len(columns) <= _MOST_NAMED:
        axes.set_xticks(
            range(len(columns)), [points.columns[at][:20] for at in columns], rotation=90
        )
    else:
        axes.set(xticks=[], xlabel="columns, by bicluster")
    axes.set(yticks=[], ylabel="rows, by bicluster")
    axes.grid(False)
    chart.colorbar(image, label="standard deviations from the column's mean")
    chart.legend(loc="outside upper center", frameon=False, ncols=3)
    return chart


def _gathered(sets: list[Ints], count: int) -> Ints:
    return np.lexsort([~np.isin(np.arange(count), members) for members in reversed(sets)])


def _runs(order: Ints, members: Ints) -> Iterator[tuple[float, float]]:
    edges = np.flatnonzero(np.diff(np.isin(order, members), prepend=False, append=False))
    return ((first - 0.5, last - first) for first, last in edges.reshape(-1, 2))
