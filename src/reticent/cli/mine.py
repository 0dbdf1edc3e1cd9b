"""`reticent mine`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from cyclopts import App, Parameter

from reticent import mine
from reticent.cli.options import (
    DateOrder,
    Flag,
    Force,
    Missing,
    Names,
    OptionalOutput,
    Sheet,
    Spark,
    Stream,
)
from reticent.cli.patterns_output import WROTE, deliver, run, show
from reticent.engine.choosing import opened

command = App(
    name="mine",
    help="""Find patterns in data.

    What is found is as private as the data.

    For example:

    ```
    reticent mine itemsets baskets.csv --min-count 50 -o itemsets.csv
    ```
    """,
)

MinCount: TypeAlias = Annotated[
    int | None, Parameter(help="The fewest records in which a pattern must occur.")
]
MinSupport: TypeAlias = Annotated[
    float | None, Parameter(help="The same as a share of all records, such as 0.01.")
]
Top: TypeAlias = Annotated[
    int | None, Parameter(help="Keep only so many, the commonest. It needs no threshold.")
]
MinLength: TypeAlias = Annotated[int, Parameter(help="The fewest items in a pattern.")]
MaxLength: TypeAlias = Annotated[int | None, Parameter(help="The most items in a pattern.")]
PatternsFile: TypeAlias = Annotated[
    OptionalOutput,
    Parameter(help="The table of patterns: .csv, .tsv, .parquet, .xlsx or .json."),
]


@Parameter(name="*", group="Reading baskets")
@dataclass(frozen=True, kw_only=True)
class Reading:
    basket: str | None = None
    """In a table of one row per item, the column that names the basket."""
    item: str | None = None
    """The column of items, or of lists of items."""
    columns: Names = ()
    """In a table of one row per basket, the columns that give items. By default, all."""
    ignore: Names = ()
    """Columns that give no items, such as an id."""
    missing: Missing = ()
    sheet: Sheet = None
    layout: Literal["auto", "lines", "table"] = "auto"
    """Whether a text file is lines of baskets or a table, where that is not plain."""


@command.command(sort_key=0)
def itemsets(
    data: Path,
    /,
    *,
    min_count: MinCount = None,
    min_support: MinSupport = None,
    top: Top = None,
    kind: Literal["frequent", "closed", "maximal"] = "frequent",
    min_length: MinLength = 1,
    max_length: MaxLength = None,
    containing: Names = (),
    without: Names = (),
    reading: Reading | None = None,
    output: PatternsFile = None,
    spark: Spark = None,
    stream: Stream = False,
    force: Force = False,
) -> None:
    """Find the sets of items that many baskets hold.

    For example:

    ```
    reticent mine itemsets baskets.csv --min-count 50 --kind closed -o itemsets.csv
    ```

    Parameters
    ----------
    data
        A file of one basket a line, or a table.
    kind
        Closed leaves out a set if a larger one is in the same baskets, and maximal if a larger
        one is frequent.
    containing
        Items that every set must hold, separated by commas.
    without
        Items that no set may hold.
    """
    with opened(data, spark, stream) as table:
        run(
            lambda: mine.itemsets(
                table,
                min_count=min_count,
                min_support=min_support,
                top=top,
                kind=kind,
                min_length=min_length,
                max_length=max_length,
                containing=containing,
                without=without,
                **asdict(reading or Reading()),
            ).rank(by="count"),
            data,
            output,
            force,
        )


@command.command(sort_key=1)
def rules(
    data: Path,
    /,
    *,
    min_count: MinCount = None,
    min_support: MinSupport = None,
    min_confidence: float = 0.5,
    min_lift: float = 0,
    top: Top = None,
    max_length: MaxLength = None,
    max_consequent: int = 1,
    predicting: Names = (),
    redundant: bool = True,
    rank_by: Literal["confidence", "lift", "count", "leverage", "conviction"] = "confidence",
    reading: Reading | None = None,
    output: PatternsFile = None,
    force: Force = False,
) -> None:
    """Find rules that say: baskets with these items tend to hold those too.

    For example:

    ```
    reticent mine rules baskets.csv --min-count 50 --min-confidence 0.6 --rank-by lift -o rules.csv
    ```

    Parameters
    ----------
    data
        A file of one basket a line, or a table.
    min_confidence
        The least share of the baskets with the antecedent that hold the consequent.
    min_lift
        The least ratio of the confidence to the consequent's support.
    max_consequent
        The most items in a consequent.
    predicting
        The only items that a consequent may hold, separated by commas.
    redundant
        Whether to keep a rule that is as confident with a part of its antecedent.
    rank_by
        The measure by which rules are listed.
    """
    run(
        lambda: mine.rules(
            data,
            min_count=min_count,
            min_support=min_support,
            min_confidence=min_confidence,
            min_lift=min_lift,
            top=top,
            max_length=max_length,
            max_consequent=max_consequent,
            predicting=predicting,
            redundant=redundant,
            **asdict(reading or Reading()),
        ).rank(by=rank_by),
        data,
        output,
        force,
    )


@command.command(sort_key=2)
def sequences(
    data: Path,
    /,
    *,
    min_count: MinCount = None,
    min_support: MinSupport = None,
    top: Top = None,
    kind: Literal["frequent", "closed"] = "frequent",
    max_gap: int | None = None,
    min_length: MinLength = 1,
    max_length: MaxLength = None,
    case: str | None = None,
    item: str | None = None,
    time: str | None = None,
    date_order: DateOrder = None,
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
    case
        The column that says which sequence a row belongs to.
    item
        The column of items.
    time
        The column that orders rows. Items with the same time are one event.
    """
    run(
        lambda: mine.sequences(
            data,
            min_count=min_count,
            min_support=min_support,
            top=top,
            kind=kind,
            max_gap=max_gap,
            min_length=min_length,
            max_length=max_length,
            case=case,
            item=item,
            time=time,
            date_order=date_order,
        ),
        data,
        output,
        force,
    )


@command.command(sort_key=3)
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


@command.command(sort_key=4)
def process(
    data: Path,
    /,
    *,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    date_order: DateOrder = None,
    min_count: int = 1,
    top: Top = None,
    variants: Flag = False,
    output: OptionalOutput = None,
    force: Force = False,
) -> None:
    """Find which activity follows which in an event log, and the cases' paths.

    For example:

    ```
    reticent mine process log.csv --case id --activity step --time when -o process.svg
    ```

    Parameters
    ----------
    data
        A table with one row per event. Columns with the usual names need not be named.
    case
        The column that says which case an event belongs to.
    activity
        The column that says what happened.
    time
        The column of dates, times or numbers.
    min_count
        The fewest cases that a listed step or variant must have.
    variants
        List whole paths, not steps.
    output
        The list (.csv, .tsv, .parquet, .xlsx, .json), or a drawing (.png, .svg, .pdf).
    """
    from reticent.io.output import FIGURE_ENDINGS, check_target, drafted
    from reticent.io.write import FORMATS

    if output:
        check_target(output, force=force, inputs=[data], endings=(*FORMATS, *FIGURE_ENDINGS))
    found = mine.process(
        data,
        case=case,
        activity=activity,
        time=time,
        date_order=date_order,
        min_count=min_count,
        top=top,
    )
    table = found.variants if variants else found.table
    if output and output.suffix.lower() in FIGURE_ENDINGS:
        show(found.summary(), table)
        with drafted(output, force=force, endings=FIGURE_ENDINGS) as draft:
            found.draw().savefig(draft)
        print(WROTE.format(output))
    else:
        deliver(found.summary(), table, output, force)
