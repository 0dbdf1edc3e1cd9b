"""Printing a result with nothing cut short."""

import polars as pl

from reticent.core.result import Result


def print_whole(result: Result) -> None:
    print(result.summary())
    if result.table.is_empty():
        return
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=1000,
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        print(f"\n{result.table}")
