"""`rt.tables.audit`: what a reader can derive from tables, wherever they were protected."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.check.table_audit import audit_cells, public_intervals
from reticent.check.table_cells import read_cells
from reticent.core.columns import encode
from reticent.core.errors import InputError, listed
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.hierarchies.hierarchy import Hierarchy, HierarchyLike
from reticent.io.load import TableLike
from reticent.report.words import count
from reticent.tables.claim import beside, evidence, secrets_of, untrue
from reticent.tables.dimensions import RARE, TOTAL, dimension
from reticent.tables.published import Published, Tables, read_published
from reticent.tables.rules import Rules
from reticent.tables.source import VALUE, read_source

_SMALL = "A reader can tell that it is small."
_EXACT = "It follows exactly."


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """`table` has a row for each hidden or faulty cell: its labels, the `low` and `high` end of
    what a reader can derive, and its `fault`, if any. With the source, it is as private as that.
    """

    table: pl.DataFrame
    with_source: bool

    @property
    def safe(self) -> bool:
        return not self.table["fault"].count()

    def summary(self) -> str:
        faults = self.table["fault"].drop_nulls().value_counts(sort=True)
        lines = [
            f"No fault in {count(len(self.table), 'hidden cell')}." if self.safe else "Unsafe:"
        ]
        lines += [f"  - {count(n, 'cell')}: {fault}" for fault, n in faults.rows()]
        if not self.with_source:
            lines.append("Without the source, margins and lone contributors were not checked.")
        return "\n".join(lines)


def audit(
    tables: Tables,
    *,
    data: TableLike | None = None,
    sum: str | None = None,
    amounts: bool = False,
    min_count: int = 3,
    p_percent: float | None = None,
    dominance: tuple[int, float] | None = None,
    hierarchies: Mapping[str, HierarchyLike] | None = None,
    zeros_published: bool = True,
    value: str = VALUE,
    total: str = TOTAL,
    person: str | None = None,
    one_row_per_person: bool = False,
) -> Audit:
    """Work out the interval that a reader can derive for each hidden cell.

    Without `data`, a fault is a cell that follows exactly, or a count that is or must be below
    `min_count`. With it, every rule of `tabulate`, whose arguments these are, is checked.

    Args:
        tables: A table with one row for each cell, or a list of tables of the same rows.
        data: The rows behind the tables.
        amounts: The cells are sums, not counts. Naming `sum` says so too.
        zeros_published: No empty cell is hidden, so a hidden count is at least 1.
        value: The column that holds the numbers.
        total: The label of margins.
    """
    published = read_published(tables, value, total)
    labels, decimals = published.labels, published.amounts.decimals
    rules = Rules(not (amounts or sum or decimals), min_count, p_percent, dominance)
    named = {Table(labels).resolve(name): tree for name, tree in (hierarchies or {}).items()}
    source = None
    if data is None:
        if p_percent or dominance:
            raise InputError("The p% and dominance rules can be checked only with the data.")
        trees = [_tree(column, named.get(column.name)) for column in labels]
    else:
        if sum is None and not rules.counts:
            raise InputError("Name the column of the data that the cells sum.")
        unmerged = [column.name for column in labels if not column.str.starts_with(RARE).any()]
        source = read_source(
            data, labels.columns, sum, named, person, one_row_per_person, min_count, unmerged
        )
        decimals = source.amounts.decimals
        trees = [side.tree for side in source.dimensions]
        published = _without_unused(published, trees)
    cells = read_cells(
        published.labels.rows(),
        published.in_units(decimals),
        trees,
        rules.counts and zeros_published,
    )
    with progress("Deriving intervals"):
        if (ends := public_intervals(cells, rules.counts)) is None:
            raise InputError(
                "No table fits these figures. Check that each label is spelled one way, that "
                "nothing is rounded, that subtotals have their hierarchy, and that empty cells are "
                "published (zeros_published)."
            )
        low, high = (end[: cells.printed] for end in ends)
        hidden, unit = np.isnan(cells.shown[: cells.printed]), 10**decimals
        if source is None:
            small = np.flatnonzero(rules.counts & (high > 0) & (high < min_count)).tolist()
            exact = np.flatnonzero(hidden & (high - low < 1e-6)).tolist()
            faults = dict.fromkeys(small, _SMALL) | dict.fromkeys(exact, _EXACT)
            columns = {"low": (low / unit).round(9), "high": (high / unit).round(9)}
        else:
            secrets = secrets_of(cells, source, rules)
            if (
                untrue(cells, secrets).any()
                or (secrets.values[: len(cells.keys)] < cells.floors)[np.isnan(cells.shown)].any()
            ):
                raise InputError(
                    "The tables do not say what the data say, or hide an empty cell. Check the "
                    "data, the summed column and zeros_published."
                )
            faults = audit_cells(cells, secrets, rules.counts).faults
            columns = evidence(cells, secrets, low, high, unit)
    fault = pl.Series([faults.get(row) for row in range(cells.printed)], dtype=pl.String)
    table = beside(published.labels, {**columns, "fault": fault})
    return Audit(table.filter(pl.Series(hidden) | fault.is_not_null()), source is not None)


def _tree(labels: pl.Series, hierarchy: HierarchyLike) -> dict[str, str]:
    """How a column's labels add up, where no source tells categories from subtotals."""
    found = labels.filter(labels != TOTAL).unique(maintain_order=True)
    if hierarchy is None:
        return dict.fromkeys(found, TOTAL)
    chosen = hierarchy if isinstance(hierarchy, Hierarchy) else Hierarchy.read(hierarchy)
    if chosen.tree is None:
        raise InputError("Without the data, a hierarchy must be a file or a list of rows.")
    leaves = chosen.tree.labels[0].drop_nulls().alias(labels.name)
    tree = dimension(encode(leaves), chosen).tree
    _require_known(found, tree, "its hierarchy")
    return tree


def _without_unused(published: Published, trees: list[dict[str, str]]) -> Published:
    """Leave out the zeros of categories that nobody has."""
    known = np.ones(len(published.labels), np.bool_)
    for column, tree in zip(published.labels, trees, strict=True):
        _require_known(column.filter(published.amounts.units != 0), tree, "the data")
        known &= column.is_in([*tree, TOTAL]).to_numpy()
    amounts = replace(published.amounts, units=published.amounts.units[known])
    return Published(published.labels.filter(known), amounts)


def _require_known(labels: pl.Series, tree: dict[str, str], where: str) -> None:
    if strange := sorted(set(labels) - {*tree, TOTAL}):
        raise InputError(
            f"Column {labels.name!r} has labels that are not in {where}: {listed(strange)}. "
            "Check their spelling, the label of margins (total), and the hierarchy."
        )
