"""A relational pattern as columns of entities."""

from collections.abc import Sequence
from itertools import combinations, product

from matplotlib.collections import LineCollection

from reticent.report.figures import INK, PALETTE, Chart

_MOST_LINES = 14


def pattern_chart(
    types: Sequence[str], lists: Sequence[Sequence[str]], related: Sequence[Sequence[int]]
) -> Chart:
    """The type that is related to the most others stands in the middle."""
    present = [kind for kind, names in enumerate(lists) if names]
    hub, *order = sorted(present, key=lambda kind: -sum(kind in each for each in related))
    order.insert((len(order) + 1) // 2, hub)
    height = min(max(map(len, lists)), _MOST_LINES)
    axes, places = (chart := Chart(3.1 * len(order), 1 + 0.36 * height)).panel(), {}
    for column, kind in enumerate(order):
        names = [name if len(name) <= 36 else name[:35] + "…" for name in lists[kind]]
        if len(names) > _MOST_LINES:
            names[_MOST_LINES - 1 :] = [f"and {len(names) - _MOST_LINES + 1:,} more"]
        places[kind] = [(column, (at + 0.5) * height / len(names)) for at in range(len(names))]
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": PALETTE[column % 6]}
        for place, name in zip(places[kind], names, strict=True):
            axes.text(*place, name, bbox=box, ha="center", va="center", fontsize=8, color=INK)
        title = f"{types[kind]} ({len(lists[kind]):,})"
        axes.text(column, -0.4, title, ha="center", weight="bold", color=INK)
    pairs = {pair for each in related for pair in combinations(each, 2) if set(pair) <= set(order)}
    links = [list(ends) for a, b in sorted(pairs) for ends in product(places[a], places[b])]
    axes.add_collection(LineCollection(links, color="#CBD2D9", linewidth=0.6))
    axes.set(xlim=(-0.5, len(order) - 0.5), ylim=(height, -1))
    axes.set_axis_off()
    return chart
