"""What every model of an analyst's beliefs offers, and how one is stored."""

import hashlib
import json
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np
import polars as pl

from reticent import surprise
from reticent.core.arguments import require_number
from reticent.core.errors import InputError
from reticent.handover.manifest import FORMAT_VERSION, require_version
from reticent.io.output import drafted
from reticent.io.source import PathLike, existing_file

Pattern = TypeVar("Pattern")
Data = TypeVar("Data")

BIT = math.log(2)
"""In natural units."""


@dataclass(frozen=True, eq=False, repr=False)
class Beliefs(ABC, Generic[Pattern, Data]):
    """A distribution over data sets: the one of maximum entropy that meets some expectations.

    Beliefs that were fitted to data are as private as the data.
    """

    prior: str
    """The expectations, in words."""
    known: tuple[Pattern, ...]
    """The patterns that were declared or shown since."""

    @abstractmethod
    def information(self, pattern: Pattern) -> float:
        """What the pattern would tell, in bits."""

    @abstractmethod
    def update(self, pattern: Pattern) -> Self:
        """The beliefs of someone who has also seen this pattern."""

    @abstractmethod
    def sample(self, *, seed: int = 0) -> Data:
        """A data set that would come as no surprise."""

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a JSON file for `read`."""
        body = _plain(self)
        stored = {"format_version": FORMAT_VERSION, "sha256": _digest(body), "beliefs": body}
        with drafted(Path(path), force=force, endings=(".json",)) as draft:
            draft.write_text(json.dumps(stored), "utf-8")

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read what `save` wrote. `Beliefs.read` takes beliefs of any kind."""
        file = existing_file(path)
        try:
            stored = json.loads(file.read_bytes())
            digest = stored["sha256"]
            require_version(stored, file)
            intact = digest == _digest(stored["beliefs"])
            if intact and isinstance(beliefs := _rebuilt(stored["beliefs"]), cls):
                return beliefs
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            pass
        kind = "beliefs" if cls is Beliefs else cls.__name__
        raise InputError(
            f"{file.name} does not hold {kind} as Reticent saved them. Save them again."
        )

    def __repr__(self) -> str:
        count = len(self.known)
        return self.prior + (f", and knows {count:,} pattern{'s' * (count > 1)}" if count else "")


def generator(seed: int) -> np.random.Generator:
    require_number("seed", seed, least=0, whole=True)
    return np.random.default_rng(int(seed))


def positions(name: str, given: Any, count: int) -> Any:
    """Distinct positions among `count` rows or columns, in rising order."""
    places = np.asarray(given)
    if places.dtype == np.bool_ and places.shape == (count,):
        places = np.flatnonzero(places)
    whole = places.ndim == 1 and places.size and places.dtype.kind in "iu"
    if not whole or places.min() < 0 or places.max() >= count:
        raise InputError(f"{name} must be one or more positions from 0 to {count - 1:,}.")
    return (places if (places[1:] > places[:-1]).all() else np.unique(places)).astype(np.int64)


def _digest(body: object) -> str:
    return hashlib.sha256(json.dumps(body).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": value.ravel().tolist(), "type": value.dtype.name, "shape": value.shape}
    if isinstance(value, pl.Series):
        return {"series": value.to_list(), "name": value.name}
    if is_dataclass(value):
        parts = {part.name: _plain(getattr(value, part.name)) for part in fields(value)}
        return {"class": type(value).__name__, "parts": parts}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _rebuilt(plain: Any) -> Any:
    match plain:
        case {"array": cells, "type": "int64" | "int32" | "float64" | "bool" as kind}:
            return np.array(cells, kind).reshape(plain["shape"])
        case {"series": cells, "name": name}:
            return pl.Series(name, cells)
        case {"class": name, "parts": parts} if is_dataclass(getattr(surprise, name)):
            return getattr(surprise, name)(**{key: _rebuilt(part) for key, part in parts.items()})
        case list():
            return tuple(map(_rebuilt, plain))
        case dict():
            raise ValueError
    return plain
