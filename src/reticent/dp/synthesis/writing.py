"""Writing synthetic rows as the source spells them, and checking the file."""

from pathlib import Path

import polars as pl

from reticent.check.release import require
from reticent.check.synthetic import Range
from reticent.dp.columns import Bounded, Listed
from reticent.dp.synthesis.contents import Contents
from reticent.dp.synthesis.synthesizing import Synthetic, known_column
from reticent.io.write import as_written, write_table


def write_checked(synthetic: Synthetic, path: Path, separator: str | None) -> Contents:
    """CSV takes the source's separator and the schema's date format and decimal mark."""
    table, schema, suffix = synthetic.table, synthetic.schema, path.suffix
    headers = as_written(pl.Series(table.columns), suffix).to_list()
    columns = [known_column(schema, name) for name in table.columns]
    comma = suffix == ".csv" and (schema.decimal or ("," if separator == ";" else ".")) == ","
    if suffix == ".csv":
        spelled = pl.DataFrame(dict(zip(headers, map(_spelled, table, columns), strict=True)))
        with path.open("wb") as file:
            spelled.write_csv(
                file,
                separator=separator or ",",
                # The mark overrules the schema's encoding when the file is read with it.
                include_bom=schema.encoding != "utf-8",
                decimal_comma=comma,
                float_scientific=False,
                null_value='""' * (table.width == 1),
            )
    else:
        write_table(table, path, text_columns=[c.name for c in table if c.dtype == pl.String])
    allowed = {
        header: _allowed(column, suffix, comma)
        for header, column in zip(headers, columns, strict=True)
    }
    contents = Contents.model_validate(
        {"file": path.name, "separator": separator or ",", "rows": table.height, "values": allowed}
    )
    require(
        contents.failures(path.parent),
        "The synthetic file failed its check, and was not kept. Please report this.",
    )
    return contents


def _spelled(cells: pl.Series, column: Listed | Bounded) -> pl.Series:
    if isinstance(column, Listed):
        return as_written(cells, ".csv")
    return cells.dt.to_string(column.date_format) if column.date_format else cells


def _allowed(column: Listed | Bounded, suffix: str, comma: bool) -> list[str] | Range:
    if isinstance(column, Listed):
        return as_written(column.labels, suffix).to_list()
    dates = column.date_format and (column.date_format if suffix == ".csv" else "%Y-%m-%d")
    return Range(column.low, column.high, dates, comma)
