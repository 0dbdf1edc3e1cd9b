"""Steps on large tables. The relational ones run as they are, on blocks that hold all they need."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from reticent.algebra.operators import Operator
from reticent.core.arguments import names
from reticent.core.text import as_text
from reticent.engine.blocks import Blocks
from reticent.engine.choosing import is_large, refuse
from reticent.engine.grouping import FEWER_VALUES, gathered
from reticent.engine.large import Large, derived

_SCALING = {"query", "histogram", "synthesize", "tabulate", "cube", "itemsets", "assess"}
_KEY, _THEIRS = "\tkey", "\ttheirs "


def on_large(operator: Operator, arguments: Mapping[str, Any]) -> Any:
    function = operator.function
    name = function.__name__ if function.__module__.startswith("reticent.") else ""
    if name in _SCALING:
        return function(**arguments)
    settings = dict(arguments)
    data, other = settings.pop("data", None), settings.pop("other", None)
    relational = name in ("select", "project", "aggregate", "join", "union", "difference")
    refuse({f"the step {operator.name}": not relational or any(map(is_large, settings.values()))})
    refuse({f"{name} of a table in memory with a large one (swap them)": not is_large(data)})
    if name == "aggregate":
        return _aggregated(data, function, settings)
    if other is None:
        return mapped(data, lambda block: function(block, **settings))
    if name == "union":
        return _united(data, other, function)
    if not is_large(other):
        return mapped(data, lambda block: function(block, other, **settings))
    keys = names(settings["on"]) if name == "join" else data.columns
    return _met(data, other, keys, lambda ours, theirs: function(ours, theirs, **settings))


def mapped(data: Large, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Large:
    return derived(data, _whole(data).map(change), change(data.header.frame))


def _whole(data: Large) -> Blocks:
    """A file's cells are tidied, as they are when it is loaded; a frame's stay as they are."""
    return (data.blocks if data.path or data.missing else data.stored)(data.columns)


def _same_engine(data: Large, other: Large) -> None:
    refuse({"one table on Spark and one streamed": (data.spark is None) != (other.spark is None)})


def _met(
    data: Large,
    other: Large,
    keys: Sequence[str],
    combine: Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame],
) -> Large:
    """Rows of both tables with equal keys meet in one block, those with a missing key too."""
    _same_engine(data, other)
    ours, theirs = data.header.frame, other.header.frame
    pairs = [(data.header.resolve(name), other.header.resolve(name)) for name in keys]
    alike = [ours.schema[a] == theirs.schema[b] for a, b in pairs]

    def keyed(side: int) -> Callable[[pl.DataFrame], pl.DataFrame]:
        def tagged(block: pl.DataFrame) -> pl.DataFrame:
            cells = [block[pair[side]] for pair in pairs]
            spelled = [c if same else as_text(c) for c, same in zip(cells, alike, strict=True)]
            key = pl.DataFrame({str(at): c for at, c in enumerate(spelled)}).hash_rows().alias(_KEY)
            own = block.rename(lambda name: _THEIRS * side + name)
            both = [ours, theirs.rename(lambda name: _THEIRS + name), own.with_columns(key)]
            return pl.concat(both, how="diagonal_relaxed").with_columns(
                pl.lit(side == 1).alias("\t")
            )

        return tagged

    def combined(block: pl.DataFrame) -> pl.DataFrame:
        right = block.filter(block["\t"]).select(
            pl.col(_THEIRS + n).alias(n) for n in theirs.columns
        )
        return combine(block.filter(~block["\t"])[ours.columns], right)

    both = _whole(data).map(keyed(0)).followed_by(_whole(other).map(keyed(1)))
    return derived(data, both.together([_KEY]).map(combined), combine(ours, theirs))


def _united(data: Large, other: Any, union: Callable[..., pl.DataFrame]) -> Large:
    refuse({"the union of a large table with one in memory": not is_large(other)})
    _same_engine(data, other)
    ours, theirs = data.header.frame, other.header.frame
    first = _whole(data).map(lambda block: union(block, theirs))
    both = first.followed_by(_whole(other).map(lambda block: union(ours, block)))
    return derived(data, both, union(ours, theirs), data.rows + other.rows)


def _aggregated(
    data: Large, aggregate: Callable[..., pl.DataFrame], settings: dict[str, Any]
) -> pl.DataFrame:
    """Totals of totals, in the order of their keys. A mean is its sum over its number of values."""
    from reticent.explore.bins import as_numbers

    header = aggregate(data.header.frame, **settings)
    asked = {
        total: list(dict.fromkeys(map(data.header.resolve, names(settings.get(total)))))
        for total in ("by", "sum", "mean", "min", "max")
    }
    by, strict = asked.pop("by"), settings.get("strict", True)
    totals = [(name, total) for total, columns in asked.items() for name in columns]
    merges = [pl.col("\tcount").sum()]
    for at, (_, total) in enumerate(totals):
        merges += [
            getattr(pl.col(f"\t{at}"), total.replace("mean", "sum"))(),
            pl.col(f"\t{at}n").sum(),
        ]

    def merged(lines: pl.DataFrame) -> pl.DataFrame:
        return lines.group_by(*by, _KEY).agg(merges)

    def lines_of(block: pl.DataFrame) -> pl.DataFrame:
        parts = []
        for at, (name, _) in enumerate(totals):
            numbers = as_numbers(block[name], strict=strict)
            wide = numbers.cast(pl.Int64) if numbers.dtype.is_integer() else numbers
            parts += [wide.alias(f"\t{at}"), numbers.is_not_null().cast(pl.Int64).alias(f"\t{at}n")]
        ones = pl.lit(1, pl.Int64)
        return merged(block.with_columns(*parts, ones.alias("\tcount"), ones.alias(_KEY)))

    lines = gathered(_whole(data).map(lines_of).together([*by, _KEY]).map(merged), FEWER_VALUES)
    if lines.is_empty():
        return header
    results = [
        pl.col(f"\t{at}") / pl.col(f"\t{at}n").replace(0, None) if total == "mean" else f"\t{at}"
        for at, (_, total) in enumerate(totals)
    ]
    table = lines.sort(*by, _KEY).select(*by, "\tcount", *results)
    return table.rename(dict(zip(table.columns, header.columns, strict=True)))
