"""`reticent compare`."""

from pathlib import Path

import reticent as rt
from reticent.cli.options import (
    Names,
)
from reticent.core.errors import InputError


def command(recipe: Path, /, *, data: Path | None = None, k: Names = ()) -> None:
    """Set a few good releases side by side.

    Shows each one's risk, loss and findings, and the recipe line that chooses it. Nothing is
    released.

    For example:

    ```
    reticent compare recipe.toml --k 5,11,20
    ```

    Parameters
    ----------
    recipe
        The recipe to start from.
    data
        A file to use in place of the recipe's `data`.
    k
        The thresholds to try, separated by commas. By default, those next to the recipe's.
    """
    if not all(map(str.isdecimal, k)):
        raise InputError("--k takes whole numbers separated by commas, such as 5,11,20.")
    print(rt.compare(recipe, data=data, k=[int(each) for each in k]).summary())
