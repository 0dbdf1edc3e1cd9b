"""The drawing of a directly-follows graph."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from reticent.core.limits import MAX_DRAWN_ACTIVITIES
from reticent.mine.layering import Arrow, Point, lay_out
from reticent.report import words
from reticent.report.figures import INK, MUTED, PALETTE, Chart

# Lengths are in inches.
_LAYER, _HALF_HEIGHT, _LETTER, _LOOP = 0.58, 0.22, 0.075, 0.3
_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1))


class _Link(NamedTuple):
    source: int
    target: int
    weight: int
    label: str


def draw_process(
    steps: pl.DataFrame, activities: pl.DataFrame, unit: str | None, top: int
) -> Chart:
    everything = words.count(activities.height, "activity", "activities")
    if steps.height:
        listed = pl.concat([steps["source"], steps["target"]]).implode()
        alone = pl.col("starts") == pl.col("occurrences")
        often = pl.col("count") >= steps["count"].min()
        activities = activities.filter(pl.col("activity").is_in(listed) | (alone & often))
    shown = activities.head(MAX_DRAWN_ACTIVITIES)
    texts = [
        f"{' '.join(name.split())[:39]}{'…' * (len(name) > 39)}\n{times:,}"
        for name, times in shown["activity", "occurrences"].rows()
    ]
    texts = ["start", *texts, "end"]
    links = _links(steps, shown, unit, top)
    loops = {link.source: link for link in links if link.source == link.target}
    between = [link for link in links if link.source != link.target]
    widths = [_width(text) + 0.25 for text in texts]
    beside = [_LOOP + _width(loops[n].label) if n in loops else 0 for n in range(len(texts))]
    nodes, routes = lay_out(
        [width + 2 * extra for width, extra in zip(widths, beside, strict=True)],
        [Arrow(link.source, link.target, _width(link.label)) for link in between],
    )
    reach = [(x, w / 2 + b) for (x, _), w, b in zip(nodes, widths, beside, strict=True)]
    reach += [(x, 0.4) for route in routes for x, _ in route]
    left, right = min(x - r for x, r in reach), max(x + r for x, r in reach)
    width, height = max(right - left + 0.2, 5), nodes[-1][1] * _LAYER + 1.2
    chart = Chart(width, height)
    chart.set_layout_engine("none")
    axes = chart.add_axes((0, 0, 1, 1))
    centre = (left + right) / 2
    axes.set(xlim=(centre - width / 2, centre + width / 2), ylim=(height - 0.4, -0.4))
    axes.set_axis_off()

    heaviest = max(link.weight for link in links)
    for link, route in zip(between, _with_ports(routes, widths, between), strict=True):
        outer = link.source == 0 or link.target == len(texts) - 1
        _arrow(axes, _curve(route), link.weight / heaviest, outer)
        _label(axes, *route[len(route) // 2], link.label)
    for node, link in loops.items():
        x, y = nodes[node][0] + widths[node] / 2, nodes[node][1] * _LAYER
        bend = x + 1.2 * _LOOP
        loop = [(x, y - 0.1), (bend, y - 0.3), (bend, y + 0.3), (x, y + 0.1)]
        _arrow(axes, loop, link.weight / heaviest, outer=False)
        _label(axes, x + _LOOP + _width(link.label) / 2, y, link.label)
    shades = [0, *(shown["occurrences"] / shown["occurrences"].max()), 0]
    for (x, layer), text, wide, shade in zip(nodes, texts, widths, shades, strict=True):
        _box(axes, x, layer * _LAYER, text, wide, shade)
    drawn = sum(link.source > 0 and link.target < len(texts) - 1 for link in links)
    caption = (
        f"{drawn:,} of {words.count(steps.height, 'listed step')}, {shown.height:,} of "
        f"{everything}.\n"
        f"Numbers are occurrences{', with the median time of a step' * bool(unit)}."
    )
    axes.text(centre, height - 0.62, caption, ha="center", va="center", size=8, color=MUTED)
    return chart


def _links(steps: pl.DataFrame, shown: pl.DataFrame, unit: str | None, top: int) -> list[_Link]:
    """The links to draw, strongest first. Node 0 is the start, and the last one the end."""
    nodes = {name: node for node, name in enumerate(shown["activity"], start=1)}
    rows = steps["source", "target", "occurrences", "median_time"].iter_rows()
    links = [
        _Link(nodes[source], nodes[target], times, f"{times:,}{_duration(took, unit)}")
        for source, target, times, took in rows
        if source in nodes and target in nodes
    ]
    kept = set(sorted(links, key=lambda link: -link.weight)[:top])
    for node, (starts, ends) in enumerate(shown["starts", "ends"].rows(), start=1):
        links.append(_Link(0, node, starts, f"{starts:,}"))
        links.append(_Link(node, len(nodes) + 1, ends, f"{ends:,}"))
    links = sorted((link for link in links if link.weight), key=lambda link: -link.weight)
    weakest_first = [link for link in reversed(links) if link.source != link.target]
    kept |= {*{link.source: link for link in weakest_first}.values()}
    kept |= {*{link.target: link for link in weakest_first}.values()}
    floor = min((link.weight for link in links[:top]), default=np.inf)
    outer = {link for link in links if link.source == 0 or link.target > len(nodes)}
    return [link for link in links if link in kept or (link in outer and link.weight >= floor)]


def _duration(took: float | None, unit: str | None) -> str:
    if took is None:
        return ""
    if unit != "seconds":
        return f"\n{words.number(took)}"
    name, size = next((pair for pair in _UNITS if took >= pair[1]), _UNITS[-1])
    return f"\n{words.number(round(took / size, 1))} {name}"


def _width(text: str) -> float:
    return _LETTER * max(map(len, text.split("\n")))


def _with_ports(
    routes: list[list[Point]], widths: list[float], links: list[_Link]
) -> list[list[tuple[float, float]]]:
    """Routes in inches, their ends spread along the upper and lower sides of the boxes."""
    placed = [[(x, layer * _LAYER) for x, layer in route] for route in routes]
    sides: dict[tuple[int, int], list[tuple[float, int, int]]] = {}
    for at, (route, link) in enumerate(zip(routes, links, strict=True)):
        for node, end, near in ((link.source, 0, 1), (link.target, -1, -2)):
            side = route[near][1] - route[end][1]
            sides.setdefault((node, side), []).append((route[near][0], at, end))
    for (node, side), ends in sides.items():
        for place, (_, at, end) in enumerate(sorted(ends), start=1):
            x, y = placed[at][end]
            shift = widths[node] * (place / (len(ends) + 1) - 0.5)
            placed[at][end] = (x + shift, y + side * _HALF_HEIGHT)
    return placed


def _curve(route: list[tuple[float, float]]) -> list[tuple[float, float]]:
    points = route[:1]
    for (x, y), (next_x, next_y) in pairwise(route):
        points += [(x, (y + next_y) / 2), (next_x, (y + next_y) / 2), (next_x, next_y)]
    return points


def _arrow(axes: Axes, points: list[tuple[float, float]], strength: float, outer: bool) -> None:
    path = Path(points, [Path.MOVETO] + [Path.CURVE4] * (len(points) - 1))
    arrow = FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=11, joinstyle="miter")
    arrow.set(linewidth=0.7 + 2.3 * strength, color=PALETTE[2] if outer else MUTED)
    axes.add_patch(arrow)


def _label(axes: Axes, x: float, y: float, text: str) -> None:
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
    axes.text(x, y, text, ha="center", va="center", size=7, color=INK, bbox=backing)


def _box(axes: Axes, x: float, y: float, text: str, width: float, shade: float) -> None:
    corner, style = (
        (x - width / 2, y - _HALF_HEIGHT),
        f"round,pad=0,rounding_size={0.06 if shade else 0.2}",
    )
    colour = PALETTE[0] if shade else PALETTE[2]
    box = FancyBboxPatch(corner, width, 2 * _HALF_HEIGHT, style)
    box.set(facecolor=(colour, 0.08 + 0.37 * shade), edgecolor=colour)
    axes.add_patch(box)
    axes.text(x, y, text, ha="center", va="center", size=8.5, color=INK)
