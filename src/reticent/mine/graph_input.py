"""The forms in which labelled graphs arrive, and the arrays in which they are searched."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.errors import InputError
from reticent.io.baskets import is_table
from reticent.io.graphs import read_graphs
from reticent.io.lists import as_lists
from reticent.io.load import TableLike, load
from reticent.mine._fragments import Adjacency

GraphsLike: TypeAlias = TableLike | Iterable[Any]


class Graphs(NamedTuple):
    adjacency: Adjacency
    owners: Codes
    node_names: pl.Series
    edge_names: pl.Series

    def nodes_labelled(self, label: int) -> Codes:
        return np.flatnonzero(self.adjacency.node_labels == label).astype(np.int32)[:, None].copy()


def graph_frame(data: Any) -> pl.DataFrame:
    if isinstance(data, str | os.PathLike) and Path(data).suffix != ".parquet":
        return read_graphs(data)
    if isinstance(data, str | os.PathLike) or is_table(data):
        return load(data).frame
    return _from_pairs(data)


def _from_pairs(graphs: Iterable[Any]) -> pl.DataFrame:
    nodes: list[Any] = []
    edges: list[Any] = []
    ends = [(0, 0)]
    try:
        for own_nodes, own_edges in graphs:
            nodes.extend(own_nodes)
            edges.extend(own_edges)
            ends.append((len(nodes), len(edges)))
        names = pl.Series([None if name is None else str(name) for name in nodes], dtype=pl.String)
        fields = [
            pl.Series("source", [edge[0] for edge in edges], pl.Int64),
            pl.Series("target", [edge[1] for edge in edges], pl.Int64),
            pl.Series("label", [str(*edge[2:]) for edge in edges], pl.String),
        ]
    except (TypeError, ValueError, LookupError, OverflowError, pl.exceptions.PolarsError):
        raise InputError(
            "A graph is a pair of node labels and edges, such as (['C', 'O'], [(0, 1, 'double')])."
        ) from None
    sizes, degrees = np.diff(ends, axis=0).T
    links = as_lists(pl.DataFrame(fields).to_struct(), degrees)
    return pl.DataFrame({"nodes": as_lists(names, sizes), "edges": links})


def encode_graphs(frame: pl.DataFrame) -> Graphs:
    if any(frame.schema.get(name) != pl.List for name in ("nodes", "edges")):
        raise InputError("A table of graphs needs the columns of lists `nodes` and `edges`.")
    nodes, edges = frame["nodes"].explode(), frame["edges"].explode()
    sizes, degrees = (frame[n].list.len().fill_null(0).to_numpy() for n in ("nodes", "edges"))
    if edges.dtype != pl.Struct or not {"source", "target", "label"} <= set(edges.struct.fields):
        raise InputError("Each edge of a graph needs a `source`, a `target` and a `label`.")
    labels = edges.struct["label"]
    if nodes.has_nulls() or labels.has_nulls():
        raise InputError("A node or an edge has no label. Give it one, such as 'unknown'.")
    owners, edge_owners = (np.repeat(np.arange(frame.height), n) for n in (sizes, degrees))
    ends = edges.struct.unnest()["source", "target"].cast(pl.Int64, strict=False).fill_null(-1)
    low, high = np.sort(ends.to_numpy(), axis=1).T
    _refuse(
        edge_owners[(low < 0) | (high >= sizes[edge_owners]) | (low == high)],
        "an edge must join two different nodes, named by their positions from 0",
    )
    # Labels sort as text whatever their type, so a code stays valid in any other set of graphs.
    (node_codes, node_names), (edge_codes, edge_names) = _coded(nodes), _coded(labels)
    low, high = (
        (np.cumsum(sizes, dtype=np.int64) - sizes)[edge_owners] + end for end in (low, high)
    )
    both = {"from": np.append(low, high), "to": np.append(high, low), "by": np.tile(edge_codes, 2)}
    arcs = pl.DataFrame(both).unique().sort("from", "to")
    sources, targets, by = (column.to_numpy() for column in arcs)
    _refuse(
        owners[sources[1:][(np.diff(sources) == 0) & (np.diff(targets) == 0)]],
        "two nodes are joined twice, with different labels. Merge the edges",
    )
    starts = np.cumsum(np.bincount(sources + 1, minlength=len(nodes) + 1))
    kinds = max(len(node_names), len(edge_names), 1)
    adjacency = Adjacency(starts, targets.astype(np.int32), by.astype(np.int32), node_codes, kinds)
    return Graphs(adjacency, owners.astype(np.int32), node_names, edge_names)


def _coded(labels: pl.Series) -> tuple[Codes, pl.Series]:
    codes = (labels.cast(pl.String).rank("dense") - 1).to_numpy().astype(np.int32)
    return codes, labels.gather(np.unique(codes, return_index=True)[1])


def _refuse(graphs: Ints, fault: str) -> None:
    if len(graphs):
        raise InputError(f"Graph {graphs[0] + 1}: {fault}.")
