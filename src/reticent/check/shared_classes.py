"""k in rows, for a table that left without the people behind it."""

from collections.abc import Sequence

import polars as pl


def small_classes(table: pl.DataFrame, quasi: Sequence[int], k: int) -> list[str]:
    """`quasi` holds the places of the quasi columns."""
    if not quasi or not all(place in range(table.width) for place in quasi):
        return ["A quasi column is missing."]
    keys = pl.DataFrame({str(place): table.to_series(place) for place in quasi})
    sizes = keys.group_by(keys.columns).len()["len"]
    return [f"A class has fewer than {k} rows."] if (sizes < k).any() else []
