"""A mark on rows that are not each person's own."""

import polars as pl


class FittedRows(pl.DataFrame):
    """Rows that were labelled or chosen by a rule learnt from all rows. `rt.dp` refuses them."""
