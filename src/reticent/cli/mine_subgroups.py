"""`reticent mine subgroups`."""

from pathlib import Path
from typing import Literal

from reticent import mine
from reticent.cli.mine_options import (
    MinSupport,
    PatternsFile,
)
from reticent.cli.options import (
    Force,
    Missing,
    Names,
    Sheet,
)
from reticent.cli.patterns_output import run


def subgroups(
    data: Path,
    /,
    *,
    target: str,
    positive: str | None = None,
    columns: Names = (),
    ignore: Names = (),
    categorical: Names = (),
    top: int = 10,
    max_length: int = 3,
    min_count: int = 5,
    min_support: MinSupport = None,
    direction: Literal["higher", "lower"] = "higher",
    size_weight: float = 0.5,
    bins: int = 5,
    redundant: bool = False,
    missing: Missing = (),
    sheet: Sheet = None,
    output: PatternsFile = None,
    force: Force = False,
) -> None:
    """Find the groups of rows in which a target is most unusual.

    For example:

    ```
    reticent mine subgroups visits.csv --target readmitted --ignore id -o subgroups.csv
    ```

    Parameters
    ----------
    data
        The table.
    target
        A column of numbers or of classes.
    positive
        The class whose share is measured. In a column of yes and no, it is yes.
    columns
        The columns that give conditions, separated by commas. By default, all.
    ignore
        Columns that give none.
    categorical
        Columns whose numbers are codes, to be matched and not cut.
    top
        The number of subgroups.
    max_length
        The most conditions in one.
    min_count
        The fewest rows in one.
    direction
        Whether the target should be higher or lower than usual.
    size_weight
        From 0 to 1: how much a subgroup's size counts towards its quality.
    bins
        The number of parts into which a column of numbers is cut.
    redundant
        Whether to keep a subgroup that is as good without one of its conditions.
    """
    run(
        lambda: mine.subgroups(
            data,
            target=target,
            positive=positive,
            columns=columns,
            ignore=ignore,
            categorical=categorical,
            top=top,
            max_length=max_length,
            min_count=min_count,
            min_support=min_support,
            direction=direction,
            size_weight=size_weight,
            bins=bins,
            redundant=redundant,
            missing=missing,
            sheet=sheet,
        ),
        data,
        output,
        force,
    )
