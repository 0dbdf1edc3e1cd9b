"""A column as one side of a table: its categories, subtotals and total."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.text import folded
from reticent.hierarchies.fitting import fit
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.io.numbers import parse_numbers

TOTAL = "Total"
MISSING = "(missing)"
RARE = "(rare"
"""How the label of merged categories starts."""


@dataclass(frozen=True, eq=False)
class Dimension:
    name: str
    labels: list[str]
    """In print order: a subtotal follows its parts, and the total is last."""
    parents: Ints
    """The position of the label that each one adds up to; -1 for the total."""
    codes: Codes
    """The position of each source row's category."""
    attested: tuple[str, ...] = ()
    """Labels that are printed only because enough people hold them, as a reader knows."""
    merged: int = 0
    """How many categories were too rare to be named."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def tree(self) -> dict[str, str]:
        """Each label but the total, with the label that it adds up to."""
        above = [self.labels[parent] for parent in self.parents[:-1]]
        return dict(zip(self.labels[:-1], above, strict=True))

    def to_text(self) -> pl.Series:
        return pl.Series(self.name, self.labels, pl.Enum(self.labels)).gather(self.codes)


def dimension(
    column: Encoded, hierarchy: HierarchyLike = None, people: Codes | None = None, least: int = 1
) -> Dimension:
    """With each row's person, labels that fewer than `least` people hold are not printed."""
    if hierarchy is None:
        levels = [column.values]
        numbers = parse_numbers(column.values)
        order = pl.DataFrame({"n": numbers}).select(
            pl.arg_sort_by("n", nulls_last=True, maintain_order=True)
        )
        natural = order.to_series().to_numpy()
    else:
        ladder = fit(hierarchy, column)
        if not ladder.nested:
            raise InputError(
                f"The hierarchy of {column.name!r} uses one label for two groups. Rename one."
            )
        coarser = [level for level in ladder.levels[1:] if len(level.labels) > 1]
        levels = [level.labels.gather(level.codes) for level in (ladder.levels[0], *coarser)]
        natural = ladder.leaf_order
    for labels in levels:
        _refuse_reserved(column, labels)
    paths = list(zip(*(labels.fill_null(MISSING).to_list() for labels in levels), strict=True))
    attested, merged = set[str](), 0
    if people is not None:
        holders = [_holders(labels, column.codes, people) for labels in levels]
        common = np.column_stack(holders) >= least
        attested = set(np.array(paths, object)[common]) - {MISSING}
        named = [_without_rare(*each) for each in zip(paths, common.tolist(), strict=True)]
        rare = np.array([a != b for a, b in zip(paths, named, strict=True)])
        # Its place in the order would tell something of a rare value.
        natural = natural[np.argsort(rare[natural], kind="stable")]
        paths, merged = named, int(rare.sum())
    names, parents, leaves = _flatten([paths[value] for value in natural])
    if len(set(names)) < len(names):
        raise InputError(f"The hierarchy of {column.name!r} repeats a label. Rename one of them.")
    positions = np.array([leaves[path[0]] for path in paths], np.int32)
    return Dimension(
        column.name,
        names,
        np.array(parents),
        positions[column.codes],
        tuple(sorted(attested)),
        merged,
    )


def _holders(labels: pl.Series, codes: Codes, people: Codes) -> Ints:
    """For each value, how many people hold its label."""
    groups = labels.rank("dense").fill_null(0).to_numpy()
    held = groups[codes]
    if np.bincount(people).max() > 1:
        held = pl.Series(held.astype(np.int64) << 32 | people).unique().to_numpy() >> 32
    return np.bincount(held, minlength=groups.max() + 1).take(groups)


def _without_rare(path: tuple[str, ...], common: list[bool]) -> tuple[str, ...]:
    """A value's labels, finest first, with the rare ones merged below the first that is not."""
    if common[0] or path[0] == MISSING:
        return path
    level = common.index(True) if any(common) else len(path)
    label = f"{RARE} in {path[level]})" if any(common) else f"{RARE})"
    return (label,) * level + path[level:]


def _refuse_reserved(column: Encoded, labels: pl.Series) -> None:
    taken = {TOTAL: "margins"} | ({MISSING: "empty cells"} if labels.has_nulls() else {})
    for label, meaning in taken.items():
        if len(clash := (folded(labels) == label.lower()).arg_true()):
            raise InputError(
                f"{column.where(clash[0])}: a category or subtotal is named {label}, which is the "
                f"label of {meaning}. Rename it, or remove the row if it only sums the others."
            )


def _flatten(paths: list[tuple[str, ...]]) -> tuple[list[str], list[int], dict[str, int]]:
    """Labels in print order, their parents, and where each category stands."""
    names: list[str] = []
    parents: list[int] = []
    leaves: dict[str, int] = {}
    used = {path[0] for path in paths}

    def add(label: str, level: int, members: list[tuple[str, ...]]) -> int:
        groups: dict[str, list[tuple[str, ...]]] = {}
        for path in members if level else ():
            groups.setdefault(path[level - 1], []).append(path)
        parts = [add(name, level - 1, group) for name, group in groups.items()]
        if level and list(groups) == [label]:
            return parts[0]  # A ragged hierarchy repeats a label to fill its levels.
        for part in parts:
            parents[part] = len(names)
        if level:
            label = f"{label} (subtotal)" if label in used else label
            used.add(label)
        else:
            leaves[label] = len(names)
        names.append(label)
        parents.append(-1)
        return len(names) - 1

    add(TOTAL, len(paths[0]), paths)
    return names, parents, leaves
