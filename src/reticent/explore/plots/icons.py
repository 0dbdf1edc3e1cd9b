"""Rows as icons: Chernoff faces and stick figures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from reticent.core.arrays import Floats
from reticent.explore.plots.geometric import row_names
from reticent.explore.plots.scene import (
    COLOURS,
    Scene,
    binned,
    brief,
    extent,
    means_by,
    panels,
    scaled,
    short,
)
from reticent.report.figures import INK, Chart

# Those that the eye notices most come first.
FEATURES = (
    *("face width", "smile", "eye size", "brow slant", "nose length", "mouth width"),
    *("face height", "eye spacing", "pupil size", "nose width", "brow height", "jaw width"),
    *("gaze", "eye opening", "mouth height", "ear size", "brow length", "eye height"),
)
_LIMBS = ("body", "upper left limb", "upper right limb", "lower left limb", "lower right limb")
PARTS = tuple(f"{limb} {what}" for what in ("angle", "length") for limb in _LIMBS)
_FACES, _FACE_GROUPS = 48, 24
_STICKS, _STICK_GRID = 300, (24, 16)
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 61))


def _explain(scene: Scene, parts: tuple[str, ...], skipped: int = 0) -> None:
    pairs = zip(parts, scene.columns[skipped:], strict=False)
    text = "; ".join(f"{part}: {short(name)}" for part, name in pairs)
    scene.notes.append(f"{text[0].upper()}{text[1:]}.")


def _padded(values: Floats, size: int) -> Floats:
    """Each column from 0 to 1, and a half for the parts that no column sets."""
    return np.pad(scaled(values), ((0, size - len(values)), (0, 0)), constant_values=0.5)


def _bulk(layers: list[Floats]) -> list[Floats]:
    """Without the tails. Means would look alike on the full range, and noisy on their own."""
    low, high = np.quantile(np.hstack(layers), [0.05, 0.95], axis=1, keepdims=True)
    return [np.where(high > low, each.clip(low, high), each) for each in layers]


def faces(scene: Scene) -> Chart:
    (values,) = scene.complete()
    _explain(scene, FEATURES)
    if (rows := values.shape[1]) <= _FACES:
        names = row_names(scene, np.flatnonzero(scene.whole(scene.matrices()[0])))
        features = _padded(values, len(FEATURES))
    else:
        first = values[0]
        cuts = np.unique(np.quantile(first, np.arange(1, _FACE_GROUPS) / _FACE_GROUPS))
        groups = np.searchsorted(cuts, first)
        names = list(map(brief, means_by(groups, values[:1])[1][0]))
        features = means_by(groups, _padded(_bulk([values])[0], len(FEATURES)))[1]
        scene.notes.append(
            f"The {rows:,} rows are grouped by {short(scene.columns[0])}; a face is a group's mean."
        )
    across = min(len(names), 6 if len(names) <= 24 else 8)
    down = -(-len(names) // across)
    chart, (axes,) = panels(1, max(4, 1.07 * across), 1.15 * down + 0.7)
    for at, (name, row) in enumerate(zip(names, features.T, strict=True)):
        centre = 2.4 * (at % across) - 2.7j * (at // across)
        _face(axes, centre, dict(zip(FEATURES, row, strict=True)))
        label = short(name, 14)
        axes.text(
            centre.real, centre.imag - 1.15, label, ha="center", va="top", size=7.5, color=INK
        )
    axes.set(aspect="equal", xlim=(-1.2, 2.4 * across - 1.2), ylim=(1.2 - 2.7 * down, 1.2))
    axes.set_axis_off()
    return chart


def _face(axes: Axes, centre: complex, features: dict[str, float]) -> None:
    """Points are complex numbers."""

    def part(name: str, least: float, most: float) -> float:
        return least + features[name] * (most - least)

    def shape(points: np.ndarray, colour: str) -> None:
        at = points + centre
        axes.fill(at.real, at.imag, facecolor=colour, edgecolor=INK, linewidth=0.8)

    def line(points: np.ndarray) -> None:
        at = points + centre
        axes.plot(at.real, at.imag, color=INK, linewidth=1.2, solid_capstyle="round")

    width, height, skin = part("face width", 0.66, 1), part("face height", 0.85, 1.08), "#DCEBF5"
    for side in (-1, 1):
        shape(side * width + _CIRCLE * part("ear size", 0.08, 0.18), skin)
    jaw = 1 + part("jaw width", -0.2, 0.35) * np.minimum(_CIRCLE.imag, 0) ** 2
    shape(width * _CIRCLE.real * jaw + 1j * height * _CIRCLE.imag, skin)
    size = part("eye size", 0.09, 0.2)
    for side in (-1, 1):
        eye = side * part("eye spacing", 0.23, 0.38) + 1j * part("eye height", 0.14, 0.28)
        opening = part("eye opening", 0.55, 1)
        shape(eye + size * (_CIRCLE.real + 1j * opening * _CIRCLE.imag), "white")
        shape(
            eye + size * (part("gaze", -0.45, 0.45) + _CIRCLE * part("pupil size", 0.15, 0.5)), INK
        )
        brow = part("brow length", 0.08, 0.18) * np.exp(1j * side * part("brow slant", -0.55, 0.55))
        line(eye + 1j * part("brow height", 0.24, 0.36) + np.array([-brow, brow]))
    tip, wing = 0.1j - 1j * part("nose length", 0.14, 0.42), part("nose width", 0.04, 0.16)
    shape(np.array([0.1j, tip - wing, tip + wing]), skin)
    along = np.linspace(-1, 1, 15)
    curve = part("smile", -0.22, 0.22) * (along**2 - 0.5) + part("mouth height", -0.62, -0.48)
    line(along * part("mouth width", 0.16, 0.42) + 1j * curve)


def sticks(scene: Scene) -> Chart:
    """The first two columns place a figure. The rest turn its limbs, then stretch them."""
    layers = scene.complete()
    ends = [extent([each[at] for each in layers]) for at in (0, 1)]
    many = sum(each.shape[1] for each in layers) > _STICKS
    size = 0.016 if many else 0.026
    chart, (axes,) = panels(1, height=4.8)
    _explain(scene, PARTS, 2)
    if many:
        layers = [np.vstack([a[:2], b[2:]]) for a, b in zip(layers, _bulk(layers), strict=True)]
    for each, colour in zip(layers, COLOURS, strict=False):
        if not each.size:
            continue
        shares = scaled(each, layers)
        if many:
            x, y = (binned(shares[at], np.linspace(0, 1, _STICK_GRID[at] + 1)) for at in (0, 1))
            shares = means_by(x * _STICK_GRID[1] + y, shares)[1]
        parts = np.pad(shares[2:], ((0, len(PARTS) + 2 - len(shares)), (0, 0)), constant_values=0.5)
        limbs = _limbs(parts) * size
        x = ends[0][0] + (shares[0] + limbs.real) * np.ptp(ends[0])
        y = ends[1][0] + (shares[1] + limbs.imag * 1.45) * np.ptp(ends[1])
        lines = np.stack([x, y], axis=-1).transpose(0, 2, 1, 3).reshape(-1, 2, 2)
        axes.add_collection(LineCollection(list(lines), colors=colour, linewidths=0.9))
    axes.autoscale_view()
    axes.set(xlabel=short(scene.columns[0], 40), ylabel=short(scene.columns[1], 40))
    axes.grid(False)
    scene.notes.append("A greater value turns a part clockwise.")
    if many:
        scene.notes.append("A figure is the mean of the rows around it.")
    return chart


def _limbs(parts: Floats) -> np.ndarray:
    """For each limb, its two ends in each figure, as complex numbers."""
    turns = np.exp(-1j * (parts[:5] - 0.5) * np.array([2.6, 1.6, 1.6, 1.6, 1.6])[:, None])
    lengths = 0.5 + parts[5:]
    upward = 1j * turns[0]
    top = upward * lengths[0] * 0.6
    joints = np.array([top, top, -top, -top])
    rests = np.exp(1j * np.array([0.85, -0.85, np.pi - 0.85, np.pi + 0.85]))[:, None]
    tips = joints + upward * rests * turns[1:] * lengths[1:] * 0.65
    return np.array([(-top, top), *zip(joints, tips, strict=True)])
