"""Back at a holder: tokens into its own ids."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import polars as pl

from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.handover.staging import INTERNAL
from reticent.io.load import TableLike, load
from reticent.io.numbers import parse_numbers
from reticent.io.source import PathLike
from reticent.io.write import read_written
from reticent.link.holder import Encoding
from reticent.link.matching import Hits, Links
from reticent.report.words import count

Tokens: TypeAlias = Encoding | PathLike
TOKENS = "tokens.csv"
_SIDES = ("left", "right")


@dataclass(frozen=True, eq=False, repr=False)
class Resolved(Result):
    """The linker's pairs, with a holder's own ids beside its tokens."""

    table: pl.DataFrame
    """The pairs that hold one of these tokens, with `left_id`, `right_id` or both added."""

    def summary(self) -> str:
        return f"Put ids to {count(len(self.table), 'pair')}."


def resolve(
    pairs: Links | Hits | TableLike, own: Tokens | Sequence[Tokens], reference: Tokens | None = None
) -> Resolved:
    """Put a holder's ids beside its tokens. Other holders' tokens stay tokens.

    Args:
        pairs: What the linker returned.
        own: What `encode` returned, the folder that it wrote, or its `tokens.csv`. A holder
            of several files gives a list.
        reference: The same for a reference list, whose owner has handed over its tokens.
    """
    table = load(pairs.table if isinstance(pairs, Links | Hits) else pairs, expect=_SIDES)
    frame = table.frame.rename({table.resolve(side): side for side in _SIDES})
    frame = frame.with_columns(pl.col(*_SIDES).cast(pl.String).str.to_lowercase())
    for name, kind in (("score", pl.Float64), ("group", pl.Int64)):
        if name in frame and not frame[name].dtype.is_numeric():
            frame = frame.with_columns(parse_numbers(frame[name].cast(pl.String)).cast(kind))
    sources = list(own) if isinstance(own, list | tuple) and own else [own]
    known = pl.concat(map(_tokens, sources + [reference] * (reference is not None))).unique("token")
    ids = [
        frame[side].replace_strict(known["token"], known["id"], default=None).alias(f"{side}_id")
        for side in _SIDES
    ]
    if len(frame) and not (ids := [side for side in ids if side.count()]):
        raise InputError(
            "None of the pairs holds one of these tokens. Each run of `link encode` draws new "
            "ones: use the folder whose share/ went to the linker."
        )
    ours = pl.any_horizontal(pl.col(side.name).is_not_null() for side in ids)
    return Resolved(frame.with_columns(ids).filter(ours))


def _tokens(source: object) -> pl.DataFrame:
    if isinstance(source, Encoding):
        return source.table
    if not isinstance(source, str | os.PathLike):
        raise InputError("Give what `link.encode` returned, or the folder that its `share` wrote.")
    places = (Path(source), Path(source, TOKENS), Path(source, INTERNAL, TOKENS))
    path = next(filter(os.path.isfile, places), None)
    if path is None or (tokens := read_written(path)).columns != ["token", "id"]:
        raise InputError(f"{source} holds no {TOKENS}. Name the folder that `link encode` wrote.")
    # An id that looks like a formula was written behind an apostrophe.
    return tokens.cast(pl.String).with_columns(
        pl.col("id").str.replace(r"^'([=+\-@＝＋－＠])", "${1}")
    )
