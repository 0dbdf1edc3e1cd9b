"""`reticent synthesize`."""

from pathlib import Path
from typing import Literal

import reticent as rt
from reticent.cli.options import (
    Force,
    Names,
    Output,
    Sheet,
    Spark,
    Stream,
)
from reticent.engine.choosing import opened


def command(
    data: Path,
    /,
    *,
    ledger: Path,
    epsilon: float,
    output: Output,
    delta: float = 0.0,
    method: Literal["mst", "aim"] = "mst",
    columns: Names = (),
    rows: int | None = None,
    holdout: Path | None = None,
    findings: Path | None = None,
    format: Literal["csv", "parquet"] = "csv",
    sheet: Sheet = None,
    spark: Spark = None,
    stream: Stream = False,
    force: Force = False,
) -> None:
    """Make a differentially private synthetic table, and its report.

    Charges the ledger. Writes `share/`, which may leave, and `internal/`, which may not.

    For example:

    ```
    reticent synthesize visits.csv --ledger visits.ledger --epsilon 1 --delta 1e-9 -o synthetic
    ```

    Parameters
    ----------
    data
        The table.
    ledger
        The budget and the schema, from `reticent budget create`.
    epsilon
        How much of the budget to spend.
    output
        The folder to write to.
    delta
        Above 0 the noise is Gaussian, which is smaller on all but the narrowest tables.
    method
        mst keeps a tree of pairs of columns; aim is slower and keeps more.
    columns
        Columns of the schema, separated by commas. By default, all.
    rows
        How many rows to draw. By default, a noisy count of the rows that were used.
    holdout
        Rows of similar people who were left out of the table, for a membership test.
    findings
        A TOML file of findings, as in a recipe, to compare on the source and the synthetic rows.
    format
        The format of the shared file.
    """
    with opened(data, spark, stream) as data:
        shared = rt.dp.share_synthetic(
            data,
            output,
            ledger=rt.dp.Ledger.open(ledger, sheet=sheet),
            epsilon=epsilon,
            delta=delta,
            method=method,
            columns=columns,
            rows=rows,
            holdout=holdout,
            findings=findings or (),
            format=format,
            force=force,
        )
    print(shared.summary())
