"""The form of a comparison with the library that a user would pick instead."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.cases.case import Case
from benchmarks.cases.inputs import Inputs


@dataclass(frozen=True)
class Peer:
    """The same job in another library, from the same input to the same kind of answer."""

    library: str
    """The name that it is installed under. The row is left out where it is not installed."""
    prepare: Callable[[Inputs], Callable[[], Any]]
    """Returns the call to time. What it takes to make that is not timed."""
    agree: Callable[[Any, Any], bool] | None = None
    """Is given our answer and theirs, where the two must match."""
    ours: Case | None = None
    """Our side, where the function's usual case asks for other work than the library does."""
    note: str = ""
