"""The two pages of a shared plan: the recipient's, and the holder's."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from reticent.algebra.explaining import as_text
from reticent.algebra.steps import Step
from reticent.core.errors import listed
from reticent.core.guarantee import Guarantee
from reticent.report.blocks import Block, Code, Facts, Notice, Section, guarantee_blocks
from reticent.report.page import render_page


def readme(file: str, table: pl.DataFrame, guarantee: Guarantee, meta: dict[str, str]) -> str:
    facts = [("Rows", table.height), ("Columns", listed(table.columns, 40))] if table.width else []
    sections = [
        Section("What is here", [Facts([("File", file), *facts])]),  # type: ignore[list-item]
        Section("Protection", guarantee_blocks(guarantee)),
    ]
    return render_page(
        "About this result", "For its recipient", sections, confidential=False, meta=meta
    )


def report(
    step: Step,
    guarantee: Guarantee,
    protected: Sequence[Any],
    accept: str | None,
    policy: Mapping[str, Any] | None,
) -> str:
    decisions: list[Block] = [Notice(f"Accepted by the holder: {accept}")] if accept else []
    if policy:
        decisions.append(Facts([("The policy allows that", policy["allowed"])]))
    sections = [
        Section("Protection", [*decisions, *guarantee_blocks(guarantee)]),
        Section("What the protecting steps found", [Code(each.summary()) for each in protected]),
        Section("The plan, as it ran", [Code(as_text(step))]),
    ]
    return render_page("A shared result", "For the privacy officer", sections, confidential=True)
