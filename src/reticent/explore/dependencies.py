"""Which columns form hierarchies."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise, permutations

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Codes
from reticent.core.errors import InputError
from reticent.core.limits import MAX_DEPENDENCY_COLUMNS
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.explore.codes import value_codes
from reticent.explore.reading import Columns, chosen
from reticent.io.cells import is_plain
from reticent.io.load import TableLike, load

_GLANCE = 5_000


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
    # The first rows refute nearly every pair, so few columns are read to the end.
    head = Table(table.frame.head(_GLANCE)) if len(table) > _GLANCE else table
    glanced = {name: _counted(head, name) for name in wanted}
    known = glanced.__getitem__ if head is table else cache(partial(_counted, table))
    most = len(table) if columns else len(table) // 2
    sizes: dict[str, int] = {}
    above: dict[str, list[str]] = {name: [] for name in wanted}
    for finer, coarser in permutations(wanted, 2):
        if _decides(glanced[finer], glanced[coarser]) and known(finer)[1] <= most:
            sizes |= {name: known(name)[1] for name in (finer, coarser)}
            if sizes[finer] > sizes[coarser] > 1 and _decides(known(finer), known(coarser)):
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


def _counted(table: Table, name: str) -> tuple[Codes, int]:
    codes, values = value_codes(table, name)
    return codes, len(values)


def _decides(finer: tuple[Codes, int], coarser: tuple[Codes, int]) -> bool:
    if finer[1] < coarser[1]:
        return False
    parent = np.empty(finer[1], np.int32)
    parent[finer[0]] = coarser[0]
    return bool((parent.take(finer[0]) == coarser[0]).all())
