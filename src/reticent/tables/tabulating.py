"""`rt.tables.tabulate`: tables whose sensitive cells are hidden for good."""

from collections.abc import Mapping, Sequence

import polars as pl

from reticent.engine.choosing import is_large
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.io.load import TableLike
from reticent.report.words import count, number
from reticent.tables.claim import HIDDEN, Claim
from reticent.tables.layout import lay_out
from reticent.tables.problem import pose
from reticent.tables.protected import ProtectedTable
from reticent.tables.rules import Rules
from reticent.tables.source import VALUE, Spans, read_source
from reticent.tables.suppression import suppress
from reticent.tables.wording import holder_notes, suppression_guarantee


def tabulate(
    data: TableLike,
    *,
    by: Spans,
    sum: str | None = None,
    min_count: int = 3,
    p_percent: float | None = None,
    dominance: tuple[int, float] | None = None,
    hierarchies: Mapping[str, HierarchyLike] | None = None,
    public_labels: Sequence[str] = (),
    person: str | None = None,
    one_row_per_person: bool = False,
) -> ProtectedTable:
    """Count rows or sum a column, with every margin, and hide what would expose anyone.

    Args:
        data: A path or a frame, with one row for each contribution.
        by: The columns of the table, or a list of such lists for tables to protect together.
        sum: The column to add up. Without it, rows are counted.
        min_count: A cell with fewer people is sensitive, unless it is empty.
        p_percent: A sum is sensitive if its second contributor could estimate the first this well.
            It is 10 unless given; 0 turns the rule off.
        dominance: (n, k): a sum is sensitive if n people hold over k percent of it.
        hierarchies: By column, a hierarchy whose levels become subtotals.
        public_labels: Columns whose categories anyone may know. In any other, unless a hierarchy
            lists them, those of fewer than `min_count` people are merged into `(rare)`.
        person: The column that says which person a row is about.
        one_row_per_person: State that nobody has more than one row.

    Raises:
        InputError: An amount is negative, a category is named Total, or the table is too large.
        PrivacyError: The result did not pass the independent audit.
    """
    rules = Rules(sum is None, min_count, p_percent, dominance)
    asked = data, by, sum, hierarchies, person, one_row_per_person
    if is_large(data):
        from reticent.tables.large_source import read_large_source

        source = read_large_source(*asked, rules, public_labels)
    else:
        source = read_source(*asked, min_count, public_labels)
    layout = lay_out(source)
    hidden, witnesses = suppress(pose(layout, rules, source.attested(layout.labels)))
    printed = len(layout.labels)
    texts = [
        HIDDEN if hide else source.amounts.spell(value)
        for value, hide in zip(layout.values[:printed], hidden[:printed], strict=True)
    ]
    table = layout.labels.with_columns(pl.Series(VALUE, texts))
    claim = Claim(source, rules, witnesses[:, :printed])
    cells = claim.check(table)
    secondary = cells[VALUE].filter(cells["status"] == "secondary")
    headline = (
        f"Of {count(printed, 'cell')}, hid {(cells['status'] == 'sensitive').sum():,} sensitive "
        f"and {len(secondary):,} more, worth {number(float(secondary.sum()))}, to protect them. "
        "The audit passed."
    )
    guarantee = suppression_guarantee(claim)
    return ProtectedTable(table, guarantee, cells, headline, holder_notes(claim), claim)
