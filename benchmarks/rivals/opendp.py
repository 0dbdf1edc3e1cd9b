"""OpenDP's own path for Polars: one query with a count, a sum and a mean by public groups."""

from typing import Any

import opendp.prelude as dp
import polars as pl

from benchmarks.harness.timing import once


def grouped(data: str, groups: int, most_rows: int, bounds: list[float]) -> dict[str, Any]:
    """The time of one query on a frame in memory. With `most_rows` above 1, people are capped."""
    dp.enable_features("contrib")
    frame = pl.read_parquet(data)
    keys = pl.LazyFrame({"region": pl.int_range(groups, eager=True)})
    capped = most_rows > 1

    def answer() -> pl.DataFrame:
        context = dp.Context.compositor(
            data=frame.lazy(),
            privacy_unit=dp.unit_of(contributions=1, identifier="pid" if capped else None),
            privacy_loss=dp.loss_of(epsilon=1.0),
            split_evenly_over=1,
            margins=[dp.polars.Margin(max_length=frame.height)],
        )
        query = context.query()
        if capped:
            query = query.truncate_per_group(most_rows)
        cost = pl.col("cost")
        statistics = (
            dp.len(),
            cost.dp.sum(tuple(bounds)).alias("sum"),
            cost.dp.mean(tuple(bounds)).alias("mean"),
        )
        return query.group_by("region").agg(*statistics).with_keys(keys).release().collect()

    seconds, table = once(answer)
    return {"seconds": seconds, "groups": table.height, "rows": table["len"].sum()}
