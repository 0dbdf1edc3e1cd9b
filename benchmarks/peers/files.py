"""What a user would call in place of the functions that read and describe a table."""

from functools import partial

import pandas as pd
import polars as pl

from benchmarks.peers.peer import Peer

# By default pandas may miss the last digit of a decimal.
_SHORT = {pl.Float64: pl.Float32}
_GUARDS = (
    "though plain Polars, which we build on, is quicker than we are; we also look for short rows, "
    "stray quotes, titles, totals and leading zeros"
)

PEERS: dict[str, Peer | str] = {
    "rt.load": Peer(
        "pandas",
        lambda d: partial(pd.read_csv, d.csv, dtype=str, keep_default_na=False),
        agree=lambda ours, theirs: ours.frame.cast(pl.String).equals(pl.from_pandas(theirs)),
        note=f"as text, {_GUARDS}",
    ),
    "rt.read_frame": Peer(
        "pandas",
        lambda d: partial(pd.read_csv, d.csv),
        agree=lambda ours, theirs: ours.cast(_SHORT).equals(pl.from_pandas(theirs).cast(_SHORT)),
        note=_GUARDS,
    ),
    "rt.scan": "No library proposes a recipe; the suite `steward` sets it beside reading the file",
    "rt.engine.streamed": Peer(
        "polars",
        lambda d: pl.scan_csv(d.csv).select(pl.len()).collect,
        note="counting the rows; we also check the encoding",
    ),
    "rt.engine.spark_session": "It starts PySpark's own session",
}
