"""`reticent surprise`."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from cyclopts import App, Parameter

from reticent import surprise
from reticent.cli.mine_options import PatternsFile, Reading
from reticent.cli.options import (
    Flag,
    Force,
    Missing,
    Names,
    Repeated,
    Sheet,
    name_lists,
)
from reticent.cli.patterns_output import WROTE, deliver

command = App(
    name="surprise",
    help="""Find what an analyst does not know yet.

    What is found is as private as the data.

    For example:

    ```
    reticent surprise tiles baskets.csv --top 20 -o tiles.csv
    ```
    """,
)

Top: TypeAlias = Annotated[int, Parameter(help="The number of patterns.")]
Figure: TypeAlias = Annotated[
    Path | None, Parameter(help="A picture of the patterns: .png, .svg or .pdf.")
]
Beliefs: TypeAlias = Annotated[
    Path | None, Parameter(help="Go on from the beliefs that an earlier run saved.")
]
SaveBeliefs: TypeAlias = Annotated[
    Path | None,
    Parameter(help="A .json file for the beliefs of someone who has seen the patterns."),
]


@command.command(sort_key=0)
def tiles(
    data: Path,
    /,
    *,
    top: Top = 10,
    prior: Literal["margins", "density"] | None = None,
    known: Repeated = (),
    noisy: Flag = False,
    min_count: int | None = None,
    min_length: int = 2,
    beliefs: Beliefs = None,
    save_beliefs: SaveBeliefs = None,
    reading: Reading | None = None,
    figure: Figure = None,
    output: PatternsFile = None,
    force: Force = False,
) -> None:
    """Find the sets of items that go together more than their popularity explains.

    For example:

    ```
    reticent surprise tiles baskets.csv --top 20 --known tea,milk -o tiles.csv
    ```

    Parameters
    ----------
    data
        A file of one basket a line, or a table.
    prior
        What the analyst knows: the baskets' sizes and the items' counts (margins, the default),
        or only the density.
    known
        An itemset that they know, separated by commas. Repeat the option for each.
    noisy
        Let a tile take in baskets that lack some of its items.
    min_count
        The fewest baskets in a tile. By default, as few as can be searched quickly.
    min_length
        The fewest items in a tile.
    """

    def find(earlier: Any) -> Any:
        return surprise.tiles(
            data, top=top, prior=prior, known=name_lists(known), beliefs=earlier, noisy=noisy,
            min_count=min_count, min_length=min_length, **asdict(reading or Reading()),
        )  # fmt: skip

    _run(find, data, beliefs, save_beliefs, figure, output, force)


@command.command(sort_key=1)
def communities(
    data: Path,
    /,
    *,
    top: Top = 10,
    prior: Literal["degrees", "density"] | None = None,
    blocks: str | None = None,
    assortative: str | None = None,
    known: Repeated = (),
    kind: Literal["dense", "sparse", "both"] = "dense",
    max_size: int = 500,
    directed: bool | None = None,
    missing: Missing = (),
    sheet: Sheet = None,
    beliefs: Beliefs = None,
    save_beliefs: SaveBeliefs = None,
    figure: Figure = None,
    output: PatternsFile = None,
    force: Force = False,
) -> None:
    """Find the sets of nodes with more edges among them than their degrees explain.

    For example:

    ```
    reticent surprise communities edges.txt --top 12 -o communities.csv
    ```

    Parameters
    ----------
    data
        A GML file, or a list with one edge a row.
    prior
        What the analyst knows: the degrees (the default), or only the density.
    blocks
        An attribute of the nodes. They know the edges between each two of its values.
    assortative
        An attribute of the nodes. They know the edges at each distance in it.
    known
        The nodes of a community that they know, separated by commas. Repeat the option for each.
    kind
        Whether to look for more edges than expected, for fewer, or for both.
    max_size
        The most nodes in a community.
    directed
        Whether an edge leads one way. By default only if a GML file says so.
    """

    def find(earlier: Any) -> Any:
        graph = surprise.read_graph(data, directed=directed, missing=missing, sheet=sheet)
        return surprise.communities(
            graph, top=top, prior=prior, blocks=blocks, assortative=assortative,
            known=name_lists(known), beliefs=earlier, kind=kind, max_size=max_size,
        )  # fmt: skip

    _run(find, data, beliefs, save_beliefs, figure, output, force)


@command.command(sort_key=2)
def subgroups(
    data: Path,
    /,
    *,
    target: Names,
    top: Top = 10,
    kind: Literal["mean", "spread", "both"] = "mean",
    columns: Names = (),
    ignore: Names = (),
    categorical: Names = (),
    known: Names = (),
    max_length: int = 3,
    min_count: int = 10,
    bins: int = 5,
    missing: Missing = (),
    sheet: Sheet = None,
    beliefs: Beliefs = None,
    save_beliefs: SaveBeliefs = None,
    figure: Figure = None,
    output: PatternsFile = None,
    force: Force = False,
) -> None:
    """Find the groups of rows in which some numbers have a surprising mean or spread.

    For example:

    ```
    reticent surprise subgroups visits.csv --target cost,days --known age -o subgroups.csv
    ```

    Parameters
    ----------
    data
        A table.
    target
        The columns of numbers, separated by commas.
    kind
        Whether to look for surprising means, spreads, or both.
    columns
        The columns that give conditions. By default, all but the targets.
    ignore
        Columns that give none.
    categorical
        Columns whose numbers are codes, to be matched and not cut.
    known
        Columns whose effect the analyst knows.
    max_length
        The most conditions in a subgroup.
    min_count
        The fewest rows in one.
    bins
        The number of parts into which a column of numbers is cut.
    """

    def find(earlier: Any) -> Any:
        return surprise.subgroups(
            data, target=target, top=top, kind=kind, columns=columns, ignore=ignore,
            categorical=categorical, known=known, beliefs=earlier, max_length=max_length,
            min_count=min_count, bins=bins, missing=missing, sheet=sheet,
        )  # fmt: skip

    _run(find, data, beliefs, save_beliefs, figure, output, force)


def _run(
    find: Callable[[Any], Any],
    data: Path,
    beliefs: Path | None,
    save_beliefs: Path | None,
    figure: Path | None,
    output: Path | None,
    force: bool,
) -> None:
    from reticent.core.errors import InputError
    from reticent.io.output import FIGURE_ENDINGS, check_target
    from reticent.io.write import FORMATS

    wanted = ((output, FORMATS), (figure, FIGURE_ENDINGS), (save_beliefs, (".json",)))
    for path, endings in wanted:
        if path:
            check_target(path, force=force, inputs=[data], endings=endings)
    if output and output.resolve() in [path.resolve() for path in (beliefs, save_beliefs) if path]:
        raise InputError(f"{output} cannot hold both the patterns and the beliefs. Rename one.")
    found = find(beliefs and surprise.Beliefs.read(beliefs))
    deliver(found.summary(), found.table, output, force)
    if save_beliefs:
        found.beliefs.save(save_beliefs, force=force)
        print(WROTE.format(save_beliefs))
    if figure:
        found.plot().save(figure, force=force)
        print(WROTE.format(figure))
