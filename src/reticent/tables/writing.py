"""Writing a protected table aside, reading it back, auditing it, and only then handing it over."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl

from reticent.check.table_audit import public_intervals
from reticent.core.errors import PrivacyError
from reticent.handover.manifest import write_manifest
from reticent.handover.public_claim import README, job_claim
from reticent.handover.shared import REPORT
from reticent.handover.staging import staged
from reticent.io.write import write_table
from reticent.tables.claim import HIDDEN, Claim
from reticent.tables.pages import legend, readme, report
from reticent.tables.protected import ProtectedTable
from reticent.tables.records import TABLE, WORKBOOK, read_back, write_records
from reticent.tables.source import VALUE
from reticent.tables.workbook import cross_tables, reads_the_same, write_workbook

# The most hidden cells, of sums and of counts, for which the report works out whole intervals.
_EXACT_SUMS, _EXACT_COUNTS = 400, 150


def write_folder(result: ProtectedTable, folder: Path, force: bool) -> None:
    claim, source = result.claim, result.claim.source
    with staged(folder, force) as stage:
        write_table(result.table, stage.share / TABLE)
        table = read_back(stage.share / TABLE, result.table[:, :-1])
        cells = claim.check(table)
        sheets, book = cross_tables(source, table), stage.share / WORKBOOK
        write_workbook(book, sheets, legend(claim), 0 if claim.base else source.amounts.decimals)
        if not reads_the_same(book, sheets):
            raise PrivacyError("The workbook differs from the audited table. Nothing was written.")
        page = readme(claim, result.guarantee, sheets, job_claim(stage.share, "tabulate"))
        (stage.share / README).write_text(page, "utf-8")
        exact = _exact_intervals(claim, table)
        cells = cells.with_columns(exact)
        write_table(cells, stage.internal / "cells.csv")
        (stage.internal / REPORT).write_text(report(result, cells, bool(exact)), "utf-8")
        facts = {
            **write_records(claim, stage.internal),
            "cells": len(cells),
            "hidden": int((table[VALUE] == HIDDEN).sum()),
            "guarantee": asdict(result.guarantee),
        }
        write_manifest(stage, "tabulate", facts)


def _exact_intervals(claim: Claim, table: pl.DataFrame) -> list[pl.Series]:
    cells, counts = claim.read(table), claim.rules.counts
    if not claim.base and np.isnan(cells.shown).sum() <= (_EXACT_COUNTS if counts else _EXACT_SUMS):
        with suppress(PrivacyError):  # The audit's own, narrower intervals still stand.
            ends = public_intervals(cells, counts) or ()
            unit = 10**claim.source.amounts.decimals
            return [
                pl.Series(name, (end[: cells.printed] / unit).round(9))
                for name, end in zip(("low", "high"), ends, strict=False)
            ]
    return []
