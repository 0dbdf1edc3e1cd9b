"""A plan as a figure."""

from collections import defaultdict
from statistics import fmean
from textwrap import fill

from matplotlib.colors import to_rgb
from matplotlib.patches import FancyBboxPatch

from reticent.algebra.explaining import numbers_of, signature_of
from reticent.algebra.flow import standings
from reticent.algebra.steps import Step, walk
from reticent.core.errors import InputError
from reticent.core.limits import MAX_DRAWN_STEPS
from reticent.report.figures import INK, MUTED, PALETTE, Chart

_COLOURS = {
    "private": PALETTE[3],
    "protected": PALETTE[2],
    "public": PALETTE[0],
    "in a loop": MUTED,
}
_WIDTH, _HEIGHT, _ACROSS, _DOWN = 2.1, 0.66, 2.4, 1.0


def drawn(root: Step) -> Chart:
    """Steps from the top down. Settings are left out, since they may quote private values."""
    steps, known, numbers = walk([root]), standings(root), numbers_of(root)
    if len(steps) > MAX_DRAWN_STEPS:
        raise InputError(f"At most {MAX_DRAWN_STEPS} steps can be drawn. Use explain.")
    places, routes = _layout(steps)
    xs = [x for route in ([*places.values()], *routes) for x, _ in route]
    left, right = min(xs) - _ACROSS / 2, max(xs) + _ACROSS / 2
    chart = Chart(right - left, root.depth * _DOWN)
    chart.set_layout_engine("none")
    axes = chart.add_axes((0, 0, 1, 1), xlim=(left, right))
    axes.set_ylim((root.depth + 0.5) * _DOWN, 0.5 * _DOWN)
    axes.set_axis_off()
    for route in routes:
        edges = [(x, y + side * _HEIGHT / 2) for x, y in route for side in (-1, 1)][1:-1]
        axes.plot(*zip(*edges[:-1], strict=True), color=MUTED, linewidth=1)
        arrow = {"arrowstyle": "-|>", "color": MUTED, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", edges[-1], edges[-2], arrowprops=arrow)
    for step in steps:
        standing, (x, y) = known[step.key], places[step.key]
        word = "private" if standing.fault else "protected" if standing.origins else "public"
        word = "in a loop" if step.free and word == "public" else word
        tint = tuple(0.88 + 0.12 * part for part in to_rgb(_COLOURS[word]))
        corner, style = (x - _WIDTH / 2, y - _HEIGHT / 2), "round,pad=0,rounding_size=0.08"
        axes.add_patch(FancyBboxPatch(corner, _WIDTH, _HEIGHT, style, fc=tint, ec=_COLOURS[word]))
        title = f"#{numbers[step.key]} {step.operator.name}"
        lines = (
            (title, -0.19, 9, "bold"),
            (signature_of(step), 0, 7, "normal"),
            (word, 0.19, 8, "normal"),
        )
        for text, offset, size, weight in lines:
            shown = fill(text, 330 // size - 8, max_lines=1, placeholder=" ...")
            axes.text(
                x, y + offset, shown, ha="center", va="center", size=size, weight=weight, c=INK
            )
    return chart


_Point = tuple[float, float]


def _layout(steps: list[Step]) -> tuple[dict[str, _Point], list[list[_Point]]]:
    """An arrow that skips rows gets a narrow lane of its own in each, so it crosses no box."""
    rows: dict[int, dict[str, list[str]]] = defaultdict(dict)
    paths = []
    for step in steps:
        above = []
        for earlier in {each.key: each for each in step.inputs}.values():
            path = [earlier.key]
            for depth in range(earlier.depth + 1, step.depth):
                rows[depth][lane := f"{earlier.key}>{depth}"] = [path[-1]]
                path.append(lane)
            above.append(path[-1])
            paths.append([*path, step.key])
        rows[step.depth][step.key] = above
    places: dict[str, _Point] = {}
    for depth, row in sorted(rows.items()):
        order = sorted(row, key=lambda key: fmean([places[k][0] for k in row[key]] or [0]))
        widths = [0.3 if ">" in key else _ACROSS for key in order]
        for at, key in enumerate(order):
            places[key] = (sum(widths[:at]) + widths[at] / 2 - sum(widths) / 2, depth * _DOWN)
    return places, [[places[key] for key in path] for path in paths]
