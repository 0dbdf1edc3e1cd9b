"""`reticent mine sequences` and `process`."""

from dataclasses import asdict
from pathlib import Path
from typing import Literal

from reticent import mine
from reticent.cli.mine_options import (
    Log,
    MaxLength,
    MinLength,
    PatternsFile,
    Threshold,
)
from reticent.cli.options import (
    Figure,
    Flag,
    Force,
)
from reticent.cli.patterns_output import WROTE, deliver, run


def sequences(
    data: Path,
    /,
    *,
    threshold: Threshold | None = None,
    kind: Literal["frequent", "closed"] = "frequent",
    max_gap: int | None = None,
    min_length: MinLength = 1,
    max_length: MaxLength = None,
    item: str | None = None,
    log: Log | None = None,
    output: PatternsFile = None,
    force: Force = False,
) -> None:
    """Find the events that many sequences hold in the same order.

    For example:

    ```
    reticent mine sequences visits.csv --case id --item ward --time day --top 20 -o paths.csv
    ```

    Parameters
    ----------
    data
        A file of one sequence a line, or a table of one row per item.
    kind
        Closed leaves out a pattern if one with an item more is in all its sequences.
    max_gap
        The most events that may lie between two of a pattern.
    item
        The column of items. Those with the same time are one event.
    """
    run(
        lambda: mine.sequences(
            data,
            **asdict(threshold or Threshold()),
            kind=kind,
            max_gap=max_gap,
            min_length=min_length,
            max_length=max_length,
            item=item,
            **asdict(log or Log()),
        ),
        data,
        output,
        force,
    )


def process(
    data: Path,
    /,
    *,
    activity: str | None = None,
    log: Log | None = None,
    min_count: int = 1,
    top: int | None = None,
    variants: Flag = False,
    figure: Figure = None,
    output: PatternsFile = None,
    force: Force = False,
) -> None:
    """Find which activity follows which in an event log, and the cases' paths.

    For example:

    ```
    reticent mine process log.csv --case id --activity step --time when --figure process.svg
    ```

    Parameters
    ----------
    data
        A table with one row per event. Columns with the usual names need not be named.
    activity
        The column that says what happened.
    min_count
        The fewest cases that a listed step or variant must have.
    top
        List only so many, the commonest.
    variants
        List whole paths, not steps.
    """
    from reticent.io.output import FIGURE_ENDINGS, check_target

    if output:
        check_target(output, force=force, inputs=[data])
    if figure:
        check_target(figure, force=force, inputs=[data], endings=FIGURE_ENDINGS)
    reading = asdict(log or Log())
    found = mine.process(data, activity=activity, min_count=min_count, top=top, **reading)
    deliver(found.summary(), found.variants if variants else found.table, output, force)
    if figure:
        found.plot().save(figure, force=force)
        print(WROTE.format(figure))
