"""Recounting k and the sensitive models where a reader can join rows or follow releases."""

from collections.abc import Sequence

import polars as pl

from reticent.check.claim import Sheet
from reticent.check.classes import classes_in, k_failures, number_rows, rule_failures


def history_failures(sheets: Sequence[Sheet]) -> list[str]:
    """Check all tables, of this release and of earlier ones, as one."""
    claim = sheets[0].claim
    classes = [classes_in(sheet) for sheet in sheets]
    rows = pl.concat(
        _rows(at, sheet, own) for at, (sheet, own) in enumerate(zip(sheets, classes, strict=True))
    ).with_row_index("row")
    links = _links(sheets, rows)
    rows = rows.with_columns(unit=_units(rows, links))
    telling = rows
    if claim.history == "person-columns":
        with_quasi = [at for at, sheet in enumerate(sheets) if sheet.claim.quasi]
        telling = rows.filter(pl.col("sheet").is_in(with_quasi))
    if claim.history != "multiset":
        telling = telling.unique(["person", "label"])
    histories = telling.group_by("unit").agg(history=pl.col("label").sort())
    rows = rows.join(histories, on="unit", how="left", maintain_order="left")
    groups = number_rows([rows["history"]], rows.height)
    rare = _rare(rows.select("unit", history=groups), claim.k)
    if claim.history == "multiset":
        # Rows joined by a finer key, such as one visit's, must not stand out either.
        for _, joined in links.join(rows, on="row").group_by("key"):
            by_value = joined.group_by("value").agg(pl.col("unit").first(), pl.col("label").sort())
            rare += _rare(by_value.select("unit", history="label"), claim.k)
    failures = [f"Fewer than k = {claim.k} share {rare:,} of the histories."] if rare else []
    for at, (sheet, own) in enumerate(zip(sheets, classes, strict=True)):
        sharing = groups.filter(rows["sheet"] == at)
        cells = number_rows([sharing, own], len(own))
        failures += rule_failures(sheet, sharing, "groups that share a history")
        failures += rule_failures(sheet, cells, "classes within a history")
        if claim.history == "set":
            failures += k_failures(sheet, cells, "classes within a history")
    return failures


def _rows(at: int, sheet: Sheet, classes: pl.Series) -> pl.DataFrame:
    own_row = pl.format("{}:{}", pl.lit(at), pl.int_range(pl.len()))
    return pl.DataFrame({"label": classes.cast(pl.Int64) + (at << 32)}).with_columns(
        sheet=pl.lit(at),
        person=own_row if sheet.people is None else sheet.people["person"].cast(pl.String),
    )


def _links(sheets: Sequence[Sheet], rows: pl.DataFrame) -> pl.DataFrame:
    """Every filled pseudonym cell, as its row, key and value."""
    links = [pl.DataFrame(schema={"row": pl.UInt32, "value": pl.String, "key": pl.String})]
    for at, sheet in enumerate(sheets):
        own = rows.filter(pl.col("sheet") == at)
        for column, key in sheet.claim.keys.items():
            value = sheet.frame[column].cast(pl.String)
            links.append(own.select("row", value=value, key=pl.lit(key)))
    return pl.concat(links).drop_nulls()


def _units(rows: pl.DataFrame, links: pl.DataFrame) -> pl.Series:
    """Each row's unit: the lowest row that it can be joined to, in any number of steps."""
    ties = pl.concat(
        [
            rows.select("row", tie=pl.lit("person:") + pl.col("person")),
            links.select("row", tie=pl.format("key:{}:{}", "key", "value")),
        ]
    )
    unit = rows["row"]
    while True:
        lowest = ties.select("row", unit=pl.lit(unit).gather(pl.col("row")).min().over("tie"))
        reached = lowest.group_by("row").agg(pl.col("unit").min()).sort("row")["unit"]
        if reached.equals(unit):
            return unit
        unit = reached.gather(reached)


def _rare(holders: pl.DataFrame, k: int) -> int:
    sharing = holders.group_by("history").agg(pl.col("unit").n_unique())
    return sharing.filter(pl.col("unit") < k).height
