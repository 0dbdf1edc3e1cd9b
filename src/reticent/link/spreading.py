"""The search for candidates, spread over Spark's executors."""

from typing import Any

import polars as pl

from reticent.core.bits import Words
from reticent.engine.large import from_pieces
from reticent.link.neighbours import Nearest, from_blocks


def from_blocks_on(spark: Any, queries: Words, references: Words, most: int) -> Nearest:
    """As `from_blocks`. Each task takes some queries, whose neighbours depend on no others."""
    # Every task sorts the references, so there is one for each core and no more.
    step = -(-len(queries) // max(spark.sparkContext.defaultParallelism, 2))
    tasks = -(-len(queries) // step)

    def searched(at: int) -> pl.DataFrame:
        own = queries[at * step : (at + 1) * step]
        return pl.DataFrame({"entries": from_blocks(own, references, most).entries.ravel()})

    found = pl.concat(from_pieces(spark, tasks, searched, tasks).results())
    nearest = Nearest(len(queries), most)
    nearest.entries[:] = found["entries"].to_numpy().reshape(-1, most)
    return nearest
