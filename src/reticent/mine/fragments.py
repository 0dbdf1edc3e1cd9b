"""Frequent connected subgraphs of labelled graphs, such as the fragments of molecules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.grouping import number_keys
from reticent.core.limits import MAX_SUBGRAPH_MATCH_CELLS, MAX_SUBGRAPHS
from reticent.core.progress import progress
from reticent.io.lists import as_lists
from reticent.mine import _fragments as kernels
from reticent.mine._fragments import Adjacency
from reticent.mine.graph_input import Graphs, GraphsLike, encode_graphs, graph_frame
from reticent.mine.occurring import Matches, OccurringPatterns, least_count

_Walk: TypeAlias = tuple[Any, ...]
"""The first node's label, then the rows of a code."""
_NO_EDGES = np.empty((0, 4), np.int64)
_TOO_MANY = "Raise min_count, or lower max_edges."


class _Found(NamedTuple):
    root_label: int
    code: Ints
    graphs: int


@dataclass(frozen=True, eq=False, repr=False)
class Subgraphs(OccurringPatterns[GraphsLike]):
    """`table` has `nodes` and `edges`, like the graphs, `size` in edges, `count` and `support`."""

    min_count: int

    def summary(self) -> str:
        return (
            f"{self.table.height:,} connected subgraphs, each in at least {self.min_count:,} of "
            f"{self.total:,} graphs."
        )

    def names(self) -> pl.Series:
        """Each subgraph as a text such as `N O O | 0-1 double, 0-2 single`."""
        field = pl.element().struct.field
        edge = pl.format("{}-{} {}", field("source"), field("target"), field("label"))
        edges = self.table["edges"].list.eval(edge.str.strip_chars_end()).list.join(", ")
        nodes = self.table["nodes"].cast(pl.List(pl.String)).list.join(" ")
        return (nodes + " | " + edges).str.strip_suffix(" | ").alias("pattern")

    def _match(self, data: GraphsLike) -> Matches:
        frame = graph_frame(data)
        return Matches(frame, frame.height, self._holders(frame))

    def _holders(self, frame: pl.DataFrame) -> Iterator[Mask]:
        graphs = encode_graphs(frame)
        node_codes, edge_codes = (
            {str(name): code for code, name in enumerate(names)}
            for names in (graphs.node_names, graphs.edge_names)
        )
        walks = []
        for nodes, edges in self.table.select("nodes", "edges").iter_rows():
            labels = [node_codes.get(str(name), -1) for name in nodes]
            rows = [
                (e["source"], e["target"], edge_codes.get(str(e["label"]), -1), labels[e["target"]])
                for e in edges
            ]
            walks.append((labels[0] if min(map(min, rows), default=0) >= 0 else -1, *rows))
        held = dict(_occurrences(graphs, sorted(set(walks)), frame.height))
        return (np.unpackbits(held[walk], count=frame.height).view(np.bool_) for walk in walks)


def _occurrences(
    graphs: Graphs, walks: list[_Walk], total: int
) -> Iterator[tuple[_Walk, np.ndarray]]:
    """The graphs that hold each walk, as bits. Sorted walks share the work on a common start."""
    graph, kinds = graphs.adjacency, graphs.adjacency.kinds
    trail: list[tuple[_Walk, Codes]] = []
    for walk in walks:
        trail = [step for step in trail if step[0] == walk[: len(step[0])]]
        trail = trail or [(walk[:1], graphs.nodes_labelled(walk[0]))]
        code = np.array(walk[1:], np.int64).reshape(-1, 4)
        while (edge := len(trail) - 1) < len(code) and len(matches := trail[-1][1]):
            key = kernels.key_of(code, edge, matches.shape[1], kinds)
            found = _extensions(graph, code[:edge], matches, sum(m.size for _, m in trail))
            trail.append((walk[: edge + 2], kernels.follow(matches, found, key, kinds)))
        holders = np.zeros(total, np.bool_)
        holders[graphs.owners[trail[-1][1][:, 0]]] = True
        yield walk, np.packbits(holders)


def subgraphs(
    graphs: GraphsLike,
    *,
    min_count: int | None = None,
    min_support: float | None = None,
    min_edges: int = 1,
    max_edges: int | None = None,
) -> Subgraphs:
    """Find the connected subgraphs that many graphs contain, commonest first.

    Graphs are undirected. A graph may have further edges among the nodes that a subgraph matches.

    Args:
        graphs: A folder in TU format; pairs of node labels and edges, such as
            `(["C", "O"], [(0, 1, "double")])`; or a table with columns `nodes` and `edges`.
        min_count: The fewest graphs that must contain a subgraph.
        min_support: The same as a share of all graphs.
        min_edges: The fewest edges in a subgraph. With 0, single nodes count too.
        max_edges: The most edges in a subgraph.
    """
    require_number("min_edges", min_edges, least=0, whole=True)
    if max_edges is not None:
        require_number("max_edges", max_edges, least=min_edges, whole=True)
    frame = graph_frame(graphs)
    least = least_count(frame.height, min_count, min_support)
    encoded = encode_graphs(frame)
    found = [one for one in _search(encoded, least, max_edges) if len(one.code) >= min_edges]
    found.sort(key=lambda one: (-one.graphs, len(one.code), one.root_label, one.code.tolist()))
    return Subgraphs(_table(found, encoded, frame.height), frame.height, least)


def _extensions(graph: Adjacency, code: Ints, matches: Codes, held: int) -> Ints:
    """`held` cells of matches are already in memory."""
    room = max(MAX_SUBGRAPH_MATCH_CELLS - held, 0) // (matches.shape[1] + 7)
    found = kernels.extensions(graph, code, matches, room)
    if len(found) == room:
        raise InputError(
            f"Subgraphs of {len(code) + 1} edges fit the graphs in too many ways to hold in "
            f"memory. {_TOO_MANY}"
        )
    return found


def _search(graphs: Graphs, least: int, max_edges: int | None) -> list[_Found]:
    graph, kinds = graphs.adjacency, graphs.adjacency.kinds
    stack: list[tuple[_Found, Codes]] = []
    labelled = pl.DataFrame({"label": graph.node_labels, "owner": graphs.owners})
    for label, count in labelled.group_by("label").n_unique().iter_rows():
        if count >= least:
            stack.append((_Found(label, _NO_EDGES, count), graphs.nodes_labelled(label)))
    results: list[_Found] = []

    def children(pattern: _Found, matches: Codes, held: int) -> list[tuple[_Found, Codes]]:
        size = matches.shape[1]
        found = _extensions(graph, pattern.code, matches, held)
        ids, first = number_keys(found[:, 0].copy(), 2 * size * kinds * kinds)
        counts = kernels.tally(found, ids, len(first), matches, graphs.owners)
        grown = []
        for at in np.flatnonzero(counts >= least):
            key = found[first[at], 0]
            code = kernels.add_edge(pattern.code, size, key, kinds)
            if kernels.is_first_code(code, pattern.root_label, kinds, MAX_SUBGRAPH_MATCH_CELLS):
                child = _Found(pattern.root_label, code, int(counts[at]))
                grown.append((child, kernels.follow(matches, found, key, kinds)))
        return grown

    held = sum(matches.size for _, matches in stack)
    with progress("Mining subgraphs") as show:
        while stack:
            pattern, matches = stack.pop()
            results.append(pattern)
            if len(results) > MAX_SUBGRAPHS:
                raise InputError(f"There are more than {MAX_SUBGRAPHS:,} subgraphs. {_TOO_MANY}")
            if len(pattern.code) != max_edges:
                grown = children(pattern, matches, held)
                held += sum(longer.size for _, longer in grown)
                stack += grown
            held -= matches.size
            show(f"{len(results):,} found")
    return results


def _table(found: list[_Found], graphs: Graphs, total: int) -> pl.DataFrame:
    sizes = np.array([len(one.code) for one in found], np.int64)
    counts = np.array([one.graphs for one in found], np.int64)
    starts = np.append(0, np.cumsum(sizes))
    source, target, edge_labels, labels = np.concatenate([_NO_EDGES, *(o.code for o in found)]).T
    new_nodes = np.append(0, np.cumsum(source < target))[starts]
    roots = np.array([one.root_label for one in found], np.int64)
    nodes = graphs.node_names.gather(np.insert(labels[source < target], new_nodes[:-1], roots))
    edges = {"source": source, "target": target, "label": graphs.edge_names.gather(edge_labels)}
    return pl.DataFrame(
        {
            "nodes": as_lists(nodes, np.diff(new_nodes) + 1),
            "edges": as_lists(pl.DataFrame(edges).to_struct(), sizes),
            "size": sizes,
            "count": counts,
            "support": counts / max(total, 1),
        }
    )
