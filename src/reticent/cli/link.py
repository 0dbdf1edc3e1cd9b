"""`reticent link`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from cyclopts import App, Parameter

import reticent as rt
from reticent.cli.options import (
    DateOrder,
    Force,
    Missing,
    Names,
    Output,
    Sheet,
    Spark,
)

if TYPE_CHECKING:
    from reticent.core.result import Result
    from reticent.link.matching import Links

TableFile: TypeAlias = Annotated[Output, Parameter(help="The table to write.")]
MinScore: TypeAlias = Annotated[
    float | None, Parameter(help="Link by this Dice score, in place of the automatic cut.")
]
Blocking: TypeAlias = Annotated[
    bool | None, Parameter(help="Compare only likely pairs. By default, when files are large.")
]
Figure: TypeAlias = Annotated[
    Path | None, Parameter(help="Draw the distribution of scores to an SVG, PNG or PDF file.")
]

command = App(
    name="link",
    help="""Link records between organisations without exchanging names.

    The holders share a key. A linker, who never has it, matches their encodings.

    For example:

    ```
    reticent link key -o project.key
    reticent link encode a.csv --key project.key --id id --fields surname,born:date -o a
    reticent link match a/share b/share -o pairs.csv
    reticent link resolve pairs.csv a -o ours.csv
    ```
    """,
)


@command.command(sort_key=0)
def key(*, output: Output, force: Force = False) -> None:
    """Make a key for the holders to share.

    The linker must never have it.

    For example:

    ```
    reticent link key -o project.key
    ```

    Parameters
    ----------
    output
        The file to write.
    """
    made = rt.link.new_key()
    made.save(output, force=force)
    print(f"Wrote {output}, fingerprint {made.fingerprint}. Give it to holders, never the linker.")


@command.command(sort_key=1)
def encode(
    data: Path,
    /,
    *,
    key: Path,
    id: str,
    fields: Names,
    output: Output,
    level: Literal["record", "field", "blindfold", "exact"] = "record",
    date_order: DateOrder = None,
    missing: Missing = (),
    sheet: Sheet = None,
    force: Force = False,
) -> None:
    """Encode a holder's identifying fields.

    Writes `share/`, for the linker only, and `internal/`, which stays.

    For example:

    ```
    reticent link encode a.csv --key project.key --id id --fields surname,born:date,zip:code -o a
    ```

    Parameters
    ----------
    data
        The holder's table.
    key
        The file that `link key` wrote.
    id
        The column that tells the rows apart. It is never shared.
    fields
        Columns to link on, as NAME, NAME:date or NAME:code, in the same order for every holder.
    output
        The folder to write to.
    level
        `field` and `blindfold` tell the linker more than `record`; `exact` forgives no error.
    """
    from reticent.handover.staging import require_room

    require_room(output, force, [data, key])
    encoding = rt.link.encode(
        data,
        key=key,
        id=id,
        fields=fields,
        level=level,
        date_order=date_order,
        missing=missing,
        sheet=sheet,
    )
    shared = encoding.share(output, force=force)
    print(encoding.summary())
    print(f"Send {shared.share} to the linker only. Read {shared.report}.")


@command.command(sort_key=2)
def match(
    left: Path,
    right: Path,
    /,
    *more: Path,
    output: TableFile,
    mode: Literal["one-to-one", "many-to-one"] = "one-to-one",
    min_score: MinScore = None,
    blocking: Blocking = None,
    figure: Figure = None,
    spark: Spark = None,
    force: Force = False,
) -> None:
    """Find the people whom two or more encoded files have in common.

    For example:

    ```
    reticent link match a/share b/share -o pairs.csv --figure scores.png
    ```

    Parameters
    ----------
    left
        A holder's `share/`.
    right
        Another holder's.
    more
        Further holders'.
    mode
        With many-to-one, several left records may link to the same right one.
    """
    _check(output, force, figure=figure)
    links = rt.link.match(
        left, right, *more, mode=mode, min_score=min_score, blocking=blocking, spark=spark
    )
    _write_links(links, output, figure, force)


@command.command(sort_key=3)
def deduplicate(
    encodings: Path,
    /,
    *,
    output: TableFile,
    min_score: MinScore = None,
    blocking: Blocking = None,
    figure: Figure = None,
    force: Force = False,
) -> None:
    """Find the records of one encoded file that are the same person.

    For example:

    ```
    reticent link deduplicate a/share -o duplicates.csv
    ```

    Parameters
    ----------
    encodings
        A holder's `share/`.
    """
    _check(output, force, figure=figure)
    links = rt.link.deduplicate(encodings, min_score=min_score, blocking=blocking)
    _write_links(links, output, figure, force)


@command.command(sort_key=4)
def screen(
    records: Path,
    watchlist: Path,
    /,
    *,
    output: TableFile,
    min_score: float = 0.8,
    top: int = 10,
    force: Force = False,
) -> None:
    """Report the records that resemble an entry of a watchlist or a reference list.

    For example:

    ```
    reticent link screen customers/share watchlist/share --min-score 0.85 -o hits.csv
    ```

    Parameters
    ----------
    records
        The `share/` of the records.
    watchlist
        The `share/` of the list.
    min_score
        The least Dice score to report.
    top
        The most entries to report for one record.
    """
    _check(output, force)
    _write(rt.link.screen(records, watchlist, min_score=min_score, top=top), output, force)


@command.command(sort_key=5)
def resolve(
    pairs: Path, own: Path, /, *more: Path, output: TableFile, force: Force = False
) -> None:
    """Put a holder's own ids beside its tokens in the linker's pairs.

    For example:

    ```
    reticent link resolve pairs.csv a -o ours.csv
    ```

    Parameters
    ----------
    pairs
        The table that the linker sent.
    own
        The folder that `link encode` wrote, or its `tokens.csv`.
    more
        Further ones, such as a reference list's.
    """
    tokens = [own, *more]
    kept = [place / name for place in tokens for name in ("", "tokens.csv", "internal/tokens.csv")]
    _check(output, force, inputs=[pairs, *kept])
    _write(rt.link.resolve(pairs, tokens), output, force)


def _check(
    output: Path, force: bool, *, figure: Path | None = None, inputs: Sequence[Path] = ()
) -> None:
    from reticent.io.output import FIGURE_ENDINGS, check_target

    check_target(output, force=force, inputs=inputs)
    if figure:
        check_target(figure, force=force, endings=FIGURE_ENDINGS)


def _write(result: "Result", output: Path, force: bool) -> None:
    from reticent.io.output import save_table

    save_table(result.table, output, force=force, text_columns=("left_id", "right_id"))
    print(result.summary())


def _write_links(links: "Links", output: Path, figure: Path | None, force: bool) -> None:
    _write(links, output, force)
    if figure:
        links.plot().save(figure, force=force)
