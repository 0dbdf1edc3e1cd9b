from collections.abc import Collection
from pathlib import Path

import polars as pl

FORMATS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx", ".json")


def as_written(text: pl.Series, suffix: str) -> pl.Series:
    return text


def write_table(
    frame: pl.DataFrame, path: str | Path, *, text_columns: Collection[str] = ()
) -> None:
    path = Path(path)
    if path.suffix == ".parquet":
        frame.write_parquet(path)
    elif path.suffix == ".xlsx":
        frame.write_excel(path)
    elif path.suffix == ".json":
        frame.write_json(path)
    else:
        frame.write_csv(path, separator="\t" if ".tsv" in path.suffixes else ",")


def read_written(path: str | Path) -> pl.DataFrame:
    path = Path(path)
    if path.suffix == ".parquet":
        frame = pl.read_parquet(path)
    elif path.suffix == ".xlsx":
        frame = pl.read_excel(path)
    elif path.suffix == ".json":
        frame = pl.read_json(path)
    else:
        frame = pl.read_csv(
            path, infer_schema=False, separator="\t" if ".tsv" in path.suffixes else ","
        )
    return pl.DataFrame(
        [c.cast(pl.String).cast(pl.Categorical(pl.Categories.random())) for c in frame]
    )
