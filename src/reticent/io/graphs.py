"""One network from an edge list or GML, and sets of labelled graphs in TU format."""

import html
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_GML_DEPTH
from reticent.io.edge_lists import content_lines, read_edges, text_of
from reticent.io.source import PathLike, existing_file

_Record: TypeAlias = list[tuple[str, Any]]
_GML_TOKEN = re.compile(r'"[^"]*"|#[^\n]*|[\[\]]|[^\s\[\]"]+|"')


@dataclass(frozen=True, eq=False)
class Network:
    nodes: pl.DataFrame
    """`id`, then whatever else the file says of each node."""
    edges: pl.DataFrame
    """`source` and `target` as rows of `nodes`, then whatever else. Loops and repeats stay."""
    directed: bool = False

    @property
    def pairs(self) -> Ints:
        """The edges as an n x 2 array."""
        return self.edges.select("source", "target").to_numpy(order="c")


def read_network(path: PathLike, sheet: str | None = None) -> Network:
    """Read GML, or a list with one edge a row: two nodes and perhaps a weight."""
    file = existing_file(path)
    if ".gml" in file.name.lower():
        return _gml_network(file)
    edges = read_edges(file, sheet)
    network = network_of(_typed(pl.concat([edges["source"], edges["target"]]).alias("id")))
    return Network(network.nodes, edges.with_columns(network.edges))


def network_of(ends: pl.Series) -> Network:
    """From all the sources and then all the targets, as 64-bit whole numbers or as texts."""
    numbers = ends.to_numpy() if ends.dtype == pl.Int64 and len(ends) else np.array([-1])
    if numbers.min() >= 0 and numbers.max() < 4 * len(ends):
        used = np.zeros(numbers.max() + 1, np.bool_)
        used[numbers] = True
        ids, rows = pl.Series(np.flatnonzero(used)), (used.cumsum() - 1)[numbers]
    else:
        ids = ends.unique().sort()
        places = pl.int_range(len(ids), eager=True)
        rows = ends.replace_strict(ids, places, return_dtype=pl.Int64).to_numpy()
    source, target = rows.reshape(2, -1)
    return Network(ids.to_frame("id"), pl.DataFrame({"source": source, "target": target}))


def read_graphs(folder: PathLike) -> pl.DataFrame:
    """Read a folder in TU format as a table with one row per graph.

    `nodes` lists a graph's node labels. `edges` lists `source` and `target`, as positions in
    `nodes`, and `label`. The graphs' own labels and numbers, if any, are `class` and `value`.
    """
    found = sorted(Path(folder).expanduser().glob("*_A.txt"))
    if len(found) != 1:
        raise InputError(
            f"{folder} must be a folder with one data set in TU format: NAME_A.txt, "
            "NAME_graph_indicator.txt and NAME_node_labels.txt."
        )

    def part(name: str) -> Path:
        return found[0].with_name(found[0].name.replace("_A.txt", f"_{name}.txt"))

    def labels(name: str, count: int) -> pl.Series:
        if not part(name).exists():
            return pl.zeros(count, pl.Int64, eager=True)
        if len(lines := content_lines(part(name))["text"]) != count:
            raise InputError(
                f"{part(name).name} has {len(lines):,} rows where the other files need "
                f"{count:,}. Copy the data set again."
            )
        return _typed(lines)

    owners = _whole_numbers(part("graph_indicator"), 1, None)[:, 0]
    ends = _whole_numbers(found[0], 2, len(owners))
    if (astray := owners[ends[:, 0]] != owners[ends[:, 1]]).any():
        raise InputError(
            f"{found[0].name}: edge {astray.argmax() + 1} joins two graphs. Check that the files "
            "belong to one data set."
        )
    nodes = pl.DataFrame({"graph": owners, "nodes": labels("node_labels", len(owners))})
    places = nodes.select(pl.int_range(pl.len()).over("graph")).to_numpy()[:, 0][ends]
    edges = pl.DataFrame(
        {
            "graph": owners[ends[:, 0]],
            "source": places.min(axis=1),
            "target": places.max(axis=1),
            "label": labels("edge_labels", len(ends)),
        }
    ).unique(maintain_order=True)
    graphs = pl.DataFrame({"graph": np.arange(owners.max() + 1)})
    for name, column in (("graph_labels", "class"), ("graph_attributes", "value")):
        if part(name).exists():
            graphs = graphs.with_columns(labels(name, graphs.height).alias(column))
    for lists in (
        nodes.group_by("graph").agg("nodes"),
        edges.group_by("graph").agg(edges=pl.struct("source", "target", "label")),
    ):
        graphs = graphs.join(lists, "graph", "left", maintain_order="left")
    return graphs.drop("graph").with_columns(pl.col("nodes", "edges").fill_null([]))


def _typed(text: pl.Series) -> pl.Series:
    """Numbers if nothing is lost by it: the id `007` stays text."""
    if (whole := text.cast(pl.Int64, strict=False)).cast(pl.String).equals(text):
        return whole
    numbers = text.cast(pl.Float64, strict=False)
    decimal = text.name != "id" and text.str.contains(".", literal=True).any()
    return numbers if decimal and numbers.count() == text.count() else text


def _whole_numbers(path: Path, width: int, most: int | None) -> Ints:
    """Rows of numbers that count from 1, made to count from 0."""
    rows, text = content_lines(path)
    most = most or len(text)
    cells = text.str.extract_groups("^" + r"[,;\s]+".join(["([0-9]+)"] * width) + "$")
    numbers = cells.struct.unnest().cast(pl.Int64, strict=False).fill_null(0).to_numpy()
    if (wrong := ((numbers < 1) | (numbers > most)).any(axis=1)).any():
        raise InputError(
            f"{path.name}, row {rows[int(wrong.argmax())]} must hold {width} whole "
            f"number{'s' * (width > 1)} from 1 to {most:,}."
        )
    return np.asarray(numbers - 1)


def _gml_network(file: Path) -> Network:
    graph = dict(_gml_record(text_of(file), file.name)).get("graph")
    if not isinstance(graph, list):
        raise InputError(f"{file.name} has no `graph [ ... ]`, so it is not GML.")

    def table(kind: str, required: list[str]) -> pl.DataFrame:
        records = [
            {key: cell for key, cell in fields if isinstance(cell, str)}
            for name, fields in graph
            if name == kind and isinstance(fields, list)
        ]
        columns = dict.fromkeys([*required, *(key for row in records for key in row)], pl.String)
        frame = pl.DataFrame(records, columns)
        for name in required:
            if frame[name].has_nulls():
                number = frame[name].is_null().arg_true()[0] + 1
                raise InputError(f"{file.name}: {kind} number {number} has no {name}. Add it.")
        return frame

    nodes, edges = table("node", ["id"]), table("edge", ["source", "target"])
    if nodes["id"].is_duplicated().any():
        raise InputError(f"{file.name} gives two nodes the same id. Make the ids differ.")
    rows = pl.int_range(nodes.height, eager=True)
    ends = edges.select(
        pl.col("source", "target").replace_strict(nodes["id"], rows, default=None)
    ).cast(pl.Int64)
    if (unknown := ends["source"].is_null() | ends["target"].is_null()).any():
        number = unknown.arg_true()[0] + 1
        raise InputError(f"{file.name}: edge number {number} ends in an id that no node has.")
    return Network(
        pl.DataFrame([c if c.name == "label" else _typed(c) for c in nodes]),
        ends.hstack([_typed(column) for column in edges.drop(ends.columns)]),
        directed=("directed", "1") in graph,
    )


def _gml_record(text: str, name: str) -> _Record:
    stack: list[_Record] = [[]]
    key = None
    for match in _GML_TOKEN.finditer(text):
        token = match[0]
        if token.startswith("#"):
            continue
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and token[0].isalpha():
            key = token.lower()
        elif key is not None and token == "[" and len(stack) < MAX_GML_DEPTH:
            inner: _Record = []
            stack[-1].append((key, inner))
            stack.append(inner)
            key = None
        elif key is not None and token not in ("[", "]", '"'):
            stack[-1].append((key, html.unescape(token.strip('"'))))
            key = None
        else:
            row = text.count("\n", 0, match.start()) + 1
            raise InputError(
                f"{name}, row {row} is not GML: keys and values must alternate, brackets and "
                f"quotes be paired, and lists nest at most {MAX_GML_DEPTH} deep."
            )
    if len(stack) > 1 or key is not None:
        raise InputError(f"{name} is cut short. Copy it again.")
    return stack[0]
