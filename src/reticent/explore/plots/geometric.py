"""Rows as points and lines: scatter plots, their matrix, parallel coordinates and spiderwebs."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from reticent.core.arrays import Floats, Ints
from reticent.explore.plots.loess import loess
from reticent.explore.plots.ordering import best_order, rank_correlations
from reticent.explore.plots.scene import (
    COLOURS,
    Scene,
    binned,
    brief,
    edges_of,
    key,
    panels,
    scaled,
    short,
)
from reticent.report.figures import INK, MUTED, Chart

_DOTS = 3_000
_LINES = 500
_LINE_BINS = 32
_MARKERS = "os^DvPX"
_HALO = [withStroke(linewidth=4, foreground="white")]
_BINNED = "Rows are binned: the stronger the colour, the more rows."


def _grid(x: Ints, y: Ints, width: int, height: int) -> Ints:
    return np.bincount(y * width + x, minlength=width * height).reshape(height, width)


class _Cloud:
    """Pairs of columns as dots or, for many rows, as a grid of counts."""

    def __init__(self, scene: Scene, layers: Sequence[Floats], bins: int) -> None:
        self.layers = layers
        self.rows = sum(each.shape[1] for each in layers)
        columns = range(len(scene.columns))
        self.edges = [edges_of([each[at] for each in layers], scene.bins or bins) for at in columns]
        self.places = None
        if self.rows > _DOTS or scene.bins:
            self.places = [[binned(each[at], self.edges[at]) for at in columns] for each in layers]
            scene.notes.append(_BINNED)

    def draw(self, axes: Axes, x: int, y: int, size: float) -> None:
        if self.places is None:
            alpha = float(np.clip(15 / np.sqrt(self.rows), 0.35, 0.9))
            for each, colour, marker in zip(self.layers, COLOURS, _MARKERS, strict=False):
                axes.scatter(each[x], each[y], size, colour, marker=marker, alpha=alpha, lw=0)
            return
        across, up = self.edges[x], self.edges[y]
        counts = np.array([_grid(at[x], at[y], len(across) - 1, len(up) - 1) for at in self.places])
        # Colours mix by each layer's share of its own rows, so that none hides another.
        shares = counts / counts.sum(axis=(1, 2), keepdims=True).clip(1)
        mix = shares / shares.sum(axis=0).clip(1e-300)
        colours = np.tensordot(mix, [to_rgb(c) for c in COLOURS[: len(counts)]], (0, 0)).clip(0, 1)
        total = counts.sum(axis=0)
        strength = np.where(total > 0, 0.12 + 0.88 * np.sqrt(total / total.max()), 0)
        axes.imshow(
            np.dstack([colours, strength.clip(0, 1)]),
            extent=(across[0], across[-1], up[0], up[-1]),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            zorder=1,
        )


def scatter(scene: Scene) -> Chart:
    chart, (axes,) = panels(1, height=4.2)
    layers = scene.complete()
    _Cloud(scene, layers, 100).draw(axes, 0, 1, 14)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    for (x, y), colour in zip(layers, COLOURS if len(layers) > 1 else [COLOURS[3]], strict=False):
        if scene.smoothing and len(x) > scene.degree + 2 and np.ptp(x):
            curve = loess(x, y, scene.smoothing, scene.degree)
            axes.plot(*curve, color=colour, linewidth=2, path_effects=_HALO)
            scene.notes.append(f"Loess: degree {scene.degree}, smoothing {scene.smoothing:g}.")
    axes.set(xlabel=short(scene.columns[0], 40), ylabel=short(scene.columns[1], 40))
    return chart


def _ordered(scene: Scene, layers: Sequence[Floats]) -> tuple[list[int], Floats]:
    correlations = rank_correlations(layers)
    if not scene.reorder:
        return list(range(len(correlations))), np.abs(correlations)
    return best_order(correlations), correlations


def matrix(scene: Scene) -> Chart:
    layers = scene.complete()
    order, size = _ordered(scene, layers)[0], len(scene.columns)
    side = max(5.2, 1.1 * size)
    chart, cloud = Chart(side + 1.1 * (len(layers) > 1), side), _Cloud(scene, layers, 48)
    for across, down in combinations_with_replacement(range(size), 2):
        axes, x, y = chart.panel(size, size, down * size + across + 1), order[across], order[down]
        if x == y:
            edges = edges_of([each[x] for each in layers], 24)
            for each, colour in zip(layers, COLOURS, strict=False):
                heights = np.histogram(each[x], edges)[0] / max(each.shape[1], 1)
                axes.stairs(heights, edges, fill=len(layers) == 1, color=colour, linewidth=1.2)
            axes.set_yticks([])
        else:
            cloud.draw(axes, x, y, 5)
            axes.set_ylim(*_padded(cloud.edges[y]))
            axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.set_xlim(*_padded(cloud.edges[x]))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelsize=7, labelleft=across == 0, labelbottom=down == size - 1)
        axes.xaxis.get_offset_text().set(fontsize=7, visible=down == size - 1)
        axes.yaxis.get_offset_text().set(fontsize=7, visible=across == 0)
        axes.set_xlabel(short(scene.columns[x], 14) if down == size - 1 else "")
        axes.set_ylabel(short(scene.columns[y], 14) if across == 0 else "")
    return chart


def _padded(edges: Floats) -> tuple[float, float]:
    pad = (edges[-1] - edges[0]) * 0.03
    return edges[0] - pad, edges[-1] + pad


def _ends(layers: Sequence[Floats], column: int) -> list[str]:
    values = np.concatenate([each[column] for each in layers])
    return [brief(values.min()), brief(values.max())]


def parallel(scene: Scene) -> Chart:
    layers = scene.complete()
    order, correlations = _ordered(scene, layers)
    # An axis is turned over where that uncrosses the lines.
    flipped = np.append(0, np.cumsum(correlations[order[:-1], order[1:]] < 0) % 2).astype(bool)
    heights = [scaled(each, layers)[order] for each in layers]
    heights = [np.where(flipped[:, None], 1 - each, each) for each in heights]
    chart, (axes,) = panels(1, max(6.4, 0.7 * len(order)), 4)
    if (rows := sum(each.shape[1] for each in layers)) > _LINES or scene.bins:
        _bundles(axes, heights, min(scene.bins or _LINE_BINS, 100))
        scene.notes.append(_BINNED)
    else:
        for each, colour in zip(heights, COLOURS, strict=False):
            axes.plot(each, color=colour, linewidth=0.9, alpha=min(0.9, 5 / np.sqrt(rows)))
    for at, column in enumerate(order):
        axes.plot([at, at], [0, 1], color=INK, linewidth=0.9)
        bottom, top = _ends(layers, column)[:: -1 if flipped[at] else 1]
        axes.text(at, -0.02, bottom, ha="center", va="top", fontsize=7.5, color=MUTED)
        axes.text(at, 1.02, top, ha="center", va="bottom", fontsize=7.5, color=MUTED)
    labels = [
        short(scene.columns[c], 16) + " ↓" * bool(f) for c, f in zip(order, flipped, strict=True)
    ]
    crowded = max(map(len, labels)) * len(order) > 11 * chart.get_figwidth()
    axes.set_xticks(
        range(len(order)), labels, rotation=30 * crowded, ha="right" if crowded else "center"
    )
    axes.set(yticks=[], xlim=(-0.2, len(order) - 0.8), ylim=(-0.07, 1.07), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(False)
    if flipped.any():
        scene.notes.append("An axis marked ↓ is turned over.")
    return chart


def _bundles(axes: Axes, heights: Sequence[Floats], bins: int) -> None:
    """One line for each pair of bins on neighbouring axes, at the mean of its rows."""
    edges, lines, colours = np.linspace(0, 1, bins + 1), [], []
    for each, colour in zip(heights, COLOURS, strict=False):
        places = binned(each, edges)
        for at in range(len(each) - 1 if each.size else 0):
            pairs = places[at] * bins + places[at + 1]
            counts = np.bincount(pairs)
            used = np.flatnonzero(counts)
            left, right = (
                np.bincount(pairs, side)[used] / counts[used] for side in each[at : at + 2]
            )
            lines += [((at, a), (at + 1, b)) for a, b in zip(left, right, strict=True)]
            strength = 0.012 + 0.7 * counts[used] / counts.max()
            colours += [(*to_rgb(colour), alpha) for alpha in strength]
    order = np.argsort([alpha for *_, alpha in colours], kind="stable")
    drawn = LineCollection(
        [lines[at] for at in order], colors=[colours[at] for at in order], lw=1.3
    )
    axes.add_collection(drawn)


def spider(scene: Scene) -> Chart:
    layers, size = scene.complete(), len(scene.columns)
    chart = Chart(6.4, 4.4)
    axes = chart.panel(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    around = np.arange(size + 1) % size
    angles = np.linspace(0, 2 * np.pi, size + 1)
    if len(layers) == 1 and layers[0].shape[1] <= len(COLOURS):
        for row, colour in zip(scaled(layers[0]).T, COLOURS, strict=False):
            axes.plot(angles, row[around], color=colour, linewidth=1.6, marker="o", markersize=3)
        key(chart, row_names(scene, np.flatnonzero(scene.whole(scene.matrices()[0]))), scene.label)
    else:
        for each, colour in zip(layers, COLOURS, strict=False):
            if each.size:
                low, middle, high = np.quantile(scaled(each, layers), [0.25, 0.5, 0.75], axis=1)
                axes.plot(angles, middle[around], color=colour, lw=1.6, marker="o", markersize=3)
                axes.fill_between(angles, low[around], high[around], color=colour, alpha=0.18, lw=0)
        scene.notes.append("Lines are medians, and shades hold the middle half of the rows.")
    names = [
        f"{short(name, 16)}\n{' to '.join(_ends(layers, at))}"
        for at, name in enumerate(scene.columns)
    ]
    axes.set_xticks(angles[:-1], names, fontsize=8)
    axes.set(ylim=(-0.15, 1.03), yticks=[0, 0.5, 1], yticklabels=[], frame_on=False)
    axes.tick_params(axis="x", pad=14)
    scene.notes.append("Each axis runs from its least value, inside, to its greatest.")
    return chart


def row_names(scene: Scene, rows: Ints) -> list[str]:
    if scene.label is None:
        return [f"row {scene.table.origin.row_number(row)}" for row in rows.tolist()]
    return scene.table.column(scene.label).to_text().gather(rows).fill_null("").to_list()
