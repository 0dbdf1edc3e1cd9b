"""What a part of a suite is given, and how it fails."""

import os
from dataclasses import dataclass
from pathlib import Path


class BenchmarkError(Exception):
    """A benchmark cannot run, or the two sides disagree, so that its figures would be void."""


@dataclass(frozen=True)
class Run:
    """The settings of one part. `work` is an empty folder, removed when the part ends."""

    quick: bool
    repeats: int
    work: Path

    def data(self, relative: str) -> Path:
        """A file or folder of the public data."""
        if not (root := os.environ.get("RETICENT_DATA")):
            raise BenchmarkError("Set RETICENT_DATA to the folder of public data.")
        path = Path(root).resolve() / relative
        if not path.exists():
            raise BenchmarkError(f"RETICENT_DATA holds no {relative}.")
        return path
