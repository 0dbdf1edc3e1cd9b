"""What a stored result depends on: the contents of its inputs, its settings, and the code."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from reticent.algebra.settings import outline
from reticent.algebra.sources import Held, files_of
from reticent.algebra.steps import Body, Step, walk
from reticent.handover.manifest import checksum

_LIBRARIES = ("reticent", "numpy", "polars", "scikit-learn", "scipy")


class _UnknownError(Exception):
    """Something could change without the fingerprint's changing."""


@cache
def versions() -> str:
    """With a checksum of our own source, which can change while its version stays."""
    code = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        code.update(file.read_bytes())
    return json.dumps({name: version(name) for name in _LIBRARIES} | {"source": code.hexdigest()})


def state_of(path: Path) -> str:
    """The checksum of a file, or of the names in a folder."""
    if path.is_dir():
        names = sorted(file.name for file in path.iterdir() if file.is_file())
        return hashlib.sha256(repr(names).encode()).hexdigest()
    return checksum(path)


@dataclass(frozen=True)
class Fingerprints:
    """For one run: each file is read once."""

    value: Callable[[Step], Any]
    """Gives a protecting step's result. What was computed from one draw is not from another."""
    _steps: dict[str, str | None] = field(default_factory=dict)
    _files: dict[Path, str] = field(default_factory=dict)
    _held: dict[int, object] = field(default_factory=dict)

    def of(self, step: Step) -> str | None:
        """None for a step whose result cannot be known to be the same again."""
        if step.key not in self._steps:
            try:
                self._steps[step.key] = self._worked_out(step)
            except _UnknownError:
                self._steps[step.key] = None
        return self._steps[step.key]

    def files(self, step: Step) -> dict[str, str]:
        """A source's folder counts too, since it may gain a file."""
        paths = [file for each in walk([step]) for file in files_of(each)]
        paths += [each["data"] for each in step.sources() if isinstance(each["data"], Path)]
        return {str(path): self._file(path) for path in paths}

    def _file(self, file: Path) -> str:
        if file not in self._files:
            self._files[file] = state_of(file)
        return self._files[file]

    def _worked_out(self, step: Step) -> str:
        operator = step.operator
        if not operator.ours and operator.version is None:
            raise _UnknownError
        function = (operator.function.__module__, operator.function.__qualname__, operator.version)
        files = [(str(file), self._file(file)) for file in files_of(step)]
        facts = (versions(), function, files, outline(step.settings, self._other))
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def _other(self, value: Any) -> object:
        match value:
            case Step() if fingerprint := self.of(value):
                drawn = self.value(value).table if value.operator.protects else None
                return fingerprint, None if drawn is None else self._other(drawn)
            case Body():
                return [self._other(step) for step in (*value.variables, value.result)]
            case Held():
                if id(value) not in self._held:
                    spelt = repr(outline(value.data, self._other)).encode()
                    self._held[id(value)] = hashlib.sha256(spelt).hexdigest()
                return self._held[id(value)]
            case pl.DataFrame() if pl.Object not in value.dtypes:
                value.rechunk().write_parquet(written := BytesIO(), compression="uncompressed")
                return hashlib.sha256(written.getbuffer()).hexdigest()
            case type() if value.__module__.partition(".")[0] in (*_LIBRARIES, "builtins"):
                return value.__module__, value.__name__
        raise _UnknownError
