"""Recounting a release's guarantee from its rows as written."""

from collections.abc import Sequence

import polars as pl

from reticent.check.claim import Sheet
from reticent.check.sensitive import failing_groups


def number_rows(columns: Sequence[pl.Series], rows: int) -> pl.Series:
    """One number for each distinct combination of cells."""
    if not columns:
        return pl.zeros(rows, pl.UInt32, eager=True)
    frame = pl.DataFrame({f"c{at}": column for at, column in enumerate(columns)})
    return frame.with_row_index().select(pl.col("index").first().over(frame.columns)).to_series()


def classes_in(sheet: Sheet) -> pl.Series:
    return number_rows([sheet.frame[name] for name in sheet.claim.quasi], sheet.frame.height)


def k_failures(sheet: Sheet, groups: pl.Series, what: str) -> list[str]:
    rows = pl.DataFrame({"group": groups})
    if sheet.people is None:
        sizes = rows.group_by("group").agg(rows=pl.len(), most=1)
    else:
        held = rows.with_columns(sheet.people["person"]).group_by("group", "person").len()
        sizes = held.group_by("group").agg(rows=pl.col("len").sum(), most=pl.col("len").max())
    k = sheet.claim.k
    failing = sizes.filter(pl.col("most").cast(pl.Int64) * k > pl.col("rows")).height
    return [f"{sheet.name}: k = {k} fails in {failing:,} of the {what}."] if failing else []


def rule_failures(sheet: Sheet, groups: pl.Series, what: str) -> list[str]:
    failures = []
    for rule in sheet.claim.rules:
        rows = pl.DataFrame({"group": groups, "value": sheet.frame[rule.column]})
        if sheet.people is None:
            rows = rows.with_columns(weight=1.0)
        else:
            rows = rows.hstack(sheet.people.select("person", "weight"))
        if failing := failing_groups(rows, rule):
            failures.append(
                f"{sheet.name}: {rule.setting} on {rule.column!r} fails in "
                f"{failing:,} of the {what}."
            )
    return failures


def shape_failures(sheet: Sheet) -> list[str]:
    """What makes a table other than the one that its claim is about."""
    if tuple(sheet.frame.columns) != sheet.claim.columns:
        return [f"{sheet.name}: its columns are not those that were released."]
    if sheet.people is not None and sheet.people.height != sheet.frame.height:
        return [
            f"{sheet.name}: it has {sheet.frame.height:,} rows, and {sheet.people.height:,} were "
            "released."
        ]
    return []


def class_failures(sheet: Sheet) -> list[str]:
    classes = classes_in(sheet)
    failures = rule_failures(sheet, classes, "classes")
    # With pseudonyms and long histories, k counts people and not their rows.
    if sheet.claim.history != "person-columns":
        failures += k_failures(sheet, classes, "classes")
    return failures
