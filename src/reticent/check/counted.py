"""Recounting a release that is too large to load, from the totals of its files."""

from dataclasses import replace

import polars as pl

from reticent.check.claim import Claim, Rule, Sheet
from reticent.check.classes import classes_in, rule_failures
from reticent.core.text import as_text


def with_weighed_shares(rule: Rule, cells: pl.Series, weights: pl.Series) -> Rule:
    """A t rule with the distribution of an input that is given as cells with their weights."""
    if rule.name != "t" or rule.shares:
        return rule
    lines = pl.DataFrame({"value": as_text(cells), "weight": weights}).drop_nulls()
    shares = lines.group_by("value").sum().sort("value")
    weight = pl.col("weight")
    return replace(rule, shares=dict(shares.with_columns(weight / weight.sum()).iter_rows()))


def counted_failures(name: str, claim: Claim, cells: pl.DataFrame, who: pl.DataFrame) -> list[str]:
    """Every way in which a table falls short of its claim.

    Args:
        cells: Combinations of its quasi and sensitive cells.
        who: For each, its `rows`, their `weight`, and their `person`: null where every row is
            another person's only one.
    """
    if cells.is_empty():
        return ["The release has no rows."]
    person = pl.col("person")
    named = person.rank("dense").cast(pl.Int64).fill_null(-1 - pl.int_range(pl.len()))
    sheet = Sheet(name, claim, cells, who.select(named, "weight"))
    classes = classes_in(sheet)
    held = who.with_columns(group=classes).group_by("group", "person").agg(pl.col("rows").sum())
    most = pl.when(person.is_null()).then(1).otherwise("rows").max()
    sizes = held.group_by("group").agg(pl.col("rows").sum(), most=most)
    failures = rule_failures(sheet, classes, "classes")
    if failing := sizes.filter(pl.col("most") * claim.k > pl.col("rows")).height:
        failures.append(f"{name}: k = {claim.k} fails in {failing:,} of the classes.")
    return failures


def mark_failures(name: str, source: pl.DataFrame, written: pl.DataFrame, least: int) -> list[str]:
    """Compare a table with its relabelled source. Both end in their rows and a sum of hashes.

    Classes are released whole, so each combination that was written has its source's totals.
    """
    keys, rows = source.columns[:-2], source.columns[-2]
    before, after = (lines.group_by(keys).sum() for lines in (source, written))
    if after.join(before, on=after.columns, how="anti", nulls_equal=True).height:
        return [f"{name}: rows were changed, lost or released twice."]
    return [f"{name}: more rows were dropped than allowed."] if after[rows].sum() < least else []
