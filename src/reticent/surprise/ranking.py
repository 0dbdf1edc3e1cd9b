"""What the miners share: showing patterns one by one, and measuring each as it is shown."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

import polars as pl

from reticent.core.arguments import require_number
from reticent.core.errors import InputError
from reticent.core.limits import MAX_SURPRISES
from reticent.surprise.beliefs import Beliefs

Held = TypeVar("Held", bound=Beliefs[Any, Any])
Pattern = TypeVar("Pattern")


def require_top(top: int) -> int:
    require_number("top", top, least=1, most=MAX_SURPRISES, whole=True)
    return int(top)


def require_beliefs(beliefs: object, kind: type, **priors: object) -> None:
    """Beliefs that are passed in have their prior already."""
    if not isinstance(beliefs, kind):
        raise InputError(f"beliefs must be {kind.__name__}, not {type(beliefs).__name__}.")
    if given := [name for name, value in priors.items() if value is not None]:
        raise InputError(f"Give beliefs or {given[0]}, not both.")


def shown(
    patterns: Iterable[Pattern], beliefs: Held, top: int, length: Callable[[Pattern], float]
) -> tuple[tuple[Pattern, ...], pl.DataFrame, Held]:
    """The first patterns, their measures, and the beliefs of someone who has seen them."""
    found, bits = tuple(islice(patterns, top)), []
    for pattern in found:
        bits.append(beliefs.information(pattern))
        beliefs = beliefs.update(pattern)
    return found, measures(bits, map(length, found)), beliefs


def measures(information: Iterable[float], description: Iterable[float]) -> pl.DataFrame:
    """`step` counts from 1, and stays with its pattern when a table is sorted."""
    columns = {"information": list(information), "description": list(description)}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.Float64)).with_columns(
        interestingness=pl.col("information") / pl.col("description"),
        step=pl.int_range(1, pl.len() + 1),
    )
