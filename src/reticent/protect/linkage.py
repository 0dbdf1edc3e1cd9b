"""Which rows a reader can join: people, pseudonym keys, and the units that they form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.check.claim import History
from reticent.core.arrays import Codes
from reticent.core.columns import Encoded, factorize
from reticent.core.errors import InputError
from reticent.core.unit import as_key
from reticent.protect.job import Job


@dataclass(frozen=True, eq=False)
class Key:
    """The values of one pseudonym key, numbered alike in every column that holds them."""

    values: pl.Series
    """In the spelling of `as_key`."""
    columns: Mapping[tuple[int, str], Codes]
    """By table and column, each row's value; -1 where it is missing."""

    @property
    def joins_rows(self) -> bool:
        return sum(int((codes >= 0).sum()) for codes in self.columns.values()) > len(self.values)


@dataclass(frozen=True, eq=False)
class Linkage:
    """Rows of the job's tables, and then those of earlier releases, as people and units."""

    history: History
    people: tuple[Codes, ...]
    """For each table, each row's person, numbered alike in all of them."""
    unit_of_person: Codes
    """People who share a key's value, as a household's members do, are one unit."""
    units: int
    keys: tuple[Key, ...]
    """Keys that join rows, the one with most values first."""

    @property
    def joins_people(self) -> bool:
        return self.units < len(self.unit_of_person)


def _common_codes(columns: Sequence[Encoded]) -> tuple[list[Codes], pl.Series]:
    codes, values = factorize(pl.concat([column.values.alias("id") for column in columns]))
    codes[codes == values.count()] = -1
    own = np.split(codes, np.cumsum([len(column.values) for column in columns])[:-1])
    return [lookup[c.codes] for lookup, c in zip(own, columns, strict=True)], values.drop_nulls()


def keys_of(job: Job) -> dict[str, Key]:
    places: dict[str, list[tuple[int, str]]] = {}
    for at, part in enumerate(job.parts):
        for column, key in part.keys.items():
            places.setdefault(key, []).append((at, column))
    keys = {}
    for key, own in places.items():
        codes, values = _common_codes([as_key(job.parts[at].table.column(c)) for at, c in own])
        keys[key] = Key(values, dict(zip(own, codes, strict=True)))
    return keys


def _people_of(job: Job) -> tuple[list[Codes], int]:
    first = job.parts[0].people
    if first.ids is None:
        return [first.codes], first.count
    columns = [
        Encoded("id", p.people.codes, p.people.ids) for p in job.parts if p.people.ids is not None
    ]
    for table in job.past.tables if job.past else ():
        columns.append(Encoded("id", *factorize(table.people.cast(pl.String))))
    codes, ids = _common_codes(columns)
    return codes, len(ids)


def linkage_of(job: Job) -> Linkage | None:
    """None where a reader can join no two rows, so that classes alone are enough."""
    keys = [key for key in keys_of(job).values() if key.joins_rows]
    if not keys and not job.series:
        return None
    people, count = _people_of(job)
    history: History = "person-columns" if job.person_columns_only else "multiset"
    unit_of_person = np.arange(count, dtype=np.int32)
    if keys:
        unit_of_person = _joined(people, count, keys)
    else:
        history = "set"
    keys.sort(key=lambda key: -len(key.values))
    linkage = Linkage(
        history, tuple(people), unit_of_person, int(unit_of_person.max()) + 1, tuple(keys)
    )
    if job.series and linkage.joins_people:
        raise InputError(
            "A series follows single people, and a pseudonym here joins several people, as a "
            'household number does. Give that column the role "drop" in every release.'
        )
    return linkage


def _joined(people: Sequence[Codes], count: int, keys: Sequence[Key]) -> Codes:
    """Each person's unit: people who share a key's value belong together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts, ends, nodes = [], [], count
    for key in keys:
        for (at, _), codes in key.columns.items():
            starts.append(people[at][codes >= 0])
            ends.append(codes[codes >= 0] + nodes)
        nodes += len(key.values)
    edges = np.concatenate(starts), np.concatenate(ends)
    graph = coo_array((np.ones(len(edges[0]), np.bool_), edges), (nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1][:count], np.int32)
