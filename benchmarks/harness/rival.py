"""Calling a rival in its own Python, since rivals pin libraries that clash with ours."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness.process import Command, process


@dataclass(frozen=True)
class Rival:
    """The functions of `benchmarks/rivals/<name>.py`. Arguments and results travel as JSON."""

    name: str
    python: Path
    label: str

    def command(self, function: str, /, **arguments: Any) -> Command:
        """The command that makes the call, for `process` and `whole_process`."""
        return _command(self.python, f"benchmarks.rivals.{self.name}", function, arguments)

    def call(self, function: str, /, **arguments: Any) -> Any:
        """What the function returns. It times itself, with `harness.timing`."""
        return json.loads(process(self.command(function, **arguments)).output)


def find_rival(name: str, distribution: str | None = None) -> Rival | None:
    """The rival whose Python `<NAME>_PYTHON` names, or None when that is unset.

    `distribution` is the name it is installed under, where that differs.
    """
    if not (setting := os.environ.get(f"{name.upper()}_PYTHON")):
        return None
    python = Path(setting).absolute()
    installed = distribution or name
    query = _command(python, "importlib.metadata", "version", {"distribution_name": installed})
    return Rival(name, python, f"{installed} {json.loads(process(query).output)}")


def _command(python: Path, module: str, function: str, arguments: dict[str, Any]) -> Command:
    encoded = json.dumps(arguments, default=os.fspath)
    return [python, "-m", "benchmarks.harness._worker", module, function, encoded]
