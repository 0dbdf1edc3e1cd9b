"""A network as the models see it: no loops, no repeats and no weights."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from reticent.core.arguments import names
from reticent.core.arrays import Ints
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.io.baskets import is_table
from reticent.io.cells import is_missing
from reticent.io.graphs import Network, network_of, read_network
from reticent.io.lists import flattened
from reticent.io.load import TableLike, load
from reticent.surprise.indexing import runs_of

Node: TypeAlias = str | int
Attribute: TypeAlias = str | Mapping[Any, Any]
"""The name of an attribute in the graph's file, or each node's value by its id."""


@dataclass(frozen=True, eq=False)
class Subgraph:
    """There are at least, or if not `dense` at most, so many edges among some nodes."""

    nodes: Ints
    """Positions in the graph's `nodes`."""
    edges: int
    dense: bool = True


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes with attributes, and the edges between them."""

    nodes: pl.DataFrame
    """`id`, then any attributes. A node's position here is its row and column in `adjacency`."""
    adjacency: csr_array
    """Ones with sorted indices; symmetric unless the graph is directed."""
    directed: bool

    def __len__(self) -> int:
        return self.nodes.height

    @property
    def ids(self) -> pl.Series:
        return self.nodes["id"]

    @property
    def pairs(self) -> Ints:
        """Each edge once, as an n x 2 array of positions."""
        sources = np.arange(len(self)).repeat(np.diff(self.adjacency.indptr))
        once = self.directed | (sources < self.adjacency.indices)
        return np.column_stack([sources[once], self.adjacency.indices[once]])

    def find(self, nodes: Iterable[Node]) -> Ints:
        """The positions of nodes that are named by their ids, or all by their labels."""
        given = (
            pl.Series(nodes) if isinstance(nodes, np.ndarray | pl.Series) else flattened([nodes])[1]
        )
        wanted, absent = as_text(given), given
        for name in ("id", "label"):
            if name in self.nodes.schema and (texts := as_text(self.nodes[name])).is_unique().all():
                found = wanted.replace_strict(texts, np.arange(len(self)), default=None)
                if not found.has_nulls():
                    return found.cast(pl.Int64).to_numpy(writable=True)
                absent = min(absent, given.filter(found.is_null()), key=len)
        raise InputError(f"The graph has no node {listed(absent)}. Check the spelling.")

    def edges_among(self, nodes: Ints) -> int:
        inside = np.zeros(len(self), np.bool_)
        inside[nodes] = True
        ends = self.adjacency.indices[runs_of(self.adjacency.indptr, nodes)[0]]
        return int(inside[ends].sum()) // (1 if self.directed else 2)

    def subgraph(self, nodes: Iterable[Node], *, dense: bool = True) -> Subgraph:
        """The true pattern about some nodes, which are named as for `find`."""
        if len(places := np.unique(self.find(nodes))) < 2:
            raise InputError("A subgraph needs at least two nodes.")
        return Subgraph(places, self.edges_among(places), dense)

    def attribute(self, given: Attribute) -> pl.Series:
        """A value for each node."""
        if isinstance(given, str):
            values = self.nodes[Table(self.nodes).resolve(given)]
        elif isinstance(given, Mapping):
            cells = load({"value": list(given.values())}).frame.to_series()
            values = cells.clear(len(self)).scatter(self.find(list(given)), cells)
        else:
            raise InputError("Name an attribute of the nodes, or give a dict from node to value.")
        if values.has_nulls():
            raise InputError(
                f"{values.null_count():,} nodes lack the attribute. Give each a value."
            )
        return values


GraphLike: TypeAlias = Graph | Network | TableLike | Iterable[Sequence[Node]]


def read_graph(
    graph: GraphLike,
    *,
    directed: bool | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> Graph:
    """Bring in a network, for example to mine it several times.

    Args:
        graph: A GML file or edge list, pairs of nodes, or a table with a row per edge: its
            columns `source` and `target`, or else its first two.
        directed: Whether an edge leads one way. By default only if a GML file says so.
        missing: Codes that stand for no node. Edges that end in one are left out.
        sheet: The sheet of a workbook to read.
    """
    if isinstance(graph, Graph):
        if directed not in (None, graph.directed):
            raise InputError("This graph is read already. To change `directed`, read it again.")
        return graph
    if isinstance(graph, str | os.PathLike) and not os.fspath(graph).lower().endswith(".parquet"):
        graph = read_network(graph, sheet)
    network = graph if isinstance(graph, Network) else _network(graph)
    directed = network.directed if directed is None else bool(directed)
    nodes, (sources, targets) = network.nodes, network.edges.select("source", "target").to_numpy().T
    kept = sources != targets
    if codes := names(missing):
        real = ~is_missing(as_text(nodes["id"]), codes).to_numpy()
        kept &= real[sources] & real[targets]
        nodes, (sources, targets) = nodes.filter(real), (real.cumsum() - 1)[[sources, targets]]
    if not kept.any():
        raise InputError("The graph has no edge between two different nodes.")
    # Sorting one number for each edge is twice as quick as SciPy's way to the same matrix.
    ways = [(sources, targets), (targets, sources)][: 1 if directed else 2]
    keys = np.concatenate([(start << 32 | end)[kept] for start, end in ways])
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    starts = np.searchsorted(keys, np.arange(nodes.height + 1) << 32)
    parts = np.ones(len(keys), np.int64), keys & 2**32 - 1, starts
    return Graph(nodes, csr_array(parts, (nodes.height,) * 2), directed)


def _network(edges: Any) -> Network:
    if is_table(edges) or isinstance(edges, str | os.PathLike):
        table = load(edges)
        named = [name for name in map(table.find, ("source", "target")) if name]
        sides = [table.frame[name] for name in (named if len(named) == 2 else table.frame.columns)]
    elif isinstance(edges, np.ndarray):
        sides = [pl.Series(side) for side in edges.T] if edges.shape[1:] == (2,) else []
    else:
        lengths, cells = flattened(edges)
        sides = [cells.gather_every(2, at) for at in (0, 1)] if (lengths == 2).all() else []
    if len(sides) < 2 or sides[0].has_nulls() or sides[1].has_nulls():
        raise InputError("Every edge must be two nodes, as in [(1, 2), (2, 3)].")
    whole = all(side.dtype.is_integer() for side in sides[:2])
    ends = pl.concat([side.cast(pl.Int64) if whole else as_text(side) for side in sides[:2]])
    return network_of(ends)
