"""`reticent verify`."""

from pathlib import Path

import reticent as rt
from reticent.cli.options import Spark


def command(out_dir: Path, /, *, spark: Spark = None) -> None:
    """Recount a release's guarantee from its files.

    Exits with 1 if a file was edited or the guarantee fails.

    For example:

    ```
    reticent verify 2027-q1
    ```

    Parameters
    ----------
    out_dir
        The folder that `release`, `tabulate`, `synthesize` or `link encode` wrote, or that a plan
        or hidden baskets were shared to; or its `share/` alone.
    """
    print(rt.verify(out_dir, spark=spark).summary())
