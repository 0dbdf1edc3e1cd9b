"""Files whose columns have types: Parquet, SPSS, Stata and SAS."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from reticent.core.columns import FEW_ROWS, mostly_distinct
from reticent.core.extras import importing
from reticent.core.table import refuse_patterns
from reticent.core.text import as_text
from reticent.core.threads import mapped
from reticent.io.cells import categorical, is_plain, is_text, tidied
from reticent.io.header import SAMPLE_ROWS
from reticent.io.numbers import held_exactly
from reticent.io.source import readable_as

STATISTICS_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_BATCH_CELLS = 2**24


def read_parquet(
    path: Path, convert: Callable[[pl.Series], pl.Series] = categorical
) -> pl.DataFrame:
    """Plain columns converted, a few at a time to spare memory; lists stay lists."""
    with readable_as(path, "Parquet"), path.open("rb") as file:
        names, columns = list(pl.read_parquet_schema(file)), list[pl.Series]()
        refuse_patterns(names, path.name)
        file.seek(0)
        step = max(
            _BATCH_CELLS // (pl.scan_parquet(file).select(pl.len()).collect().item() or 1), 1
        )
        for start in range(0, len(names), step):
            file.seek(0)
            batch = pl.read_parquet(file, columns=list(range(len(names))[start : start + step]))
            columns += mapped(
                lambda c: convert(c) if is_plain(c) else c, batch, together=batch.height > FEW_ROWS
            )
        return pl.DataFrame(columns)


def load_parquet(path: Path, *, numbers: bool) -> pl.DataFrame:
    """As tidy text. With `numbers`, numbers skip the detour where it would lead back to them."""
    plain = set()

    def convert(cells: pl.Series) -> pl.Series:
        if numbers and (kept := _as_number(cells)) is not None:
            return kept
        if not is_text(cells.dtype):
            plain.add(cells.name)
        elif numbers:
            return cells.cast(pl.String)
        long = len(cells) > FEW_ROWS
        if long and mostly_distinct(cells):
            return cells.cast(pl.String) if is_text(cells.dtype) else as_text(cells)
        return categorical(cells)

    return tidied(read_parquet(path, convert), plain)


def _as_number(cells: pl.Series) -> pl.Series | None:
    if cells.dtype == pl.Float64 and not (exact := held_exactly(cells)):
        exact = held_exactly(cells := cells.fill_nan(None))
    if not cells.count():
        return None
    if cells.dtype == pl.Float64 and exact:
        whole = all((part == part.floor()).all() for part in (cells.head(SAMPLE_ROWS), cells))
        return cells.cast(pl.Int64) if whole else cells
    if cells.dtype.is_integer():
        wide = cells.cast(pl.Int64, strict=False)
        return wide if wide.count() == cells.count() else None
    return None


def read_statistics(path: Path) -> pl.DataFrame:
    """Categorical text, with value labels in place of their codes."""
    with importing("stats", f"Reading {path.name}"):
        import pyreadstat
    suffix = path.suffix.lower()
    with readable_as(path, "an SPSS, Stata or SAS file"):
        read = getattr(pyreadstat, STATISTICS_READERS[suffix])
        frame, about = read(str(path), output_format="polars")
        label_sets = about.value_labels
        if suffix == ".sas7bdat":
            # SAS keeps labels in a catalog beside the data.
            catalogs = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
            if catalog := next(filter(Path.is_file, catalogs), None):
                _, formats = pyreadstat.read_sas7bcat(str(catalog), output_format="polars")
                label_sets = formats.value_labels
        columns = []
        for column in frame:
            labels = label_sets.get(about.variable_to_label.get(column.name), {})
            spelled = {as_text(pl.Series([code]))[0]: label for code, label in labels.items()}
            spelled = {code: label for code, label in spelled.items() if code and label.strip()}
            columns.append(categorical(as_text(column).replace(spelled)))
        return pl.DataFrame(columns)
