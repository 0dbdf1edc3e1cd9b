"""A network as the models see it: no loops, no repeats and no weights."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from reticent.core.arrays import Ints
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.io.baskets import is_table
from reticent.io.graphs import Network, read_network
from reticent.io.lists import flattened
from reticent.io.load import TableLike, load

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
        pairs = np.column_stack(self.adjacency.tocoo().coords).astype(np.int64)
        return pairs if self.directed else pairs[pairs[:, 0] < pairs[:, 1]]

    def find(self, nodes: Iterable[Node]) -> Ints:
        """The positions of nodes that are named by their ids, or all by their labels."""
        given = pl.Series(nodes) if isinstance(nodes, np.ndarray) else flattened([nodes])[1]
        wanted, absent = as_text(given), given
        for name in ("id", "label"):
            if name in self.nodes.schema and (names := as_text(self.nodes[name])).is_unique().all():
                found = wanted.replace_strict(names, np.arange(len(self)), default=None)
                if not found.has_nulls():
                    return found.cast(pl.Int64).to_numpy(writable=True)
                absent = min(absent, given.filter(found.is_null()), key=len)
        raise InputError(f"The graph has no node {listed(absent)}. Check the spelling.")

    def edges_among(self, nodes: Ints) -> int:
        return int(self.adjacency[nodes][:, nodes].nnz) // (1 if self.directed else 2)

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


def read_graph(graph: GraphLike, *, directed: bool | None = None) -> Graph:
    """Bring in a network, for example to mine it several times.

    Args:
        graph: A GML file or edge list, pairs of nodes, or a table with a row per edge: its
            columns `source` and `target`, or else its first two.
        directed: Whether an edge leads one way. By default only if a GML file says so.
    """
    if isinstance(graph, Graph):
        if directed not in (None, graph.directed):
            raise InputError("This graph is read already. To change `directed`, read it again.")
        return graph
    if isinstance(graph, str | os.PathLike) and not os.fspath(graph).lower().endswith(".parquet"):
        graph = read_network(graph)
    network = graph if isinstance(graph, Network) else _network(graph)
    directed = network.directed if directed is None else bool(directed)
    pairs = network.pairs
    if not len(pairs := pairs[pairs[:, 0] != pairs[:, 1]]):
        raise InputError("The graph has no edge between two different nodes.")
    if not directed:
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
    shape = (network.nodes.height,) * 2
    adjacency = csr_array((np.ones(len(pairs), np.bool_), tuple(pairs.T)), shape)
    return Graph(network.nodes, adjacency.astype(np.int64), directed)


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
    ids = ends.unique().sort().alias("id")
    source, target = ids.search_sorted(ends).cast(pl.Int64).to_numpy().reshape(2, -1)
    return Network(ids.to_frame(), pl.DataFrame({"source": source, "target": target}))
