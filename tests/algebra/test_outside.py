"""Files and tables that reach a step without being a source."""

from pathlib import Path
from typing import Any

import polars as pl
import pytest

import reticent as rt
from reticent.algebra.sources import files_of
from reticent.surprise import Discreet


@rt.operator(flow="derives")
def looked_up(
    data: pl.DataFrame,
    paths: list[Path] | dict[str, Path] | None = None,
    texts: tuple[str, ...] = (),
    **options: Any,
) -> pl.DataFrame:
    return data


@pytest.fixture
def file(visits, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    visits.write_csv(file := tmp_path / "v.csv")
    return file


def test_a_file_at_any_depth_makes_a_result_private(protected, file, tmp_path):
    for arguments in (
        {"paths": [file]},
        {"paths": [str(file)]},
        {"paths": {"a": str(tmp_path)}},
        {"paths": [tmp_path / "*.csv"]},
        {"texts": ("ward", str(file))},
        {"texts": ("~/v.csv",)},
        {"other": str(file)},
        {"other": {"a": [{str(file): 1}]}},
        {"other": {file}},
    ):
        with pytest.raises(rt.PrivacyError, match="looked_up, reads a file"):
            protected.pipe(looked_up, **arguments).share(tmp_path / "out")
    assert protected.pipe(looked_up, texts=("ward", "."), other={"a": [1, "b"]}).protected
    assert files_of(protected.pipe(looked_up, texts=("~/v.csv",)).step) == [file]


def test_a_protecting_operator_of_ones_own_cannot_be_given_a_file(private, file):
    @rt.operator(flow="informal")
    def masked(data: pl.DataFrame, person: str, padding: tuple[str, ...] = ()) -> Discreet:
        raise NotImplementedError

    assert private.pipe(masked, person="id").protected
    assert not private.pipe(masked, person="id", padding=(str(file),)).protected


def test_a_linked_table_counts_as_what_it_is(private, protected, visits, file):
    def linked_to(table):
        linked = [(table, ["ward", "name"])]
        return protected.pipe(
            rt.surprise.relational_patterns, columns=["age", "ward"], linked=linked
        )

    for table in (file, str(file), "~/v.csv", visits, visits.to_dict(as_series=False), private):
        assert not linked_to(table).protected
    wards = {"ward": ["north", "south", "west"], "name": ["A", "A", "B"]}
    plan = linked_to(rt.source(wards, public="the floor plan"))
    assert plan.protected
    assert set(plan.run().table["name"].explode().drop_nulls()) == {"A", "B"}
