"""`reticent budget`."""

from pathlib import Path

from cyclopts import App

from reticent.cli.options import Sheet

command = App(
    name="budget",
    help="""Keep the lasting privacy budget that `query` and `synthesize` spend.

For example:

```
reticent budget create visits.ledger --schema schema.toml --epsilon 3
```""",
)


@command.command
def create(ledger: Path, /, *, schema: Path, epsilon: float, delta: float = 0.0) -> None:
    """Grant a budget in a new ledger.

    An existing one is never replaced.

    For example:

    ```
    reticent budget create visits.ledger --schema schema.toml --epsilon 3 --delta 1e-6
    ```

    Parameters
    ----------
    ledger
        The file to make. Keep one for each set of people.
    schema
        A TOML file of public knowledge: the person column, and each column's values or bounds.
    epsilon
        The most privacy loss that all releases together may cause.
    delta
        The chance that the promise fails. Keep it far below 1 in the number of people.
    """
    from reticent.dp.ledger import Ledger

    made = Ledger.create(ledger, schema=schema, epsilon=epsilon, delta=delta)
    print(f"Wrote {ledger}, with a budget of {made.granted}.")


@command.command
def show(ledger: Path, /) -> None:
    """Show the grant, every charge and what is left.

    For example:

    ```
    reticent budget show visits.ledger
    ```

    Parameters
    ----------
    ledger
        The ledger's file.
    """
    from reticent.cli.printing import print_whole
    from reticent.dp.ledger import Ledger

    print_whole(Ledger.open(ledger).statement())


@command.command
def check(data: Path, /, *, ledger: Path, sheet: Sheet = None) -> None:
    """For the holder alone: what is unparsable, clipped or capped.

    It is free and exact.

    For example:

    ```
    reticent budget check visits.csv --ledger visits.ledger
    ```

    Parameters
    ----------
    data
        The table.
    ledger
        The ledger whose schema it is read by.
    """
    from reticent.cli.printing import print_whole
    from reticent.dp import checking
    from reticent.dp.ledger import Ledger

    print_whole(checking.check(data, ledger=Ledger.open(ledger, sheet=sheet)))
