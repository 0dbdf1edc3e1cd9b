"""`reticent release`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import reticent as rt
from reticent.cli.options import Force, Output, Spark, Stream


def command(
    recipe: Path,
    /,
    *,
    output: Output,
    data: Path | None = None,
    after: Path | None = None,
    format: str | None = None,
    policy: Annotated[tuple[Path, ...], Parameter(negative=(), show_default=False)] = (),
    recipient: str | None = None,
    purpose: str | None = None,
    spark: Spark = None,
    stream: Stream = False,
    force: Force = False,
) -> None:
    """Make a checked release of a table, and its report.

    Writes `share/`, which may leave, and `internal/`, which may not.

    For example:

    ```
    reticent release recipe.toml -o 2027-q1
    ```

    Parameters
    ----------
    recipe
        The recipe: each column's role and the standard to meet.
    output
        The folder to write to.
    data
        A file, or a folder of Parquet, to use in place of the recipe's `data`.
    after
        The folder of the latest earlier release about the same people.
    format
        csv (the default), tsv, csv.gz, tsv.gz, parquet or xlsx. A streamed table becomes a folder
        of Parquet files.
    policy
        A policy that must allow the release, besides the recipe's own. It may be repeated.
    recipient
        Who gets the release, in place of the recipe's `recipient`.
    purpose
        Why, in place of the recipe's `purpose`.
    """
    done = rt.release(
        recipe,
        output,
        data=data,
        after=after,
        format=format,
        force=force,
        policy=policy or None,
        recipient=recipient,
        purpose=purpose,
        spark=spark,
        stream=stream,
    )
    print(done.summary())
