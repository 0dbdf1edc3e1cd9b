"""What each column holds, and which columns form hierarchies."""

from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.limits import MAX_DEPENDENCY_COLUMNS
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.text import as_text, folded
from reticent.explore.reading import Columns, chosen, coded, is_numbers, numbers_of
from reticent.hierarchies.dates import looks_like_dates
from reticent.hierarchies.sketch import commonest_spellings, distinct, rows_under
from reticent.io.cells import is_plain
from reticent.io.load import TableLike, load

_FIVE = {"min": 0.0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1.0}
_SCHEMA = pl.Schema(
    {"column": pl.String, "kind": pl.String}
    | dict.fromkeys(("filled", "missing", "distinct"), pl.Int64)
    | {"mode": pl.String, "mode_count": pl.Int64}
    | dict.fromkeys(("mean", "std", *_FIVE), pl.Float64)
    | {"outliers": pl.Int64}
)
_GLANCE = 2_000


def profile(data: TableLike, *, columns: Columns | None = None) -> pl.DataFrame:
    """One row for each column: its kind, gaps, mode, mean, spread, five numbers and outliers.

    Outliers lie over 1.5 interquartile ranges outside the quartiles, or are infinite. A column
    whose values all differ has no mode.
    """
    table = load(data, expect=names(columns))
    rows = [_profiled(table, name) for name in chosen(table, columns) or table.frame.columns]
    return pl.DataFrame(rows, _SCHEMA)


def _profiled(table: Table, name: str) -> dict[str, Any]:
    cells = table.frame[name]
    if not is_plain(cells):
        return {
            "column": name,
            "kind": "other",
            "filled": cells.count(),
            "missing": cells.null_count(),
        }
    if is_numbers(table, name):
        values = (
            cells.fill_nan(None) if cells.dtype.is_float() else numbers_of(table, name)
        ).drop_nulls()
        facts = {"kind": "number", **_spread(values.cast(pl.Float64))}
        values, counts = values.alias("value").value_counts().sort("value").get_columns()
    else:
        column = coded(table, name)
        leaves, _ = distinct(folded(column.values.drop_nulls()))
        values, counts = commonest_spellings(column, leaves), pl.Series(rows_under(column, leaves))
        facts = {"kind": "date" if len(values) and looks_like_dates(column) else "text"}
    filled = int(counts.sum())
    if not filled:
        facts["kind"] = "empty"
    elif counts[at := counts.arg_max() or 0] > 1 or filled == 1:
        facts |= {"mode": as_text(values[at : at + 1])[0], "mode_count": counts[at]}
    sizes = {"filled": filled, "missing": len(cells) - filled, "distinct": len(values)}
    return {"column": name, **facts, **sizes}


def _spread(numbers: pl.Series) -> dict[str, Any]:
    finite = numbers.filter(numbers.is_finite())
    if not len(finite):
        return {}
    five = dict(zip(_FIVE, np.quantile(finite.to_numpy(), list(_FIVE.values())), strict=True))
    reach = 1.5 * (five["q3"] - five["q1"])
    inside = finite.is_between(five["q1"] - reach, five["q3"] + reach).sum()
    return {"mean": finite.mean(), "std": finite.std(), **five, "outliers": len(numbers) - inside}


@dataclass(frozen=True, eq=False, repr=False)
class Dependencies(Result):
    """`table` has each step of each hierarchy, with the two columns' numbers of values."""

    table: pl.DataFrame
    chains: tuple[tuple[str, ...], ...]
    """Columns from the finest to the coarsest."""

    @property
    def hierarchies(self) -> dict[str, list[str]]:
        """The longest chain from each finest column, as `cube` and `summarize` take it."""
        return {chain[0]: list(chain[1:]) for chain in reversed(self.chains)}

    def summary(self) -> str:
        lines = (" < ".join(chain) for chain in self.chains)
        return "\n".join(lines) or "No column's values nest in another's."


def suggest_hierarchy(data: TableLike, *, columns: Columns | None = None) -> Dependencies:
    """Find chains of columns, such as city < state < country, in which each decides the next.

    Counting values alone would put years below months, so every step is checked on all rows.

    Args:
        data: A file or a frame.
        columns: The columns to consider. By default, those with at most half as many values as
            there are rows: a column whose values hardly repeat decides others by chance.
    """
    table = load(data, expect=names(columns))
    wanted = chosen(table, columns) or [cells.name for cells in table.frame if is_plain(cells)]
    if len(wanted) > MAX_DEPENDENCY_COLUMNS:
        raise InputError(f"At most {MAX_DEPENDENCY_COLUMNS} columns are compared. Name fewer.")
    known = {name: coded(table, name) for name in wanted}
    most = len(table) if columns else len(table) // 2
    sizes = {name: len(c.values) for name, c in known.items() if 1 < len(c.values) <= most}
    above: dict[str, list[str]] = {name: [] for name in sizes}
    for finer, coarser in permutations(sizes, 2):
        if sizes[finer] > sizes[coarser] and all(
            _decides(known[finer], known[coarser], rows) for rows in (_GLANCE, len(table))
        ):
            above[finer].append(coarser)
    longest: dict[str, tuple[str, ...]] = {}
    for name in sorted(sizes, key=sizes.__getitem__):
        longest[name] = (name, *max((longest[each] for each in above[name]), key=len, default=()))
    # One chain for each direct step that a longer chain does not already hold.
    direct = [
        (finer, *longest[coarser])
        for finer, every in above.items()
        for coarser in every
        if not any(coarser in above[between] for between in every)
    ]
    chains: list[tuple[str, ...]] = []
    for chain in sorted(direct, key=len, reverse=True):
        if not any(chain[:2] in list(pairwise(earlier)) for earlier in chains):
            chains.append(chain)
    steps = [
        (number, finer, coarser, sizes[finer], sizes[coarser])
        for number, chain in enumerate(chains, start=1)
        for finer, coarser in pairwise(chain)
    ]
    schema = {
        "chain": int,
        "finer": str,
        "coarser": str,
        "finer_values": int,
        "coarser_values": int,
    }
    return Dependencies(pl.DataFrame(steps, schema, orient="row"), tuple(chains))


def _decides(finer: Encoded, coarser: Encoded, rows: int) -> bool:
    parent = np.empty(len(finer.values), np.int32)
    parent[finer.codes[:rows]] = coarser.codes[:rows]
    return bool((parent[finer.codes[:rows]] == coarser.codes[:rows]).all())
