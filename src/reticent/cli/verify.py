"""`reticent verify`."""

from pathlib import Path

import reticent as rt


def command(folder: Path, /) -> None:
    """Recount a release's guarantee from its files.

    Exits with 1 if a file was edited or the guarantee fails. Example:

    ```
    reticent verify 2027-q1
    ```

    Parameters
    ----------
    folder
        The folder that `release` wrote, or its `share/` alone.
    """
    print(rt.verify(folder).summary())
