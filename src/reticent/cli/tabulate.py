"""`reticent tabulate`."""

from functools import partial
from pathlib import Path

import reticent as rt
from reticent.cli.options import (
    Force,
    Missing,
    Names,
    OneRowPerPerson,
    Output,
    Person,
    Repeated,
    Sheet,
    Spark,
    Stream,
    name_lists,
)
from reticent.cli.table_options import (
    Dominance,
    Hierarchies,
    MinCount,
    PPercent,
    dominance_of,
    hierarchies_of,
)
from reticent.engine.choosing import is_large, opened, refuse


def command(
    data: Path,
    /,
    *,
    by: Names,
    output: Output,
    also: Repeated = (),
    sum: str | None = None,
    min_count: MinCount = 3,
    p_percent: PPercent = None,
    dominance: Dominance = None,
    hierarchy: Hierarchies = (),
    public_labels: Names = (),
    round: int | None = None,
    person: Person = None,
    one_row_per_person: OneRowPerPerson = False,
    missing: Missing = (),
    sheet: Sheet = None,
    spark: Spark = None,
    stream: Stream = False,
    force: Force = False,
) -> None:
    """Make a table of counts or sums that cannot be undone.

    Writes `share/`, which may leave, and `internal/`, which may not.

    For example:

    ```
    reticent tabulate pay.csv --by region,job --sum pay --person id -o out
    ```

    Parameters
    ----------
    data
        The rows to tabulate.
    by
        The table's columns, separated by commas.
    output
        The folder to write to.
    also
        The columns of another table, protected together with the first. Repeat it for each.
    sum
        The column to add up. Without it, rows are counted.
    public_labels
        Columns whose categories anyone may know, so that rare ones need not be merged.
    round
        Round every cell to a multiple of this, and hide none.
    """
    from reticent.engine.large import scanned_or_loaded
    from reticent.handover.staging import require_room

    require_room(output, force, [data])
    refuse({"--round": round is not None and (spark or stream or is_large(data))})
    protect = rt.tables.tabulate if round is None else partial(rt.tables.round_table, base=round)
    with opened(data, spark, stream) as data:
        result = protect(
            scanned_or_loaded(data, missing, sheet, [*by, *filter(None, (sum, person))]),
            by=[by, *name_lists(also)],
            sum=sum,
            min_count=min_count,
            p_percent=p_percent,
            dominance=dominance_of(dominance),
            hierarchies=hierarchies_of(hierarchy),
            public_labels=public_labels,
            person=person,
            one_row_per_person=one_row_per_person,
        )
    shared = result.share(output, force=force)
    print(result.summary())
    print(shared.summary())
