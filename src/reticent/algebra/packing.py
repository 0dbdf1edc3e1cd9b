"""Results as JSON and Parquet. Nothing is pickled, and only our own data classes are rebuilt."""

import json
from dataclasses import fields, is_dataclass
from fractions import Fraction
from importlib import import_module
from types import MappingProxyType
from typing import Any

import numpy as np
import polars as pl


class UnpackableError(Exception):
    """The value holds something else, such as a fitted estimator."""


def pack(value: Any, frames: list[pl.DataFrame]) -> Any:
    """A value as JSON that refers to `frames`, which gains its tables and arrays."""

    def stored(frame: pl.DataFrame) -> int:
        if pl.Object in frame.dtypes:
            raise UnpackableError
        frames.append(frame)
        return len(frames) - 1

    if isinstance(value, np.number | np.bool_):
        value = value.item()
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is Fraction:
        return ["fraction", str(value)]
    if kind is pl.DataFrame:
        return ["frame", stored(value)]
    if kind is pl.Series:
        return ["series", stored(value.to_frame())]
    if kind is np.ndarray and value.dtype.kind in "biuf":
        return ["array", stored(pl.DataFrame({"cells": value.ravel()})), value.shape]
    if kind.__name__ == "csr_array":
        return ["sparse", pack((value.data, value.indices, value.indptr), frames), value.shape]
    if (kind.__module__, kind.__name__) == ("reticent.dp.schema", "Schema"):
        return ["schema", json.dumps(value.model_dump(exclude_none=True), default=str)]
    if kind in (list, tuple):
        return [kind.__name__, [pack(item, frames) for item in value]]
    if kind in (dict, MappingProxyType):
        return ["dict", [[pack(key, frames), pack(item, frames)] for key, item in value.items()]]
    if kind.__module__.startswith("reticent.") and (names := _fields(kind)) is not None:
        parts = {name: pack(getattr(value, name), frames) for name in names}
        return ["class", kind.__module__, kind.__name__, parts]
    raise UnpackableError


def unpack(packed: Any, frames: list[pl.DataFrame]) -> Any:
    match packed:
        case ["frame", at]:
            return frames[at]
        case ["series", at]:
            return frames[at].to_series()
        case ["array", at, shape]:
            return frames[at].to_series().to_numpy(writable=True).reshape(shape)
        case ["fraction", text]:
            return Fraction(text)
        case ["sparse", parts, shape]:
            from scipy.sparse import csr_array

            return csr_array(unpack(parts, frames), tuple(shape))
        case ["schema", text]:
            from reticent.dp.schema import Schema

            return Schema.read(json.loads(text))
        case ["list", items]:
            return [unpack(item, frames) for item in items]
        case ["tuple", items]:
            return tuple(unpack(item, frames) for item in items)
        case ["dict", pairs]:
            return {unpack(key, frames): unpack(item, frames) for key, item in pairs}
        case ["class", str(module), name, parts] if module.startswith("reticent."):
            kind = getattr(import_module(module), name)
            if kind.__module__ == module and _fields(kind) is not None:
                return kind(**{key: unpack(part, frames) for key, part in parts.items()})
        case None | int() | float() | str():
            return packed
    raise UnpackableError


def _fields(kind: type) -> list[str] | None:
    if is_dataclass(kind):
        return [field.name for field in fields(kind) if field.init]
    return list(kind._fields) if issubclass(kind, tuple) and hasattr(kind, "_fields") else None
