"""The recipient's README and the holder's report."""

import polars as pl

from reticent.core.guarantee import Guarantee
from reticent.report.blocks import (
    Block,
    Bullets,
    Facts,
    Grid,
    Notice,
    Paragraph,
    Section,
    SignOff,
    Tiles,
    Verdict,
    guarantee_blocks,
)
from reticent.report.page import render_page
from reticent.report.words import count, number
from reticent.tables.claim import HIDDEN, Claim
from reticent.tables.dimensions import TOTAL
from reticent.tables.protected import ProtectedTable
from reticent.tables.source import VALUE
from reticent.tables.workbook import Sheet

_MOST_LISTED = 200


def legend(claim: Claim) -> str:
    if claim.base:
        return f"Rounded to multiples of {claim.source.amounts.spell(claim.base)}."
    return f"{HIDDEN}: hidden for confidentiality."


def readme(claim: Claim, guarantee: Guarantee, sheets: list[Sheet], meta: dict[str, str]) -> str:
    """Made from labels and settings alone."""
    files = [
        ("table.csv", f"One row for each cell. {TOTAL} stands for all categories of a column."),
        ("table.xlsx", [f"Table {n}: {sheet.title}" for n, sheet in enumerate(sheets, 1)]),
        ("Values", legend(claim)),
    ]
    blocks: list[Block] = [Section("The files", [Facts(files)])]  # type: ignore[arg-type]
    for side in claim.source.dimensions:
        parts: dict[str, list[str]] = {}
        for label, total in side.tree.items():
            parts.setdefault(total, []).append(label)
        if len(parts) > 1:
            sums = [f"{total} = {' + '.join(labels)}" for total, labels in parts.items()]
            blocks.append(Section(f"Subtotals of {side.name}", [Bullets(sums)]))
    blocks.append(Section("The protection", guarantee_blocks(guarantee)))
    return render_page("About these tables", sheets[0].title, blocks, confidential=False, meta=meta)


def report(result: ProtectedTable, cells: pl.DataFrame, exact: bool) -> str:
    claim, status = result.claim, cells["status"]
    secondary = cells[VALUE].filter(status == "secondary")
    tiles = [
        (claim.source.heads, "people"),
        (len(cells), "cells, with margins"),
        (int((status == "sensitive").sum()), "sensitive cells"),
    ]
    if not claim.base:
        tiles.append((len(secondary), "hidden to protect them"))
    listed = cells.filter(status != "safe").sort("status", descending=True, maintain_order=True)
    width = len(claim.source.dimensions)
    rows = [
        [
            *row[: width + 3],
            _span(*row[-4:-2]) if row[-5] == "sensitive" else None,
            _span(*row[-2:]),
        ]
        for row in listed.head(_MOST_LISTED).rows()
    ]
    derived = "reader's interval" if exact or claim.base else "reader's interval, at least"
    detail: list[Block] = [
        Paragraph(
            f"{count(len(rows), 'cell')} of {len(listed):,} that are sensitive or hidden; "
            "cells.csv has every cell. A reader cannot rule out any value in the last column."
        ),
        Grid([*cells.columns[: width + 3], "needs", derived], rows),
    ]
    blocks: list[Block] = [
        Verdict(True, "The written table passed the independent audit", result.headline),
        Tiles(tiles),
        *map(Notice, result.notes),
        Section("The protection", guarantee_blocks(result.guarantee)),
        Section("Sign-off", [SignOff(["Checked by", "Date"])]),
        *([Section("Cell by cell", detail, new_page=True)] if rows else []),
    ]
    return render_page("Table audit", ", ".join(claim.source.columns), blocks, confidential=True)


def _span(low: float, high: float) -> str:
    return f"{number(low)} to {number(high)}"
