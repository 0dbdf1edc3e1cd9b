"""Fitting any hierarchy to a column."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.columns import Encoded, factorize
from reticent.core.errors import InputError, suggestion
from reticent.hierarchies.bands import bands
from reticent.hierarchies.categories import category
from reticent.hierarchies.diagnoses import icd9, icd10
from reticent.hierarchies.guessing import guess, judge
from reticent.hierarchies.hierarchy import BUILTINS, Hierarchy, HierarchyLike, builtin_named
from reticent.hierarchies.ladder import Ladder
from reticent.hierarchies.matching import fit_tree
from reticent.hierarchies.periods import periods
from reticent.hierarchies.prefixes import prefix, us_zip
from reticent.hierarchies.sketch import UNCHANGED, Sketch, Step, assemble

__all__ = ["fit", "guess"]

_WITH_OPTIONS: dict[str, Callable[[Encoded, Hierarchy], Sketch]] = {
    "age": bands,
    "number": bands,
    "date": periods,
}
_PLAIN: dict[str, Callable[[Encoded], Sketch]] = {
    "us-zip": us_zip,
    "prefix": prefix,
    "icd9": icd9,
    "icd10": icd10,
    "category": category,
}


def fit(
    hierarchy: HierarchyLike,
    column: Encoded,
    *,
    missing: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> Ladder:
    """Label a column's values at every level of a hierarchy.

    A text is a built-in hierarchy's name or else a file; None is the built-in one that suits
    the values. Values and leaves listed in `missing` are the missing value. The built-in levels
    that `keep` describes stay even if they merge nothing, or everything.
    """
    missing = [text.strip() for text in missing]
    if not missing or not column.values.is_in(missing).any():
        return _fit(hierarchy, column, missing, keep)
    codes, values = factorize(column.values.replace(list(set(missing)), None))
    ladder = _fit(
        hierarchy, replace(column, codes=codes[column.codes], values=values), missing, keep
    )
    return replace(
        ladder,
        column=column,
        levels=tuple(replace(level, codes=level.codes[codes]) for level in ladder.levels),
        leaf_order=np.argsort(np.argsort(ladder.leaf_order)[codes], kind="stable").astype(np.int32),
    )


def _fit(
    wanted: HierarchyLike, column: Encoded, missing: Sequence[str], keep: Sequence[str]
) -> Ladder:
    if wanted is None:
        wanted, strays = judge(column)
        if strays.any():
            return assemble(column, wanted, _around(strays, Hierarchy(wanted), column), keep)
    hierarchy = _resolve(wanted, column.name)
    if hierarchy.tree is not None:
        return fit_tree(hierarchy.tree.with_missing(missing), column)
    return assemble(column, hierarchy.kind, _sketch(hierarchy, column), keep)


def _sketch(hierarchy: Hierarchy, column: Encoded) -> Sketch:
    if not column.values.count():
        none = np.zeros(0, np.int32)
        return Sketch(none, [Step(none, column.values.clear(), UNCHANGED)])
    if hierarchy.kind in _PLAIN:
        return _PLAIN[hierarchy.kind](column)
    return _WITH_OPTIONS[hierarchy.kind](column, hierarchy)


def _around(strays: Mask, hierarchy: Hierarchy, column: Encoded) -> Sketch:
    """Coarsen all but a few stray words, such as "refused" among ages, which stay as they are."""
    usual = np.append(~strays, False)[column.codes]
    sketch = _sketch(hierarchy, column.take(np.flatnonzero(usual)))
    words = column.values.drop_nulls().filter(strays)

    def widened(codes: Codes | Ints, size: int) -> Ints:
        every = size + np.cumsum(strays) - 1
        every[~strays] = codes
        return every

    return Sketch(
        widened(sketch.leaves, int(sketch.leaves.max()) + 1),
        [
            Step(widened(codes, len(labels)), pl.concat([labels, words]), description)
            for codes, labels, description in sketch.steps
        ],
    )


def _resolve(wanted: object, column: str) -> Hierarchy:
    if isinstance(wanted, Hierarchy):
        return wanted
    if not isinstance(wanted, str | PathLike):
        raise InputError(
            f"The hierarchy of column {column!r} must be a built-in one's name, a file or a "
            f"Hierarchy, not a {type(wanted).__name__}. For a list of rows, use "
            "Hierarchy.from_rows."
        )
    if isinstance(wanted, str) and builtin_named(wanted):
        return Hierarchy.builtin(wanted)
    path = Path(wanted)
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path's, it takes a name that is too long
        beside = [file.name for file in path.parent.glob(f"*{path.suffix}")] if path.suffix else []
        raise InputError(
            f"The hierarchy {str(wanted)!r} of column {column!r} is neither a built-in one nor a "
            f"file. {suggestion(path.name, [*BUILTINS, *sorted(beside)])}"
        )
    return Hierarchy.read(path)
