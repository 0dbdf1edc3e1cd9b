"""`reticent example`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reticent.cli.options import Force


def command(*, output: Annotated[Path, Parameter(alias="-o")], force: Force = False) -> None:
    """Write a made-up hospital table and a recipe to try.

    Example:

    ```
    reticent example -o demo
    ```

    Parameters
    ----------
    output
        The folder for `visits.csv` and `recipe.toml`.
    """
    from reticent.publish.example import write_example

    recipe = write_example(output, force)
    print(f"Wrote {output / 'visits.csv'} and its recipe. Next:")
    print(f"  reticent release {recipe} -o {output / 'release'}")
