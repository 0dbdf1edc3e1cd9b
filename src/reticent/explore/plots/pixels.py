"""Every value as a pixel, one window a column, in Keim's recursive pattern."""

from collections.abc import Sequence
from math import isqrt, prod

import numpy as np
from matplotlib import colormaps

from reticent.core.arguments import require_number
from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.explore.plots.scene import Scene, brief, means_by, panels, scaled, short
from reticent.report.figures import INK, SEQUENTIAL, Chart
from reticent.report.words import number

_SIDE = 256
_LEVELS = 16


def arranged(pattern: Sequence[tuple[int, int]]) -> Ints:
    """Each pixel's row. Every level lays out blocks of the one before, line by line, to and fro."""
    grid = np.zeros((1, 1), np.int64)
    for width, height in pattern:
        blocks = np.arange(width * height).reshape(height, width)
        blocks[1::2] = blocks[1::2, ::-1]
        grid = np.kron(blocks * grid.size, np.ones_like(grid)) + np.tile(grid, (height, width))
    return grid


def _checked(pattern: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    try:
        levels = [(width, height) for width, height in pattern]
    except (TypeError, ValueError):
        levels = []
    if not 0 < len(levels) <= _LEVELS:
        raise InputError(
            "pattern is a list of widths and heights, such as [(6, 4), (7, 1), (1, 52)]."
        )
    for side in (side for level in levels for side in level):
        require_number("Each side in pattern", side, least=1, whole=True)
    if prod(map(prod, levels)) > 16 * _SIDE**2:
        raise InputError(f"A pattern may have at most {16 * _SIDE**2:,} pixels.")
    return [(int(width), int(height)) for width, height in levels]


def _fitting(rows: int) -> list[tuple[int, int]]:
    rows = min(rows, _SIDE**2)
    inner = [(4, 4)] * ((rows > 256) + (rows > 4096))
    blocks = -(-rows // 16 ** len(inner))
    across = isqrt(blocks - 1) + 1
    return [*inner, (across, -(-blocks // across))]


def pixels(scene: Scene) -> Chart:
    (values,) = scene.matrices()
    rows = values.shape[1]
    pattern = _fitting(rows) if scene.pattern is None else _checked(scene.pattern)
    grid = arranged(pattern)
    if rows > grid.size:
        values = means_by(np.arange(rows) * grid.size // rows, values)[1]
        scene.notes.append(
            f"A pixel is the mean of about {number(round(rows / grid.size, 1))} rows."
        )
    shown = np.pad(
        scaled(values), ((0, 0), (0, grid.size - values.shape[1])), constant_values=np.nan
    )
    chart, every = panels(len(values), height=3.2)
    colours = colormaps[SEQUENTIAL].with_extremes(bad="white")
    for axes, name, column, known in zip(every, scene.columns, shown, values, strict=True):
        image = axes.imshow(
            column[grid], colours, vmin=0, vmax=1, aspect="auto", interpolation="nearest"
        )
        ends = f"{brief(np.nanmin(known))} to {brief(np.nanmax(known))}"
        axes.set_title(f"{short(name)}\n{ends}", fontsize=8.5, color=INK)
        axes.set_axis_off()
    bar = chart.colorbar(image, ax=every, shrink=0.6, aspect=25)
    bar.set_ticks([0, 1], labels=["least", "greatest"], fontsize=8)
    sizes = ", then ".join(f"{width} x {height}" for width, height in pattern)
    scene.notes.append(
        f"Rows run to and fro from the top left, in blocks of {sizes}. White: no value."
    )
    return chart
