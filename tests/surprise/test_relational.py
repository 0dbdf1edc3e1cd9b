"""Relational patterns."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import reticent as rt
from reticent.surprise.relational.database import Database, Relationship
from reticent.surprise.relational.enumeration import Enumeration, members
from reticent.surprise.relational.model import most_information
from reticent.surprise.relational.stars import star_patterns

SCHEMAS = [
    [(0, 1)],
    [(0, 1), (1, 2)],
    [(0, 1), (1, 2), (2, 3)],
    [(0, 1), (1, 2), (0, 2)],
    [(0, 1, 2)],
    [(0, 1, 2), (2, 3)],
    [(0, 1, 2), (1, 2, 3)],
    [(0, 1, 2, 3)],
]


def by_definition(kinds, relationships):
    def complete(entities):
        return all(
            any(set(part) <= set(row) for row in each.tuples.tolist())
            for each in relationships
            for size in range(2, len(each.types) + 1)
            for part in combinations([e for e in entities if kinds[e] in each.types], size)
            if len({kinds[e] for e in part}) == size
        )

    def connected(entities):
        types = {kinds[e] for e in entities}
        reached = {min(types)}
        for _, each in product(types, relationships):
            if reached & set(each.types):
                reached |= types & set(each.types)
        return len(types) > 1 and reached == types

    every = (s for n in range(2, len(kinds) + 1) for s in combinations(range(len(kinds)), n))
    valid = [frozenset(some) for some in every if connected(some) and complete(some)]
    return {some for some in valid if not any(some < other for other in valid)}


@given(st.sampled_from(SCHEMAS), st.integers(0, 10_000), st.integers(0, 2))
def test_enumeration_equals_brute_force(schema, seed, least):
    random, count = np.random.default_rng(seed), max(map(max, schema)) + 1
    size = {2: 4, 3: 3, 4: 2}[count]
    relationships = []
    for types in schema:
        cells = np.argwhere(random.random((size,) * len(types)) < random.uniform(0.3, 0.9))
        relationships.append(Relationship(types, cells + size * np.array(types)))
    starts, labels = size * np.arange(count + 1), pl.Series(range(size * count))
    database = Database(tuple("abcd"[:count]), starts, labels, tuple(relationships), np.zeros(0))
    kinds, fewest = np.arange(count).repeat(size).tolist(), [0, least, 0, 0][:count]
    wanted = {
        s for s in by_definition(kinds, relationships) if sum(kinds[e] == 1 for e in s) >= least
    }
    found, exhaustive = Enumeration(database, fewest).maximal(1e9)
    assert exhaustive
    assert {frozenset(members(bits).tolist()) for bits in found} == wanted
    greedy, _ = Enumeration(database, fewest).maximal(1)
    assert greedy <= found
    sets = star_patterns(database, fewest, 1e9)
    assert (sets is not None) == (schema in SCHEMAS[:2])
    if sets is not None:
        assert {frozenset(s) for s in sets if (s // size == 1).sum() >= least} == wanted


def table(planted, shape, density, seed):
    cells = np.random.default_rng(seed).random(tuple(shape.values())) < density
    cells[tuple(map(slice, planted))] = True
    places = np.nonzero(cells)
    return {name: [f"{name}{at}" for at in side] for name, side in zip(shape, places, strict=True)}


def named(**counts):
    return tuple([f"{name}{at}" for at in range(count)] for name, count in counts.items())


@pytest.mark.parametrize("effort", [1, 0.001])
def test_a_planted_pattern_is_found_until_it_is_known(effort, tmp_path):
    data = table((8, 5), {"a": 60, "b": 40}, 0.06, 0)
    options = {"linked": [(table((8, 4), {"a": 60, "c": 30}, 0.06, 1), ["a", "c"])], "top": 1}
    found = rt.surprise.relational_patterns(data, effort=effort, **options)
    assert found.table.row(0)[:3] == named(a=8, b=5, c=4)
    assert found.exhaustive == (effort == 1)
    prior, (pattern,) = replace(found.beliefs, known=()), found.patterns
    bound = most_information(prior, [np.concatenate(pattern.members)])
    assert bound == pytest.approx([prior.information(pattern)])
    found.beliefs.save(tmp_path / "told.json")
    told = rt.surprise.Beliefs.read(tmp_path / "told.json")
    again = rt.surprise.relational_patterns(data, beliefs=told, **options).table
    assert len(set(again["a"][0]) & set(found.table["a"][0])) < 3
    assert told.information(found.patterns[0]) == 0
    for types, drawn in zip(told.types, told.sample(), strict=True):
        sides = (found.patterns[0].members[kind] for kind in types)
        assert set(product(*sides)) <= set(map(tuple, drawn))
    assert found.plot().svg()


def test_three_way_links_meet_their_degrees_and_show_a_planted_block():
    data = table((4, 3, 3), {"a": 15, "b": 10, "c": 8}, 0.04, 0)
    found = rt.surprise.relational_patterns(data, top=2)
    assert found.table.row(0)[:3] == named(a=4, b=3, c=3)
    assert found.table["information"][1] < found.table["information"][0] / 3
    beliefs = found.beliefs
    sides = np.split(beliefs.groups[0], beliefs.starts[1:-1])
    chances = expit(beliefs.logits[0][np.ix_(*sides)])
    assert chances.sum(axis=(0, 2)) == pytest.approx(np.unique(data["b"], return_counts=True)[1])


def test_a_taxonomy_shows_what_no_single_value_does():
    data = table((8, 3), {"a": 60, "b": 30}, 0.05, 0)
    towns = {
        "a": [f"a{n}" for n in range(60)],
        "town": [f"t{n % 8 if n < 8 else 8 + n % 20}" for n in range(60)],
    }
    regions = rt.Hierarchy.from_rows(
        [(f"t{n}", f"r{0 if n < 8 else n // 4}", "*") for n in range(28)]
    )
    found = rt.surprise.relational_patterns(
        data, linked=[(towns, ["a", "town"])], taxonomies={"town": regions}, top=100
    ).table
    assert found.row(0)[:3] == (*named(a=8, b=3), ["r0"])
    assert found["town"].list.len().max() == 1


def test_the_linked_tables_of_synthea(public_data):
    folder = public_data / "health/synthea"
    found = rt.surprise.relational_patterns(
        folder / "conditions.csv",
        columns={"patient": "PATIENT", "condition": "DESCRIPTION"},
        linked=[
            (folder / "encounters.csv", {"patient": "PATIENT", "reason": "REASONDESCRIPTION"}),
            (folder / "patients.csv", {"patient": "Id", "gender": "GENDER"}),
        ],
        at_least={"patient": 5, "condition": 1, "reason": 1},
        effort=0.1,
    )
    assert found.table.height == 10
    had = set(pl.read_csv(folder / "conditions.csv").select("PATIENT", "DESCRIPTION").rows())
    for patients, conditions in found.table.select("patient", "condition").rows():
        assert len(patients) >= 5
        assert set(product(patients, conditions)) <= had


@pytest.mark.parametrize(
    ("keys", "options"),
    [(["x7Qa", "x7QA", "bK2m", "ZZ90"], {}), (["Aa", "aa", "AA", "b"], {"match_case": "key"})],
)
def test_keys_that_differ_in_case_are_not_given_each_others_links(keys, options):
    data = {"key": keys, "has": ["flu", "gout", "flu", "gout"]}
    found = rt.surprise.relational_patterns(data, **options).table
    links = {link for sides in found.select("key", "has").rows() for link in product(*sides)}
    assert links == set(zip(*data.values(), strict=True))


def test_letter_case_does_not_split_an_entity():
    clean, typed = (
        rt.surprise.relational_patterns({"*": [1, 2, 3, 4], "b": [first, "flu", "flu", "gout"]})
        for first in ("flu", "Flu")
    )
    assert typed.table.equals(clean.table)


def test_bad_input_is_refused():
    data = {"a": [1, 2], "b": [3, 4]}
    for message, options in {
        "Name 2 to": {"columns": ["a"]},
        "no column 'z'": {"columns": ["a", "z"]},
        "shares no entity": {"linked": [({"id": [1], "c": [1]}, ["id", "c"])]},
        "list of pairs": {"linked": [data]},
        "at_least": {"at_least": {"z": 1}},
        "cannot be named": {"columns": {"step": "a", "b": "b"}},
    }.items():
        with pytest.raises(rt.InputError, match=message):
            rt.surprise.relational_patterns(data, **options)
