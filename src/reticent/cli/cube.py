"""`reticent cube`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

from cyclopts import Parameter

import reticent as rt
from reticent.cli.options import (
    Flag,
    Force,
    Missing,
    Names,
    OptionalOutput,
    Person,
    Repeated,
    Sheet,
    Spark,
    Stream,
)
from reticent.cli.patterns_output import deliver
from reticent.cli.table_options import assignments, hierarchies_of
from reticent.core.errors import InputError
from reticent.engine.choosing import opened

if TYPE_CHECKING:
    from reticent.core.table import Table

Hierarchies: TypeAlias = Annotated[
    Repeated,
    Parameter(
        help="COLUMN=FILE, COLUMN=BUILT-IN, or COLUMN=COARSER,COLUMNS. Repeat it for each column."
    ),
]


def hierarchies_in(table: "Table", texts: tuple[str, ...]) -> dict[str, str | list[str]]:
    """A text names coarser columns if the table has them all, and otherwise a hierarchy."""
    found: dict[str, str | list[str]] = {}
    for column, text in hierarchies_of(texts).items():
        names = [name.strip() for name in text.split(",")]
        coarser = all(table.find(name) not in (None, table.find(column)) for name in names)
        found[column] = names if coarser else text
    return found


def command(
    data: Path,
    /,
    *,
    by: Names,
    output: OptionalOutput = None,
    sum: Names = (),
    mean: Names = (),
    min: Names = (),
    max: Names = (),
    midrange: Names = (),
    std: Names = (),
    variance: Names = (),
    median: Names = (),
    mode: Names = (),
    distinct: Names = (),
    hierarchy: Hierarchies = (),
    level: Repeated = (),
    where: Repeated = (),
    pivot: Names = (),
    measure: str | None = None,
    show_levels: Flag = False,
    person: Person = None,
    missing: Missing = (),
    sheet: Sheet = None,
    spark: Spark = None,
    stream: Stream = False,
    force: Force = False,
) -> None:
    """Count and measure rows by dimensions, for your own eyes.

    Each option from --sum to --distinct names columns to measure so. Nothing is protected: to
    publish, use `tabulate` or `query`.

    For example:

    ```
    reticent cube sales.csv --by city,day --level day=quarter --sum price -o cube.csv
    ```

    Parameters
    ----------
    data
        The rows.
    by
        The dimensions, separated by commas.
    output
        A file for all the cells.
    level
        COLUMN=LEVEL: roll a dimension up to a level, by number or name.
    where
        COLUMN=LABEL: keep this label of a dimension, at its level. Repeat it to keep several.
    pivot
        Dimensions to lay out across the columns of a crosstab.
    measure
        What the crosstab shows, such as price_sum. By default, the last measure.
    show_levels
        List the levels of each dimension in place of the cells.
    """
    from reticent.engine.large import Large, scanned_or_loaded
    from reticent.io.output import check_target

    if measure and not pivot:
        raise InputError("--measure chooses what a crosstab shows, so it needs --pivot.")
    if output:
        check_target(output, force=force, inputs=[data])
    with opened(data, spark, stream) as data:
        rows = scanned_or_loaded(data, missing, sheet, [*by, *sum, *mean])
        table = rows.header if isinstance(rows, Large) else rows
        cube = rt.explore.cube(
            rows,
            by=by,
            hierarchies=hierarchies_in(table, hierarchy),
            levels={name: given[-1] for name, given in assignments("--level", level).items()},
            person=person,
            sum=sum,
            mean=mean,
            min=min,
            max=max,
            midrange=midrange,
            std=std,
            variance=variance,
            median=median,
            mode=mode,
            distinct=distinct,
        )
    if where:
        cube = cube.dice(assignments("--where", where))
    cells = cube.footprints if show_levels else cube.table
    said = [*table.notes, cube.summary()]
    if pivot and not show_levels:
        across = [table.resolve(name) for name in pivot]
        down = [name for name in cube.levels if name not in across]
        measure = measure or cells.columns[-1]
        cells = cube.pivot(down, across, measure)
        said.append(f"The crosstab shows {measure}.")
    deliver("\n".join(said), cells, output, force)
