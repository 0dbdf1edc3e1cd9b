"""One column at a time: histograms, box plots, quantile and Q-Q plots."""

from statistics import NormalDist

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.explore.bins import bin_edges
from reticent.explore.crosstabs import MISSING
from reticent.explore.plots.scene import COLOURS, Scene, edges_of, extent, key, panels, short
from reticent.explore.plots.values import is_quantity
from reticent.hierarchies.spans import parse_spans
from reticent.report.figures import INK, MUTED, Chart

_BARS, _BARS_IN_A_GRID = 20, 11
_QUANTILES = 1_000
_MARKED = 100
_OUTLIERS = 300


def _percent(share: float, _place: float) -> str:
    return f"{100 * share:g}%"


def histogram(scene: Scene) -> Chart:
    chart, every = panels(len(scene.columns))
    for axes, name in zip(every, scene.columns, strict=True):
        (_bins if is_quantity(scene.table, name, bands=False) else _bars)(axes, scene, name)
    return chart


def _bins(axes: Axes, scene: Scene, name: str) -> None:
    parts, several = scene.filled(name), len(scene.layers) > 1
    bins = scene.bins or int(np.clip(2 * max(map(len, parts)) ** (1 / 3), 5, 60))
    by_height = scene.method == "equal-height"
    if by_height:
        inner = bin_edges(np.concatenate(parts), bins, scene.method)
        edges = np.unique([*extent(parts), *inner])
    else:
        edges = edges_of(parts, bins)
    for values, colour in zip(parts, COLOURS, strict=False):
        heights = np.histogram(values, edges)[0] / (max(len(values), 1) if several else 1)
        heights /= np.diff(edges) if by_height else 1
        axes.stairs(heights, edges, fill=True, color=colour, alpha=0.25 if several else 0.9)
        if several:
            axes.stairs(heights, edges, color=colour, linewidth=1.4)
        elif len(edges) <= 100:
            axes.vlines(edges[:-1], 0, heights, color="white", linewidth=0.6)
    if several and not by_height:
        axes.yaxis.set_major_formatter(_percent)
    elif not by_height:
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    if len(edges) == 2:
        axes.margins(x=2)
    unit = ("share of rows" if several else "rows") + " per unit" * by_height
    axes.set(xlabel=short(name, 40), ylabel=unit)


def _bars(axes: Axes, scene: Scene, name: str) -> None:
    counts: list[dict[str, float]] = []
    for layer in scene.layers:
        column = layer.table.column(name)
        times = np.bincount(column.codes[layer.rows], minlength=len(column.values))
        shares = times / (max(times.sum(), 1) if len(scene.layers) > 1 else 1)
        counts.append(dict(zip(column.values.fill_null(MISSING), shares.tolist(), strict=True)))
    every = dict.fromkeys(label for each in counts for label in each)
    labels = sorted(every, key=lambda label: -max(each.get(label, 0) for each in counts))
    most = _BARS if len(scene.columns) <= 3 else _BARS_IN_A_GRID
    shown, rest = labels[:most], labels[most:]
    if isinstance(dtype := scene.table.frame.schema[name], pl.Enum):
        ranks = {label: at for at, label in enumerate(dtype.categories)}
        shown.sort(key=lambda label: ranks.get(label, len(ranks)))
    elif is_quantity(scene.table, name, bands=True):
        shown = [shown[at] for at in np.argsort(parse_spans(pl.Series(shown)).low)]
    ticks = [*map(short, shown), *[f"({len(rest):,} more)"] * bool(rest)]
    thickness = 0.8 / len(counts)
    for at, each in enumerate(counts):
        lengths = [*(each.get(label, 0) for label in shown), sum(each.get(r, 0) for r in rest)]
        places = np.arange(len(ticks)) - 0.4 + (at + 0.5) * thickness
        axes.barh(places, lengths[: len(ticks)], thickness, color=COLOURS[at])
    axes.set_yticks(range(len(ticks)), ticks, fontsize=8 if len(ticks) <= 12 else 6.5)
    axes.set(ylim=(len(ticks) - 0.4, -0.6), ylabel=short(name), xlabel="rows")
    axes.grid(False, axis="y")
    if len(counts) > 1:
        axes.set_xlabel("share of rows")
        axes.xaxis.set_major_formatter(_percent)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=len(counts) == 1))


def box(scene: Scene) -> Chart:
    chart, every = panels(len(scene.columns))
    for axes, name in zip(every, scene.columns, strict=True):
        for at, values in enumerate(scene.filled(name)):
            if len(values):
                _box(axes, values, at)
        axes.set(xticks=[], xlim=(-0.7, len(scene.layers) - 0.3), ylabel=short(name))
        if len(every) == 1 and len(scene.layers) > 1:
            axes.set_xticks(range(len(scene.layers)), [short(e.label, 10) for e in scene.layers])
            axes.grid(False, axis="x")
    scene.notes.append("Dots lie over 1.5 box lengths from the box.")
    return chart


def _box(axes: Axes, values: Floats, at: int) -> None:
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    inside = (values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))
    outliers = np.unique(values[~inside])
    if len(outliers) > _OUTLIERS:
        # One dot for each place on the axis that the eye can tell apart.
        places = ((outliers - outliers[0]) / np.ptp(outliers) * _OUTLIERS).astype(int)
        outliers = outliers[np.unique(places, return_index=True)[1]]
    ends = {"whislo": min(values[inside].min(), low), "whishi": max(values[inside].max(), high)}
    axes.bxp(
        [{"q1": low, "med": median, "q3": high, "fliers": outliers, **ends}],
        [at],
        widths=0.55,
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": (COLOURS[at], 0.45), "edgecolor": COLOURS[at]},
        medianprops={"color": INK, "linewidth": 1.6},
        whiskerprops={"color": COLOURS[at]},
        capprops={"color": COLOURS[at]},
        flierprops={"marker": "o", "markersize": 2.5, "mfc": COLOURS[at], "mec": "none"},
    )


def _shares(rows: int) -> Floats:
    """Where to read quantiles: at every row, or at so many places that no eye could tell."""
    if rows <= _QUANTILES:
        return (np.arange(rows) + 0.5) / rows
    tail = np.geomspace(0.5 / rows, 0.5 / _QUANTILES, 20)
    return np.unique([*tail, *_shares(_QUANTILES), *(1 - tail)])


def _quantiles(values: Floats, shares: Floats) -> Floats:
    return np.interp(shares * len(values) - 0.5, np.arange(len(values)), np.sort(values))


def _trace(axes: Axes, x: Floats, y: Floats, at: int) -> None:
    axes.plot(x, y, color=COLOURS[at], marker="o" if len(x) <= _MARKED else "", ms=3.5, lw=1.5)


def quantile(scene: Scene) -> Chart:
    chart, every = panels(len(scene.columns))
    for axes, name in zip(every, scene.columns, strict=True):
        for at, values in enumerate(scene.filled(name)):
            if len(shares := _shares(len(values))):
                _trace(axes, shares, _quantiles(values, shares), at)
        axes.set(xlim=(-0.02, 1.02), xticks=np.linspace(0, 1, 5))
        axes.set(xlabel="share of rows at or below", ylabel=short(name))
        axes.xaxis.set_major_formatter(_percent)
    return chart


def qq(scene: Scene) -> Chart:
    """Two columns against each other; one against its first layer, or against a normal law."""
    chart, (axes,) = panels(1, 5.2, 4.4)
    first, *second = scene.columns
    parts, name = scene.filled(first), short(first)
    if second:
        pairs = dict(enumerate(zip(parts, scene.filled(second[0]), strict=True)))
        axes.set(xlabel=name, ylabel=short(second[0]))
    elif len(parts) > 1:
        pairs = {at: (parts[0], parts[at]) for at in range(1, len(parts))}
        labels = [short(layer.label) for layer in scene.layers]
        other = labels[1] if len(parts) == 2 else "other groups"
        axes.set(xlabel=f"{name}, {labels[0]}", ylabel=f"{name}, {other}")
        key(chart, labels, scene.legend)
        chart.legends[0].set_visible(len(parts) > 2)
    else:
        shares = _shares(len(parts[0]))
        normal = parts[0].mean() + parts[0].std() * np.vectorize(NormalDist().inv_cdf)(shares)
        _trace(axes, normal, _quantiles(parts[0], shares), 0)
        axes.set(xlabel="a normal law of the same mean and spread", ylabel=name)
        pairs = {}
    for at, (x, y) in pairs.items():
        if len(shares := _shares(min(len(x), len(y)))):
            _trace(axes, _quantiles(x, shares), _quantiles(y, shares), at)
    if not axes.lines:
        raise InputError(f"One side has no values of {first!r} to compare.")
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    ends = extent([np.array([*axes.get_xlim(), *axes.get_ylim()])])
    axes.plot(ends, ends, color=MUTED, linestyle="--", linewidth=0.9, zorder=1)
    scene.notes.append("Equal distributions lie on the dashed line.")
    return chart
