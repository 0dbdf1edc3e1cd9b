"""What libraries raise at a damaged file or a full disk."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

MALFORMED = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    pl.exceptions.PanicException,
    pl.exceptions.PolarsError,
)
"""From computing with stored values that are not as they were written."""


@contextmanager
def os_errors() -> Iterator[None]:
    """Raise a failed write as an `OSError` with its reason, which Polars gives only as text."""
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
        raise
