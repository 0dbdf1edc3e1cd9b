"""Files whose columns have types: Parquet, SPSS, Stata and SAS."""

from pathlib import Path

import polars as pl

from reticent.core.extras import importing
from reticent.core.table import refuse_patterns
from reticent.core.text import as_text
from reticent.io.cells import categorical, is_plain
from reticent.io.source import readable_as

STATISTICS_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_parquet(path: Path) -> pl.DataFrame:
    """Plain columns as categorical text, one at a time to spare memory; lists stay lists."""
    with readable_as(path, "Parquet"), path.open("rb") as file:
        names, columns = list(pl.read_parquet_schema(file)), []
        refuse_patterns(names, path.name)
        for place in range(len(names)):
            file.seek(0)
            column = pl.read_parquet(file, columns=[place]).to_series()
            columns.append(categorical(column) if is_plain(column) else column)
        return pl.DataFrame(columns)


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
