"""Linked tables as typed entities, and relationships among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice
from reticent.core.arrays import Ints
from reticent.core.columns import Origin, encode
from reticent.core.errors import InputError
from reticent.core.limits import MAX_RELATIONAL_ENTITIES, MAX_RELATIONSHIP_TYPES
from reticent.core.text import as_text, folded
from reticent.hierarchies.fitting import fit
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.io.load import TableLike, load
from reticent.surprise.indexing import runs_of

Types: TypeAlias = Sequence[str] | Mapping[str, str]
"""Columns, each a type of entity under its own name; or for each type's name, its column."""


@dataclass(frozen=True, eq=False)
class Relationship:
    types: tuple[int, ...]
    tuples: Ints
    """Distinct rows of entities, with a column for each of the types."""


@dataclass(frozen=True, eq=False)
class Database:
    """Entities are numbered through all types, one type after the other."""

    types: tuple[str, ...]
    starts: Ints
    labels: pl.Series
    relationships: tuple[Relationship, ...]
    broader: Ints
    """An n x 2 array of an entity and one above it in a taxonomy."""

    def split(self, entities: Ints) -> list[Ints]:
        """Sorted entities, by type."""
        return [entities[a:b] for a, b in pairwise(entities.searchsorted(self.starts).tolist())]

    def specific(self, entities: Ints) -> Ints:
        """Without those that another implies."""
        if not len(self.broader):
            return entities
        return np.setdiff1d(entities, self.broader[np.isin(self.broader[:, 0], entities), 1], True)


class _Meaning(NamedTuple):
    """The sorted value i of a type stands for `entities[starts[i] : starts[i + 1]]`."""

    values: pl.Series
    entities: Ints
    starts: Ints


def read_database(
    sources: Sequence[tuple[TableLike, Types | None]],
    taxonomies: Mapping[str, HierarchyLike],
    match_case: Sequence[str] = (),
) -> Database:
    frames = _respelled([_read(*source) for source in sources], match_case)
    types = tuple(dict.fromkeys(name for frame in frames for name in frame.columns))
    _require_linked(frames)
    for name in taxonomies:
        require_choice("A key of taxonomies", name, types)
    for name in match_case:
        require_choice("A type in match_case", name, types)
    labels: list[str] = []
    starts, broader, meanings = [0], [], {}
    for name in types:
        values = pl.concat([frame[name] for frame in frames if name in frame.schema])
        values = values.unique().sort()
        _require_few(len(labels) + len(values))
        nodes = {frozenset([value]): value for value in values}
        own = np.arange(len(values))
        meanings[name] = _Meaning(values, own + len(labels), np.append(own, len(own)))
        if name in taxonomies:
            nodes = _with_groups(nodes, values, taxonomies[name])
            meanings[name], below = _chains(list(nodes), values, len(labels))
            broader += below
        labels += nodes.values()
        starts.append(len(labels))
    _require_few(len(labels))
    relationships = tuple(_relationship(frame, types, meanings) for frame in frames)
    above = np.unique(np.array(broader, np.int64).reshape(-1, 2), axis=0)
    return Database(types, np.array(starts), pl.Series("label", labels), relationships, above)


def _read(data: TableLike, wanted: Types | None) -> pl.DataFrame:
    if not isinstance(wanted, Sequence | Mapping | None) or isinstance(wanted, str):
        raise InputError("Give a list of columns, or a dict from each type's name to its column.")
    named = wanted if isinstance(wanted, Mapping) else {name: name for name in wanted or ()}
    table = load(data, expect=[name for name in named.values() if isinstance(name, str)])
    named = named or {name: name for name in table.frame.columns}
    if not 2 <= len(named) <= MAX_RELATIONSHIP_TYPES:
        raise InputError(f"Name 2 to {MAX_RELATIONSHIP_TYPES} columns of {table.origin.name}.")
    if not all(isinstance(name, str) and name for name in named):
        raise InputError("A type of entity is named by a text.")
    cells = {name: as_text(table.frame[table.resolve(column)]) for name, column in named.items()}
    frame = load(pl.DataFrame(cells)).frame.drop_nulls()
    if frame.is_empty():
        raise InputError(f"No row of {table.origin.name} has a value in all of these columns.")
    return frame


def _respelled(frames: list[pl.DataFrame], match_case: Sequence[str]) -> list[pl.DataFrame]:
    """Values of a type that differ only as `Flu` and `flu` do get their commonest spelling."""
    usual = {}
    for name in {name for frame in frames for name in frame.columns}:
        cells = pl.concat([frame[name] for frame in frames if name in frame.schema]).alias("value")
        counted = cells.value_counts().sort("count", "value", descending=[True, False])
        values = counted["value"]
        exact = name in match_case or _are_mixed_case_codes(values)
        counted = counted.with_columns(key=values if exact else folded(values))
        usual[name] = counted.select("value", usual=pl.col("value").first().over("key"))
    return [
        pl.DataFrame([cells.replace(*usual[cells.name]) for cells in frame]).unique()
        for frame in frames
    ]


def _are_mixed_case_codes(values: pl.Series) -> bool:
    """Keys such as `x7Qa` tell entities apart by case. Few words have a capital after a small."""
    codes = values.filter(values.str.contains(r"^\S*[a-z][0-9]*[A-Z]\S*$"))
    return 4 * folded(codes).n_unique() > max(folded(values).n_unique(), 4)


def _require_linked(frames: list[pl.DataFrame]) -> None:
    reached = {0}
    for _ in frames:
        for (a, first), (b, second) in product(enumerate(frames), repeat=2):
            shared = [name for name in first.columns if name in second.schema]
            if a in reached and any(first[n].is_in(second[n].implode()).any() for n in shared):
                reached.add(b)
    if apart := set(range(len(frames))) - reached:
        raise InputError(
            f"Table {min(apart)} of linked shares no entity with the data. Give the columns that "
            'link them one name, as in {"patient": "Id"}, and spell their values alike.'
        )


def _require_few(entities: int) -> None:
    if entities > MAX_RELATIONAL_ENTITIES:
        raise InputError(
            f"The columns hold over {MAX_RELATIONAL_ENTITIES:,} different values. Take a sample, "
            "or leave out columns that name single rows."
        )


def _with_groups(
    nodes: dict[frozenset[str], str], values: pl.Series, taxonomy: HierarchyLike
) -> dict[frozenset[str], str]:
    """Each set of values that the taxonomy names, by its finest name. The root tells nothing."""
    ladder = fit(taxonomy, encode(values, Origin()))
    for level in range(len(ladder.levels)):
        column = ladder.at(level)
        members = pl.DataFrame({"label": column.values.gather(column.codes), "value": values})
        for label, leaves in members.drop_nulls().group_by("label").all().sort("label").rows():
            if len(leaves) < len(values):
                nodes.setdefault(frozenset(leaves), label)
    return nodes


def _chains(
    sets: list[frozenset[str]], values: pl.Series, first: int
) -> tuple[_Meaning, list[tuple[int, int]]]:
    """The sets that hold each value, as entities from `first` on; and each with those above it."""
    chains: dict[str, list[int]] = {value: [] for value in values}
    for place, leaves in enumerate(sets):
        for leaf in leaves:
            chains[leaf].append(place)
    pairs = {pair for chain in chains.values() for pair in product(chain, chain)}
    above = [(first + a, first + b) for a, b in pairs if sets[a] < sets[b]]
    entities = first + np.array([place for chain in chains.values() for place in chain])
    return _Meaning(values, entities, np.cumsum([0, *map(len, chains.values())])), above


def _relationship(
    frame: pl.DataFrame, types: tuple[str, ...], meanings: Mapping[str, _Meaning]
) -> Relationship:
    """A row links each of its values, and everything above them in their taxonomies."""
    own = [name for name in types if name in frame.schema]
    tuples = np.arange(frame.height)[:, None]
    for name in own:
        values, entities, starts = meanings[name]
        places, sizes = runs_of(starts, values.search_sorted(frame[name]).to_numpy()[tuples[:, 0]])
        tuples = np.column_stack([tuples.repeat(sizes, axis=0), entities[places]])
    distinct = pl.DataFrame(tuples[:, 1:], orient="row").unique().sort(pl.all())
    return Relationship(tuple(map(types.index, own)), distinct.to_numpy(order="c"))
