"""Fitting a user's own hierarchy: finding each value among its leaves."""

import re

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.columns import Encoded
from reticent.core.errors import InputError, listed
from reticent.core.text import folded, folded_name
from reticent.hierarchies.ladder import Ladder, Level
from reticent.hierarchies.sketch import EXACT_NUMBERS, HIDDEN, STAR, UNCHANGED, hidden
from reticent.hierarchies.tree import Tree
from reticent.io.numbers import parse_numbers

_HEADING = re.compile(r"(level|lvl) ?[01]|leaf|leaves|values?|original( values?)?")


def fit_tree(tree: Tree, column: Encoded) -> Ladder:
    leaves = _find(column.values.drop_nulls(), tree.labels[0].drop_nulls())
    first = int(tree.rows.argmin())
    if first not in leaves and _is_header(tree, first, column.name):
        return fit_tree(tree.only(np.arange(len(tree)) != first), column)
    if (absent := np.flatnonzero(leaves < 0)).size:
        raise InputError(
            f"{column.where(absent[0])}: {tree.source} has no row for "
            f"{listed(column.values.gather(absent), most=30)}. Add a row for each, or list those "
            "that mean 'no answer' in missing = [...]."
        )
    unplaced = column.has_missing and not tree.labels[0].has_nulls()
    if column.has_missing and not unplaced:
        leaves = np.append(leaves, len(tree) - 1)
    levels = [_level(tree, level, leaves, unplaced) for level in range(len(tree.labels))]
    order = np.argsort(tree.rows[leaves], kind="stable")
    if unplaced:
        order = np.append(order, len(leaves))
        if len(top := tree.labels[-1]) == 1:
            levels = levels[:-1] if top[0] == STAR else levels
            levels.append(hidden(len(column.values), len(tree)))
    return Ladder(column, tuple(levels), len(tree), "file", order.astype(np.int32))


def _level(tree: Tree, level: int, leaves: Ints, unplaced: bool) -> Level:
    labels, under = tree.labels[level], tree.leaves_under[level]
    description = f"level {level} of a custom hierarchy" if level else UNCHANGED
    if len(labels) == 1 and labels[0] == STAR:
        description = HIDDEN
    of_tree = tree.codes[level][leaves]
    used = np.bincount(of_tree, minlength=len(labels)) > 0
    codes: Codes = (np.cumsum(used, dtype=np.int32) - 1)[of_tree]
    if not used.all():
        labels, under = labels.filter(used), under[used]
    if unplaced:
        codes = np.append(codes, np.int32(len(labels)))
        labels, under = labels.extend_constant(None, 1), np.append(under, 1)
    return Level(codes, labels, under, description)


def _find(values: pl.Series, leaves: pl.Series) -> Ints:
    """Each value's leaf, or -1: the same text, or else the only one that means the same."""
    if leaves.is_empty() or values.is_empty():
        return np.full(len(values), -1)
    place = {leaf: at for at, leaf in enumerate(leaves.to_list())}
    found = np.array([place.get(value, -1) for value in values.to_list()], np.int64)
    for meaning in (folded, _number):
        if (found >= 0).all():
            break
        keys = meaning(leaves)
        sure = keys.is_unique() & keys.is_not_null()
        if sure.any():
            alike = meaning(values).replace_strict(
                keys.filter(sure), sure.arg_true(), default=-1, return_dtype=pl.Int64
            )
            found = np.where(found < 0, alike.to_numpy(), found)
    return found


def _number(text: pl.Series) -> pl.Series:
    numbers = parse_numbers(text)
    return numbers.set((numbers.abs() >= EXACT_NUMBERS).fill_null(False), None)


def _is_header(tree: Tree, leaf: int, name: str) -> bool:
    """Whether the first row, whose leaf is not in the data, only names the columns."""
    if len(tree) < 2 or any(
        under[codes[leaf]] > 1
        for under, codes in zip(tree.leaves_under[:-1], tree.codes, strict=False)
    ):
        return False
    path = tree.path(leaf)
    if None in path or len(set(path)) < len(path):
        return False
    heading = folded_name(str(path[0]))
    if heading == folded_name(name) or _HEADING.fullmatch(heading):
        return True
    # Every other row ends in one root, and this one does not.
    top = tree.leaves_under[-1]
    return len(path) > 1 and len(top) == 2 and bool(top[tree.codes[-1][leaf]] == 1)
