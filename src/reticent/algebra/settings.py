"""Telling settings, which are public, from arguments that may hold data."""

import hashlib
from collections.abc import Callable
from dataclasses import fields
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

_SINGLE = (type(None), bool, int, float, str, range, date, timedelta, Decimal, Fraction, PurePath)
_OUR_SETTINGS = {"Condition", "Hierarchy", "Tree", "Quasi", "Model", "Noise", "Transition"}


def outline(value: Any, other: Callable[[Any], object]) -> object:
    """An argument as nested plain values. `other` stands in for all that is not a setting."""
    if type(value) is str:
        return value
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, _SINGLE):
        return value
    if isinstance(value, list | tuple):
        return [outline(item, other) for item in value]
    if isinstance(value, set | frozenset):
        return "set", sorted((outline(item, other) for item in value), key=repr)
    if isinstance(value, dict):
        return "dict", [(outline(key, other), outline(item, other)) for key, item in value.items()]
    if (parts := _parts(value)) is not None:
        return type(value).__module__, type(value).__name__, outline(parts, other)
    return ("other", other(value))


def _parts(value: Any) -> dict[str, Any] | None:
    package = type(value).__module__.partition(".")[0]
    if package == "reticent" and type(value).__name__ == "Ledger":
        return {"name": value.path.as_uri(), "schema": repr(value.schema), "of": str(value.granted)}
    if package == "reticent" and _OUR_SETTINGS & {base.__name__ for base in type(value).__mro__}:
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        if type(value).__name__ in ("Tree", "Transition"):
            return {name: _listed(part) for name, part in parts.items()}
        return parts
    is_estimator = package == "sklearn" and hasattr(value, "get_params")
    # What an estimator has learnt is in attributes that end in an underscore.
    if is_estimator and not any(name.endswith("_") for name in vars(value)):
        return dict(value.get_params(deep=False))
    return None


def _listed(part: Any) -> Any:
    """The arrays of a hierarchy or a transition are settings, unlike any others."""
    if isinstance(part, np.ndarray):
        return part.shape, hashlib.sha256(part.tobytes()).hexdigest()
    if isinstance(part, pl.Series):
        return hashlib.sha256(part.to_frame().write_json().encode()).hexdigest()
    return [_listed(item) for item in part] if isinstance(part, tuple) else part


def unsettled(value: Any) -> list[Any]:
    """Everything in an argument that is not a setting."""
    others: list[Any] = []
    outline(value, others.append)
    return others
