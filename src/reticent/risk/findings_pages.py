"""Findings and weighted totals, as blocks of a report."""

from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Mask
from reticent.core.columns import Encoded
from reticent.io.numbers import parse_numbers
from reticent.report.blocks import Block, Bullets, Cell, Grid, Intervals, Paragraph, Section
from reticent.report.words import count, percent
from reticent.risk.findings_result import FindingResult

_MOST_SHOWN = 12
_MOST_TOTALS = 30
_MEANING = (
    "A finding held if every effect kept its significance at 5% and, where significant, its sign, "
    "and every estimate stayed close: its 95% intervals before and after overlap by at least half, "
    "or it moved by no more than the finding's tolerance (a tenth, unless the recipe says "
    "otherwise). A cross-tabulation must keep both its association and its shares."
)


def finding_blocks(results: Sequence[FindingResult]) -> list[Block]:
    """Each finding before and after. These show exact figures of the source: keep them internal."""
    if not results:
        return []
    held = sum(result.held for result in results)
    return [
        Paragraph(f"{held} of {count(len(results), 'finding')} held. {_MEANING}"),
        *(Section(result.title, _details(result)) for result in results),
    ]


def _details(result: FindingResult) -> list[Block]:
    terms, notes = list(result.terms), list(result.notes)
    if len(terms) > _MOST_SHOWN:
        notes.append(f"Shown are the {_MOST_SHOWN} of {len(terms):,} estimates that agree least.")
        terms = sorted(terms, key=lambda term: (not term.change, term.overlap))[:_MOST_SHOWN]
    blocks: list[Block] = [Paragraph(result.summary)]
    if terms:
        blocks.append(
            Intervals(
                f"{result.measure}, with 95% intervals",
                [
                    term.label.removeprefix("the ") + " (changed)" * bool(term.change)
                    for term in terms
                ],
                {"before": [t.before for t in terms], "after": [t.after for t in terms]},
                0 if all(term.is_effect for term in terms) else None,
            )
        )
    return [*blocks, Bullets(notes)] if notes else blocks


def weighted_blocks(weight: Encoded, kept: Mask, groups: Sequence[Encoded]) -> list[Block]:
    """The population that the rows stand for before and after dropping, overall and by group."""
    weights = parse_numbers(weight.values).fill_nan(None).fill_null(0).to_numpy()[weight.codes]
    weights = np.where(np.isfinite(weights) & (weights > 0), weights, 0)
    rows = [_totals("All rows", "", weights.sum(), weights[kept].sum())]
    for column in groups:
        size = len(column.values)
        before, after = (np.bincount(column.codes, w, size) for w in (weights, weights * kept))
        names = column.values.fill_null("(blank)").to_list()
        losing_most = np.argsort(after - before, kind="stable")[:_MOST_TOTALS]
        rows += [
            _totals(column.name, names[at], before[at], after[at]) for at in sorted(losing_most)
        ]
    text = f"Totals of {weight.name}. Weights are not adjusted for the rows that were dropped."
    if any(len(column.values) > _MOST_TOTALS for column in groups):
        text += f" Of a column's groups, the {_MOST_TOTALS} that lost most are shown."
    return [Paragraph(text), Grid(["Column", "Group", "Before", "After", "Lost"], rows)]


def _totals(column: str, group: str, before: float, after: float) -> list[Cell]:
    lost = percent(max(1 - after / before, 0)) if before else None
    return [column, group, float(before), float(after), lost]
