"""`reticent risk`."""

from pathlib import Path

from reticent.cli.options import (
    Force,
    Missing,
    Names,
    OptionalOutput,
    Person,
    Sheet,
    Spark,
    Stream,
)


def command(
    data: Path,
    /,
    *,
    quasi: Names,
    sensitive: Names = (),
    person: Person = None,
    weight: str | None = None,
    against: Path | None = None,
    k: int = 11,
    max_set_size: int | None = None,
    missing: Missing = (),
    sheet: Sheet = None,
    output: OptionalOutput = None,
    spark: Spark = None,
    stream: Stream = False,
    force: Force = False,
) -> None:
    """Measure how exposed the people in a table are.

    Works on any table, raw or released, and changes nothing. Without `--person`, each row is
    taken as one person.

    For example:

    ```
    reticent risk visits.csv --quasi age,sex,zip --person id -o risk.html
    ```

    Parameters
    ----------
    data
        The table to measure.
    quasi
        The columns that an outsider could know, separated by commas.
    sensitive
        The columns that an outsider must not learn, separated by commas.
    weight
        A column of survey weights, to estimate the risk in the population.
    against
        A second table, such as a register, to try linking with.
    k
        People in a class that fails this k count as at risk.
    max_set_size
        The most columns in a set that singles people out. By default, as many as is quick.
    output
        A report (.html), the figures (.json), or one row per class (.csv, .xlsx, .parquet).
    """
    from reticent.engine.choosing import opened
    from reticent.io.output import check_target
    from reticent.risk.assessment import assess
    from reticent.risk.saving import ENDINGS

    if output:
        inputs = [data, against] if against else [data]
        check_target(output, force=force, inputs=inputs, endings=ENDINGS)
    with opened(data, spark, stream) as table:
        result = assess(
            table,
            quasi=quasi,
            sensitive=sensitive,
            person=person,
            weight=weight,
            against=against,
            k=k,
            max_set_size=max_set_size,
            missing=missing,
            sheet=sheet,
        )
    print(result.summary())
    if output:
        result.save(output, force=force)
        print(f"\nWrote {output}. It is as confidential as the table.")
