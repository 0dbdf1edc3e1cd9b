"""anonlink's matching of filters that clkhash encodes."""

from io import StringIO
from pathlib import Path
from typing import Any

import anonlink
import numpy as np
from bitarray import bitarray
from clkhash import clk
from clkhash.comparators import NgramComparison
from clkhash.field_formats import (
    BitsPerFeatureStrategy,
    FieldHashingProperties,
    Ignore,
    StringSpec,
)
from clkhash.schema import Schema

from benchmarks.harness.timing import once, warm

THRESHOLD = 0.8


def _encode(path: str, workers: int | None = None) -> list[bitarray]:
    """Bigrams for text, placed characters for dates and codes, and 200 or 100 bits a field."""

    def field(name: str, size: int, bits: int) -> StringSpec:
        grams = NgramComparison(size, positional=size == 1)
        return StringSpec(name, FieldHashingProperties(grams, BitsPerFeatureStrategy(bits)))

    fields = [
        Ignore("id"),
        field("given_name", 2, 200),
        field("surname", 2, 200),
        field("date_of_birth", 1, 200),
        field("postcode", 1, 100),
        field("suburb", 2, 100),
    ]
    text = StringIO(Path(path).read_text("utf-8"))
    return clk.generate_clk_from_csv(
        text, "secret", Schema(fields, 1024), progress_bar=False, max_workers=workers
    )


def _candidates(files: list[list[bitarray]]) -> Any:
    return anonlink.candidate_generation.find_candidate_pairs(
        files, anonlink.similarities.dice_coefficient_accelerated, THRESHOLD
    )


def encode(data: str) -> float:
    """One run, with as many processes as clkhash chooses."""
    return once(lambda: _encode(data)).seconds


def dice(left: str, right: str, repeats: int) -> dict[str, Any]:
    """All pairs of the filters in two .npy files: the time, and how many reach the threshold."""

    def filters(path: str) -> list[bitarray]:
        return [bitarray(buffer=row.tobytes()).copy() for row in np.load(path)]

    files = [filters(left), filters(right)]
    seconds, found = warm(lambda: _candidates(files), repeats)
    return {"seconds": seconds, "pairs": len(found[0])}


def link(left: str, right: str) -> list[list[int]]:
    """The rows of each linked pair."""
    groups = anonlink.solving.greedy_solve(_candidates([_encode(left, 1), _encode(right, 1)]))
    return [[row for _, row in sorted(group)] for group in groups]
