"""The `prefix` and `us-zip` hierarchies: ever fewer leading characters."""

import os.path

import numpy as np
import polars as pl

from reticent.core.columns import Encoded
from reticent.core.text import folded
from reticent.hierarchies.sketch import (
    UNCHANGED,
    Sketch,
    Step,
    commonest_spellings,
    distinct,
    refuse,
)

_MOST_STEPS = 5
_LONGEST_TRIED = 24


def prefix(column: Encoded) -> Sketch:
    text = column.values.drop_nulls()
    keys = folded(text)
    if not (text == text.str.to_lowercase()).all():
        keys = keys.str.to_uppercase()
    leaves, keys = distinct(keys)
    steps = [Step(leaves, commonest_spellings(column, leaves), UNCHANGED)]
    sizes = keys.str.len_chars().to_numpy()
    # One star per hidden character, unless that would tell values apart by their length.
    width = int(sizes[0]) if sizes.min() == sizes.max() else 0
    heads = steps[0].then(keys, "")
    for length in _useful_lengths(keys):
        heads = _cut(heads, length)
        starred = heads.labels + "*" * max(1, width - length)
        labels = starred.zip_with(heads.labels.str.len_chars() == length, heads.labels)
        # A spreadsheet would take these for formulas.
        labels = labels.str.replace(r"^([=+\-@])", "like ${1}")
        steps.append(heads.then(labels, _first(length, "character")))
    return Sketch(leaves, steps)


def _cut(step: Step, length: int) -> Step:
    """Shorten sorted labels, and merge those that become equal."""
    heads = step.labels.str.head(length)
    new = heads.ne_missing(heads.shift())
    return Step((np.cumsum(new.to_numpy()) - 1)[step.codes], heads.filter(new), "")


def _first(length: int, unit: str) -> str:
    return f"first {length} {unit}s" if length > 1 else f"first {unit}"


def _useful_lengths(keys: pl.Series) -> list[int]:
    """Lengths, longest first, at which the number of prefixes grows by like factors."""
    shared = len(os.path.commonprefix([keys[0], keys[-1]]))  # noqa: RUF071
    lengths: dict[int, int] = {}
    for length in range(shared + 1, shared + _LONGEST_TRIED):
        heads = keys.str.head(length)
        count = int(heads.ne_missing(heads.shift()).sum())
        if count == len(keys):
            break
        lengths[count] = length
    counts = np.array(list(lengths))
    if len(counts) > _MOST_STEPS:
        targets = np.linspace(np.log(counts[0]), np.log(counts[-1]), _MOST_STEPS)
        counts = np.unique(counts[np.abs(np.log(counts) - targets[:, None]).argmin(axis=1)])
    return [lengths[count] for count in counts[::-1]]


def parse_zips(text: pl.Series) -> pl.Series:
    """Each ZIP code as `01104` or `01104-1234`, with lost zeros restored; otherwise null."""
    parts = text.str.extract_groups(
        r"^(?<zip>[0-9]{3,5}|0)(?:\s*[-– ]?\s*(?<plus>[0-9]{4})|-|[.,]0+|)(?:\.0+)?$"
    ).struct.unnest()
    code = pl.concat_str(pl.col("zip").str.zfill(5), "plus", separator="-", ignore_nulls=True)
    # Five digits are a whole code, never 0 and four more.
    whole = text.str.extract(r"^([0-9]{5})(?:[.,]0+)?$")
    return whole.fill_null(parts.select(code).to_series().replace("", None))


def us_zip(column: Encoded) -> Sketch:
    zips = parse_zips(column.values.drop_nulls())
    refuse(column, zips.is_null().to_numpy(), "a US ZIP code")
    leaves, zips = distinct(zips)
    heads = Step(leaves, zips, UNCHANGED)
    steps = [heads]
    for length in range(5, 0, -1):
        heads = _cut(heads, length)
        steps.append(heads.then(heads.labels + "*" * (5 - length), _first(length, "digit")))
    return Sketch(leaves, steps)
