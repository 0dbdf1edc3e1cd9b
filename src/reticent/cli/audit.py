"""`reticent audit`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

import reticent as rt
from reticent.cli.options import (
    Flag,
    Force,
    Missing,
    Names,
    OneRowPerPerson,
    OptionalOutput,
    Person,
    Repeated,
    Sheet,
)
from reticent.cli.patterns_output import show
from reticent.cli.table_options import (
    Dominance,
    Hierarchies,
    MinCount,
    PPercent,
    assignments,
    dominance_of,
    hierarchies_of,
)

command = App(
    help="""Audit protected tables, or answer sums under audit.

For example:

```
reticent audit tables table.csv
```
"""
)


@command.command
def tables(
    *files: Annotated[Path, Parameter(required=True)],
    data: Path | None = None,
    sum: str | None = None,
    amounts: Flag = False,
    min_count: MinCount = 3,
    p_percent: PPercent = None,
    dominance: Dominance = None,
    hierarchy: Hierarchies = (),
    zeros_published: bool = True,
    value: str = "value",
    total: str = "Total",
    person: Person = None,
    one_row_per_person: OneRowPerPerson = False,
    missing: Missing = (),
    sheet: Sheet = None,
    output: OptionalOutput = None,
    force: Force = False,
) -> None:
    """Work out what a reader can derive for each hidden cell.

    Exits with 1 if the tables are unsafe.

    For example:

    ```
    reticent audit tables by-region.csv by-job.csv --data staff.csv --person id
    ```

    Parameters
    ----------
    files
        Tables of the same rows, with one row for each cell.
    data
        The rows behind the tables. With them, every rule is checked. `--missing` and `--sheet` are
        about this file.
    sum
        The column of the data that the cells add up.
    amounts
        The cells are sums, not counts.
    zeros_published
        No empty cell is hidden.
    value
        The column that holds the numbers.
    total
        The label of margins.
    output
        A file for every hidden cell's interval.
    """
    from reticent.io.output import check_target, save_table

    if (missing or sheet) and not data:
        raise rt.InputError("--missing and --sheet say how to read --data, which is not given.")
    if output:
        check_target(output, force=force, inputs=[*files, *filter(None, [data])])
    result = rt.tables.audit(
        files,
        data=data
        and rt.load(data, missing=missing, sheet=sheet, expect=list(filter(None, [sum, person]))),
        sum=sum,
        amounts=amounts,
        min_count=min_count,
        p_percent=p_percent,
        dominance=dominance_of(dominance),
        hierarchies=hierarchies_of(hierarchy),
        zeros_published=zeros_published,
        value=value,
        total=total,
        person=person,
        one_row_per_person=one_row_per_person,
    )
    if output:
        save_table(result.table, output, force=force)
    show(result.summary(), result.table)
    if not result.safe:
        raise rt.PrivacyError("The tables are unsafe. Do not publish them.")


@command.command
def create(
    auditor: Path,
    /,
    *,
    data: Path,
    sum: str,
    public: Names,
    person: Person = None,
    one_row_per_person: OneRowPerPerson = False,
    missing: Missing = (),
    sheet: Sheet = None,
) -> None:
    """Set up a lasting auditor for sums of one column.

    For example:

    ```
    reticent audit create pay.audit --data staff.csv --sum pay --public job,age --person id
    ```

    Parameters
    ----------
    auditor
        The file to make. It is as private as the data.
    data
        The rows to answer from.
    sum
        The confidential column.
    public
        The columns by which sets may be chosen.
    """
    rt.tables.Auditor.create(
        auditor,
        data=rt.load(data, missing=missing, sheet=sheet, expect=[*public, sum]),
        sum=sum,
        public=public,
        person=person,
        one_row_per_person=one_row_per_person,
    )
    print(f"Created {auditor}. Keep it for good: a new auditor forgets what was answered.")


@command.command(name="sum")
def ask(auditor: Path, /, *, where: Repeated = (), exclude: Repeated = ()) -> None:
    """Answer a sum, unless it would give away one person's value.

    Exits with 1 on a refusal.

    For example:

    ```
    reticent audit sum pay.audit --where job=nurse --where age=30..39
    ```

    Parameters
    ----------
    auditor
        The file that `create` made.
    where
        COLUMN=VALUE or COLUMN=LOW..HIGH. Rows must fit every column, in any of its values.
    exclude
        As --where, for rows to leave out.
    """
    wanted, unwanted = assignments("--where", where), assignments("--exclude", exclude)
    print(rt.tables.Auditor.open(auditor).sum(where=wanted, exclude=unwanted or None).summary())


@command.command
def history(auditor: Path, /) -> None:
    """List the queries put to an auditor.

    For example:

    ```
    reticent audit history pay.audit
    ```

    Parameters
    ----------
    auditor
        The file that `create` made.
    """
    result = rt.tables.Auditor.open(auditor).history()
    for time, condition, answered in result.table.rows():
        print(time, "answered" if answered else "refused ", condition)
    print(result.summary())
