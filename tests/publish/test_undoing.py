"""Recipes that meet k on paper, and still give something away."""

import numpy as np
import polars as pl
import pytest

import reticent as rt

SIZE = 900
ROLES = {"id": '"drop"', "age": '"quasi"', "sex": '"quasi"'}
SHIFTED = '{ role = "keep", shift_dates = true }'


@pytest.fixture
def people():
    random = np.random.default_rng(1)
    days = pl.Series(random.integers(19_000, 19_300, SIZE), dtype=pl.Int32)
    return pl.DataFrame(
        {
            "id": [f"P{number:05}" for number in range(SIZE)],
            "age": random.integers(20, 80, SIZE),
            "sex": random.choice(["F", "M"], SIZE),
            "seen": days.cast(pl.Date),
        }
    )


@pytest.fixture
def release(tmp_path):
    def run(table, roles, *, top='person = "id"', more="", out="out", after=None):
        table.write_csv(tmp_path / "data.csv")
        roles = dict.fromkeys(table.columns, '"drop"') | roles
        lines = [f"{name} = {role}" for name, role in roles.items() if name in table]
        recipe = tmp_path / "recipe.toml"
        recipe.write_text("\n".join(['data = "data.csv"', top, "[columns]", *lines, more]))
        return rt.release(recipe, tmp_path / out, after=after and tmp_path / after)

    return run


def test_a_joined_table_may_not_give_back_a_coarsened_column(people, release, tmp_path):
    people.select("id", months=pl.col("age") * 12 + 5).write_csv(tmp_path / "more.csv")
    more = '[tables.more]\ndata = "more.csv"\ncolumns = { id = "pseudonym", months = "keep" }'
    with pytest.raises(rt.PrivacyError, match=r"'months' in more\.csv: it gives back .* 'age'"):
        release(people, ROLES | {"id": '"pseudonym"'}, more=more)


def test_ids_in_a_few_cells_of_a_kept_column_are_refused(people, release):
    rare = pl.when(pl.int_range(SIZE) % 30 == 0).then("id").otherwise(pl.lit("none"))
    with pytest.raises(rt.PrivacyError, match="gives back the dropped column 'id'"):
        release(people.with_columns(x=rare), ROLES | {"x": '"keep"'})


def test_a_true_date_beside_a_shifted_one_is_refused(people, release):
    table = people.with_columns(left=pl.col("seen") + pl.duration(days=1))
    with pytest.raises(rt.PrivacyError, match="true dates of 'left'"):
        release(table, ROLES | {"seen": SHIFTED, "left": '"keep"'})


@pytest.mark.parametrize(("first", "second"), [(SHIFTED, '"keep"'), ('"keep"', SHIFTED)])
def test_a_series_may_not_show_a_date_both_true_and_shifted(people, release, first, second):
    release(people, ROLES | {"seen": first}, out="first")
    with pytest.raises(rt.PrivacyError, match="true dates of 'seen'"):
        release(people, ROLES | {"seen": second}, after="first")


def test_one_row_each_is_not_believed_where_a_persons_number_repeats(people, release):
    table = pl.concat([people.head(80)] * 12).rename({"id": "patient_id"})
    top = "one_row_per_person = true"
    with pytest.raises(rt.PrivacyError, match="960 cells hold only 80 values"):
        release(table, ROLES, top=top)
    accepted = {"patient_id": '{ role = "drop", accept = "each ward counts from 1" }'}
    assert release(table, ROLES | accepted, top=top).rows_in == 960


@pytest.mark.parametrize(
    "values", [("1", "1.0"), ("2.50", "02.5"), ("B20.1", "b201"), ("HIV", "?")]
)
def test_spellings_and_placeholders_are_no_diversity(people, release, values):
    table = people.with_columns(ill=pl.Series(values * (SIZE // 2)))
    with pytest.raises(rt.PrivacyError, match="distinct_l = 2 on 'ill'"):
        release(table, ROLES | {"ill": '"sensitive"'})


@pytest.mark.parametrize("values", [("1", "10"), ("1.5", "15"), ("0", "0.01"), ("-1", "1")])
def test_different_numbers_are_diversity(people, release, values):
    table = people.with_columns(ill=pl.Series(values * (SIZE // 2)))
    assert set(release(table, ROLES | {"ill": '"sensitive"'}).table["ill"]) == set(values)


def test_a_series_caps_the_same_rows_each_time(people, release):
    wards = np.random.default_rng(2).choice(["a", "b"], 2 * SIZE)
    table = pl.concat([people, people]).with_columns(ward=wards)
    roles, more = ROLES | {"ward": '"quasi"'}, "[privacy]\nseries = true\nmax_rows_per_person = 1"
    first = release(table, roles, more=more, out="first")
    assert release(table, roles, more=more, after="first").levels == first.levels


def test_a_series_keeps_the_prior_that_it_holds_against(people, release, tmp_path):
    table = people.with_columns(ill=pl.Series(["a", "b"] * (SIZE // 2)))

    def roles(share):
        prior = f"{{ a = {share}, b = {1 - share} }}"
        return ROLES | {"ill": f'{{ role = "sensitive", max_gain = 1, prior = {prior} }}'}

    release(table, roles(0.5), out="first")
    assert "max_gain = 1 on 'ill'" in rt.verify(tmp_path / "first").summary()
    release(table, roles(0.5), out="second", after="first")
    with pytest.raises(rt.PrivacyError, match="under the same models"):
        release(table, roles(0.75), after="second")
