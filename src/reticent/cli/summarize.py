"""`reticent summarize`."""

from pathlib import Path
from typing import Literal

import reticent as rt
from reticent.cli.cube import Hierarchies, hierarchies_in
from reticent.cli.options import (
    Flag,
    Force,
    Missing,
    Names,
    OptionalOutput,
    Person,
    Sheet,
)
from reticent.cli.patterns_output import deliver
from reticent.core.errors import InputError
from reticent.report.words import count


def command(
    data: Path,
    /,
    *,
    output: OptionalOutput = None,
    columns: Names = (),
    hierarchy: Hierarchies = (),
    max_values: int = 8,
    max_rows: int = 30,
    strategy: Literal["fewest-rows", "balanced", "priority"] | None = None,
    priority: Names = (),
    sum: Names = (),
    mean: Names = (),
    crosstab: Names = (),
    profile: Flag = False,
    suggest_hierarchy: Flag = False,
    person: Person = None,
    missing: Missing = (),
    sheet: Sheet = None,
    force: Force = False,
) -> None:
    """Generalize a table until it is short enough to read, for your own eyes.

    Nothing is protected: to share rows, use `release`.

    For example:

    ```
    reticent summarize visits.csv --columns age,sex,ward --max-rows 20 -o summary.csv
    ```

    Parameters
    ----------
    data
        The rows.
    output
        A file for the whole result.
    columns
        The columns to describe, separated by commas. By default, all.
    max_values
        The most values that a column keeps.
    max_rows
        The most rows of the summary.
    strategy
        Which column is generalized next. By default, balanced.
    priority
        Columns in the order in which to generalize them.
    sum
        Columns to add up.
    mean
        Columns to average.
    crosstab
        ROWS,COLUMNS: give the summary's counts by these columns, the last one across.
    profile
        Give each column's gaps, mode, mean and quartiles in place of the summary.
    suggest_hierarchy
        Give chains of columns that form hierarchies in place of the summary.
    """
    from reticent.io.load import load
    from reticent.io.output import check_target

    if bool(crosstab) + profile + suggest_hierarchy > 1:
        raise InputError("Choose one of --crosstab, --profile and --suggest-hierarchy.")
    if output:
        check_target(output, force=force, inputs=[data])
    table = load(data, missing=missing, sheet=sheet, expect=columns)
    if profile:
        headline, cells = f"{count(len(table), 'row')}.", rt.explore.profile(table, columns=columns)
    elif suggest_hierarchy:
        found = rt.explore.suggest_hierarchy(table, columns=columns)
        headline, cells = found.summary(), found.table
    else:
        result = rt.explore.summarize(
            table,
            columns=columns or crosstab,
            hierarchies=hierarchies_in(table, hierarchy),
            max_values=max_values,
            max_rows=max_rows,
            strategy=strategy,
            priority=priority,
            person=person,
            sum=sum,
            mean=mean,
        )
        headline = result.summary()
        cells = result.crosstab(crosstab[:-1], crosstab[-1]) if crosstab else result.table
    deliver("\n".join([*table.notes, headline]), cells, output, force)
