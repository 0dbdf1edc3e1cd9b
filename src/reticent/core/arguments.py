"""Checks of the arguments that users pass, with one wording for all."""

import math
from collections.abc import Collection, Iterable
from numbers import Real
from typing import TypeGuard

from reticent.core.errors import InputError, suggestion


def is_finite_number(value: object) -> TypeGuard[Real]:
    """Whether a float can hold it. A whole number can be too large for that."""
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False


def require_number(
    name: str,
    value: object,
    *,
    least: float = -math.inf,
    most: float = math.inf,
    above: float = -math.inf,
    whole: bool = False,
) -> None:
    if is_finite_number(value):
        number = float(value)
        in_range = least <= number <= most and number > above
        if in_range and (not whole or number.is_integer()):
            return
    limits = {"at least": least, "above": above, "at most": most}
    wanted = " and ".join(f"{word} {at:,.12g}" for word, at in limits.items() if math.isfinite(at))
    kind = "a whole number" if whole else "a number"
    raise InputError(f"{name} must be {kind}{wanted and ', ' + wanted}; it is {value!r}.")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}. {suggestion(str(value), choices)}")


def names(columns: str | Iterable[str] | None) -> tuple[str, ...]:
    """Column names given as one name, several, or none."""
    return (columns,) if isinstance(columns, str) else tuple(columns if columns is not None else ())
