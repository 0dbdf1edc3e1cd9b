"""One network from an edge list or GML, and sets of labelled graphs in TU format."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_GML_DEPTH
from reticent.core.text import folded_name
from reticent.io.records import SEPARATORS, lines_of
from reticent.io.rows import read_rows
from reticent.io.source import PathLike, existing_file, file_kind, utf8_blocks

_Record: TypeAlias = list[tuple[str, Any]]
_GML_TOKEN = re.compile(r'"[^"]*"|#[^\n]*|[\[\]]|[^\s\[\]"]+|"')
_HEADER = re.compile(r"(source|from|src|target|to|dst|node|id|vertex) ?(node)? ?(id)? ?[12ab]?")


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


def read_network(path: PathLike) -> Network:
    """Read GML, or a list with one edge a row: two nodes and perhaps a weight."""
    file = existing_file(path)
    if ".gml" in file.name.lower():
        return _gml_network(file)
    edges = _edge_list(file)
    ends = _typed(pl.concat([edges["source"], edges["target"]]).alias("id"))
    ids = ends.unique().sort()
    source, target = ids.search_sorted(ends).cast(pl.Int64).to_numpy().reshape(2, -1)
    return Network(ids.to_frame(), edges.with_columns(source=source, target=target))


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
        if len(lines := _lines(part(name))["text"]) != count:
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


def graph_table(graphs: Iterable[tuple[Sequence[Any], Iterable[Sequence[Any]]]]) -> pl.DataFrame:
    """The same table from pairs such as `(["C", "O"], [(0, 1, "double")])`."""
    try:
        rows = [
            (
                [None if label is None else str(label) for label in labels],
                [
                    {"source": source, "target": target, "label": str(*label)}
                    for source, target, *label in edges
                ],
            )
            for labels, edges in graphs
        ]
        edge = pl.Struct({"source": pl.Int64, "target": pl.Int64, "label": pl.String})
        schema = {"nodes": pl.List(pl.String), "edges": pl.List(edge)}
        return pl.DataFrame(rows, schema, orient="row")
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        raise InputError(
            "A graph is a pair of node labels and edges, such as (['C', 'O'], [(0, 1, 'double')])."
        ) from None


def _text(path: Path) -> str:
    return b"".join(utf8_blocks(existing_file(path))).decode()


def _lines(path: Path) -> pl.DataFrame:
    """The `row` and `text` of the lines that are neither empty nor a comment."""
    text = pl.Series("text", lines_of(_text(path)), pl.String).str.strip_chars()
    lines = text.to_frame().with_row_index("row", 1).filter(text.str.contains(r"^[^#%]"))
    if lines.is_empty():
        raise InputError(f"{path.name} has no rows. Save or export it again.")
    return lines


def _typed(text: pl.Series) -> pl.Series:
    """Numbers if nothing is lost by it: the id `007` stays text."""
    if (whole := text.cast(pl.Int64, strict=False)).cast(pl.String).equals(text):
        return whole
    numbers = text.cast(pl.Float64, strict=False)
    decimal = text.name != "id" and text.str.contains(".", literal=True).any()
    return numbers if decimal and numbers.count() == text.count() else text


def _whole_numbers(path: Path, width: int, most: int | None) -> Ints:
    """Rows of numbers that count from 1, made to count from 0."""
    rows, text = _lines(path)
    most = most or len(text)
    cells = text.str.extract_groups("^" + r"[,;\s]+".join(["([0-9]+)"] * width) + "$")
    numbers = cells.struct.unnest().cast(pl.Int64, strict=False).fill_null(0).to_numpy()
    if (wrong := ((numbers < 1) | (numbers > most)).any(axis=1)).any():
        raise InputError(
            f"{path.name}, row {rows[int(wrong.argmax())]} must hold {width} whole "
            f"number{'s' * (width > 1)} from 1 to {most:,}."
        )
    return np.asarray(numbers - 1)


def _edge_list(file: Path) -> pl.DataFrame:
    lines = None if file_kind(file) == "workbook" else _lines(file)
    marks = [mark for mark in SEPARATORS if mark != "\t"]
    if lines is None or lines["text"].str.contains_any([*marks, '"']).any():
        listed = [row for row in read_rows(file) if not row[1][0].startswith(("#", "%"))]
        rows = pl.Series([number for number, _ in listed])
        cells = pl.Series([cells for _, cells in listed], dtype=pl.List(pl.String))
    else:
        rows, text = lines
        tabbed = text.str.contains("\t").all()
        cells = text.str.extract_all(r"\S(?:[^\t]*\S)?" if tabbed else r"\S+")
    names = ["source", "target", "weight"]
    edges = pl.DataFrame({n: cells.list.get(j, null_on_oob=True) for j, n in enumerate(names)})
    edges = edges.with_columns(pl.all().replace("", None), row=rows, width=cells.list.len())
    if edges.height and _has_header(edges):
        edges = edges.slice(1)
    weighted = edges["weight"].count() > 0
    weight = pl.col("weight").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    edges = edges.with_columns(weight)
    used = names[: 2 + weighted]
    wrong = edges.filter(pl.any_horizontal(pl.col(used).is_null(), pl.col("width") > 3))
    if wrong.height:
        raise InputError(
            f"{file.name}, row {wrong['row'][0]} is not an edge. Every row must hold two nodes, "
            "or every row two nodes and a number."
        )
    return edges.select(used)


def _has_header(edges: pl.DataFrame) -> bool:
    ends = edges.select("source", "target").fill_null("")
    if all(_HEADER.fullmatch(folded_name(cell)) for cell in ends.row(0)):
        return True
    numeric = ends.select(pl.all().str.contains(r"^[0-9]+$")).to_numpy()
    return len(numeric) > 1 and bool(numeric[1:].all() and not numeric[0].any())


def _gml_network(file: Path) -> Network:
    graph = dict(_gml_record(_text(file), file.name)).get("graph")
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
