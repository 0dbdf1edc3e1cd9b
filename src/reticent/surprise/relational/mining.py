"""Relational patterns: entities of several types that are all linked to each other."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError, listed
from reticent.core.progress import progress
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.io.load import TableLike
from reticent.surprise.drawable import Drawable, require_some
from reticent.surprise.lazy import leaders
from reticent.surprise.ranking import measures, require_beliefs, require_top
from reticent.surprise.relational.database import Database, Types, read_database
from reticent.surprise.relational.enumeration import Enumeration, members
from reticent.surprise.relational.model import (
    Linked,
    RelationalBeliefs,
    degree_beliefs,
    most_information,
)
from reticent.surprise.relational.stars import star_patterns

if TYPE_CHECKING:
    from reticent.report.figures import Chart

_TESTS, _ITEMSETS = 5_000_000, 100_000
"""For an effort of 1: tests of whether two entities are compatible, or closed itemsets."""


@dataclass(frozen=True, eq=False, repr=False)
class RelationalPatterns(Drawable):
    """`table` has a list of entities for each type, and each pattern's measures."""

    table: pl.DataFrame
    patterns: tuple[Linked, ...]
    beliefs: RelationalBeliefs
    """Those of an analyst who has seen all the patterns."""
    types: tuple[str, ...]
    candidates: int
    exhaustive: bool
    """Whether the candidates were all the maximal patterns."""

    def summary(self) -> str:
        among = "all" if self.exhaustive else "a partial search's"
        return (
            f"{self.table.height:,} of {among} {self.candidates:,} maximal patterns, for "
            f"{self.beliefs.prior}."
        )

    def plot(self, *, step: int = 1) -> "Chart":
        """One pattern: a column of entities for each type, and the links between them."""
        from reticent.surprise.relational.diagram import pattern_chart

        require_some(self.patterns)
        require_number("step", step, least=1, most=len(self.patterns), whole=True)
        lists = self.table.row(int(step) - 1)[: len(self.types)]
        return pattern_chart(self.types, lists, self.beliefs.types)


def relational_patterns(
    data: TableLike,
    *,
    columns: Types | None = None,
    linked: Sequence[tuple[TableLike, Types]] = (),
    taxonomies: Mapping[str, HierarchyLike] | None = None,
    at_least: Mapping[str, int] | None = None,
    match_case: str | Sequence[str] = (),
    top: int = 10,
    effort: float = 1,
    beliefs: RelationalBeliefs | None = None,
) -> RelationalPatterns:
    """Find sets of entities, across linked tables, whose links tell the most for their length.

    Args:
        data: A table whose rows each link two or more entities. Rows with a gap are left out.
        columns: The columns that hold them, or a dict from each type's name to its column.
        linked: Further relationships, each a table and its columns. Types of one name are one.
        taxonomies: For a type, a hierarchy whose labels are entities too.
        at_least: For a type, the fewest entities of it in a pattern.
        match_case: Types in which `Aa` and `aa` differ. Keys such as `x7Qa` always do.
        top: The number of patterns, each found given those before it.
        effort: Multiplies the work after which the search turns from exhaustive to greedy.
        beliefs: The `beliefs` of an earlier result. By default the analyst knows the degrees.
    """
    top = require_top(top)
    require_number("effort", effort, above=0)
    pairs = isinstance(linked, Sequence) and all(isinstance(e, tuple | list) for e in linked)
    if not pairs or any(len(each) != 2 for each in linked):
        raise InputError('Give linked as a list of pairs, as in [("b.csv", ["id", "town"])].')
    if not all(isinstance(given, Mapping | None) for given in (taxonomies, at_least)):
        raise InputError("taxonomies and at_least are dicts, whose keys name types of entity.")
    database = read_database([(data, columns), *linked], taxonomies or {}, names(match_case))
    if taken := set(database.types) & set(measures([], []).columns):
        raise InputError(f"A type cannot be named {listed(taken)}. Give it another name in a dict.")
    for name, count in (at_least := at_least or {}).items():
        require_choice("A key of at_least", name, database.types)
        require_number(f"at_least[{name!r}]", count, least=0, whole=True)
    beliefs = degree_beliefs(database) if beliefs is None else beliefs
    require_beliefs(beliefs, RelationalBeliefs)
    beliefs.require_about(database)
    least = [int(at_least.get(name, 0)) for name in database.types]
    with progress("Listing patterns"):
        wholes, exhaustive = star_patterns(database, least, effort * _ITEMSETS), True
        if wholes is None:
            sets, exhaustive = Enumeration(database, least).maximal(effort * _TESTS)
            wholes = [members(bits) for bits in sorted(sets)]
    if any(least):
        wholes = [each for each in wholes if _has(least, database, each)]
    found, rows, bits, lengths = [], [], [], []
    for whole, information, length in _best(database, wholes, beliefs, top):
        found.append(Linked(tuple(database.split(whole))))
        named = database.split(database.specific(whole))
        rows.append([database.labels.gather(side).to_list() for side in named])
        bits.append(information)
        lengths.append(length)
        beliefs = beliefs.update(found[-1])
    table = pl.DataFrame(rows, dict.fromkeys(database.types, pl.List(pl.String)), orient="row")
    table = table.hstack(measures(bits, lengths))
    return RelationalPatterns(table, tuple(found), beliefs, database.types, len(wholes), exhaustive)


def _has(least: list[int], database: Database, entities: Ints) -> bool:
    return all(map(int.__le__, least, map(len, database.split(database.specific(entities)))))


def _best(
    database: Database, wholes: list[Ints], beliefs: RelationalBeliefs, top: int
) -> Iterator[tuple[Ints, float, float]]:
    """Patterns with their information and length. Implied entities count for neither."""
    specific = [database.specific(whole) for whole in wholes]
    share, sizes = _density(database), np.array([len(each) for each in specific])
    lengths = -sizes * math.log2(share) - (len(database.labels) - sizes) * math.log2(1 - share)

    def scores(held: RelationalBeliefs, chosen: Ints) -> Floats:
        patterns = (Linked(tuple(database.split(specific[at]))) for at in chosen)
        return np.asarray(np.fromiter(map(held.information, patterns), float) / lengths[chosen])

    bounds = most_information(beliefs, specific) / lengths
    for _ in range(min(top, len(wholes))):
        if bounds[at := leaders(bounds, partial(scores, beliefs), 1)[0]] < 1e-9:
            return
        yield wholes[at], bounds[at] * lengths[at], lengths[at]
        beliefs = beliefs.update(Linked(tuple(database.split(wholes[at]))))


def _density(database: Database) -> float:
    """The chance that an entity is in a pattern: the share of all possible tuples that exist."""
    sizes = np.diff(database.starts).astype(float)
    possible = sum(sizes[[*each.types]].prod() for each in database.relationships)
    return float(min(sum(len(each.tuples) for each in database.relationships) / possible, 0.5))
