"""Networks as nodes and links."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from reticent.core.arrays import Floats, Ints
from reticent.report.figures import INK, MUTED, PALETTE, Chart
from reticent.surprise.drawable import require_some
from reticent.surprise.graph import Graph

_MOST_NODES, _MOST_IN_BACKBONE, _MOST_NAMED = 400, 120, 40
_ROUNDS, _PALE = 100, "#CBD2D9"


def backbone_chart(graph: Graph, pairs: Ints) -> Chart:
    require_some(pairs)
    kept = csr_array((np.ones(len(pairs)), tuple(pairs.T)), graph.adjacency.shape)
    guide = kept if len(graph) > _MOST_IN_BACKBONE else graph.adjacency
    nodes = _around(guide, pairs[0])[:_MOST_IN_BACKBONE]
    links, own = (each[nodes][:, nodes] for each in (graph.adjacency, kept))
    chart, axes, places = _network(links, guide[nodes][:, nodes], len(graph))
    _lines(axes, places, own, PALETTE[0], 1.6).set_label("backbone")
    if len(nodes) <= _MOST_NAMED:
        for place, name in zip(places, _names(graph, nodes), strict=True):
            axes.annotate(name, place, (4, 4), textcoords="offset points", fontsize=8, color=INK)
    chart.legend(loc="outside lower center", frameon=False)
    return chart


def subgraphs_chart(graph: Graph, sets: Sequence[Ints], labels: Sequence[str]) -> Chart:
    require_some(sets)
    nodes = _around(graph.adjacency, np.concatenate(sets[:6]))
    links = graph.adjacency[nodes][:, nodes]
    chart, axes, places = _network(links, links, len(graph))
    for at, (members, label) in enumerate(zip(sets[:6], labels, strict=False)):
        own = places[np.isin(nodes, members)]
        axes.scatter(
            own[:, 0], own[:, 1], 60 - 8 * at, color=PALETTE[at], zorder=3,
            label=f"{at + 1}: {label[:45]}",
        )  # fmt: skip
    chart.legend(loc="outside lower center", frameon=False, fontsize=9, ncols=2)
    return chart


def trees_chart(graph: Graph, trees: Sequence[Ints], chosen: Ints) -> Chart:
    require_some(trees := trees[:4])
    chart = Chart(7.2, len(trees) * (0.8 + 0.4 * len(chosen)))
    for at, pairs in enumerate(trees):
        axes, places = chart.panel(len(trees), 1, at + 1), _tree_layout(pairs)
        axes.add_collection(LineCollection([[places[a], places[b]] for a, b in pairs], color=MUTED))
        for (node, place), name in zip(places.items(), _names(graph, list(places)), strict=True):
            fill, ink = (PALETTE[0], "white") if node in chosen else ("white", INK)
            box = {"boxstyle": "round", "facecolor": fill, "edgecolor": MUTED}
            axes.text(*place, name, color=ink, bbox=box, ha="center", va="center", fontsize=9)
        right, top = np.max(list(places.values()), axis=0)
        axes.set(xlim=(-0.5, right + 0.5), ylim=(-0.5, top + 0.5))
        axes.set_title(f"tree {at + 1}", loc="left", fontsize=10)
        axes.set_axis_off()
    return chart


def _tree_layout(pairs: Ints) -> dict[int, tuple[float, float]]:
    """Depth runs to the right. Each leaf has a line, and a parent stands amid its children."""
    places: dict[int, tuple[float, float]] = {}
    lines = iter(range(len(pairs)))

    def place(node: int, depth: int) -> float:
        below = [place(child, depth + 1) for child in pairs[pairs[:, 0] == node, 1].tolist()]
        places[node] = (depth, sum(below) / len(below) if below else next(lines))
        return places[node][1]

    place(int(pairs[0, 0]), 0)
    return places


def _names(graph: Graph, nodes: Ints | list[int]) -> list[str]:
    names = graph.nodes["label" if "label" in graph.nodes.schema else "id"]
    return [str(name)[:24] for name in names.gather(nodes)]


def _around(links: csr_array, centres: Ints) -> Ints:
    hops = dijkstra(links, False, np.unique(centres), unweighted=True, min_only=True)
    return np.argsort(hops, stable=True)[:_MOST_NODES]


def _network(links: csr_array, guide: csr_array, total: int) -> tuple[Chart, Axes, Floats]:
    axes, places = (chart := Chart(7.2, 6)).panel(), _layout(guide)
    _lines(axes, places, links, _PALE, 0.6)
    axes.scatter(places[:, 0], places[:, 1], 10, color=MUTED, zorder=2)
    axes.set_axis_off()
    if len(places) < total:
        axes.set_title(f"{len(places)} of {total:,} nodes", loc="left", fontsize=10)
    return chart, axes, places


def _lines(
    axes: Axes, places: Floats, links: csr_array, colour: str, width: float
) -> LineCollection:
    ends = places[np.column_stack(links.tocoo().coords)]
    axes.add_collection(lines := LineCollection(list(ends), color=colour, lw=width, zorder=1))
    return lines


def _layout(links: csr_array) -> Floats:
    """Distances that follow the number of hops: classical scaling, then stress majorization."""
    hops = dijkstra(links, False, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    squares = hops**2 - (hops**2).mean(axis=0)
    sizes, axes = np.linalg.eigh((squares.mean(axis=1)[:, None] - squares) / 2)
    places = axes[:, -2:] @ [1j, 1] * sizes[-1] ** 0.5
    places += 0.05 * np.exp(2.4j * np.arange(len(places)))
    weights = (hops > 0) / hops.clip(1) ** 2
    for _ in range(_ROUNDS):
        gaps = places[:, None] - places
        wanted = places + hops * gaps / np.abs(gaps).clip(1e-9)
        places = (places + 3 * (weights * wanted).sum(axis=1) / weights.sum(axis=1)) / 4
    return np.column_stack([places.real, places.imag])
