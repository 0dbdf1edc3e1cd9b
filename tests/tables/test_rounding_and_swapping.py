import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from tests.tables.table_oracle import Oracle, people_in, random_rows

ONE = {"one_row_per_person": True}


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from([(6,), (5, 4), (3, 3, 3)]), st.sampled_from([3, 5, 10]))
def test_a_rounded_table_adds_up(seed, shape, base):
    data = random_rows(seed, shape, 80)
    result = rt.tables.round_table(data, by=data.columns[:-2], base=base, **ONE)
    oracle, rounded = Oracle(data, result.table), result.table["value"].cast(int).to_numpy()
    inner = [("Total" not in key) for key in oracle.keys]
    assert (oracle.matrix @ (oracle.matrix[inner].T @ rounded[inner]) == rounded).all()
    assert not (rounded % base).any()
    assert not rounded[oracle.values == 0].any()
    assert np.abs(rounded - oracle.values).max() < base * (1 if len(shape) < 3 else 2)


def test_rounding_goes_further_where_the_nearest_multiples_cannot_add_up():
    data = people_in([[[1, 0], [0, 1]], [[0, 1], [1, 0]]], "abc")
    result = rt.tables.round_table(data, by=list("abc"), base=2, min_count=2, **ONE)
    assert "at most 3 from" in str(result.guarantee)


def test_rounding_is_random():
    data = people_in(np.ones((4, 4), int))
    tables = [rt.tables.round_table(data, by=["r", "c"], **ONE).table for _ in range(8)]
    assert len({tuple(table["value"]) for table in tables}) > 1


def test_a_base_that_would_show_one_persons_amount_is_refused():
    data = {"k": list("ABBB"), "v": [1000, 5, 5, 5]}
    with pytest.raises(rt.PrivacyError, match="at least 202"):
        rt.tables.round_table(data, by="k", sum="v", base=10, **ONE)
    rounded = rt.tables.round_table(data, by="k", sum="v", base=202, public_labels="k", **ONE)
    assert rounded.table["value"][0] == "1010"
    with pytest.raises(rt.InputError, match="would not hide"):
        rt.tables.round_table(data, by="k", base=2, **ONE)


def counts(frame, columns):
    return frame.group_by(columns).len().sort(columns).rows()


@pytest.mark.parametrize("visits", [False, True])
def test_swapping_keeps_the_chosen_marginals(visits):
    data = random_rows(0, (3, 4, 5), 2000)
    data = data.with_columns(c=pl.when(pl.col("id") % 2 == 0).then("a").otherwise("c"))
    data = pl.concat([data, data.head(500 * visits)])
    result = rt.tables.swap(data, columns="a", marginals=[["a", "b"], ["b", "c"]], person="id")
    assert result.table.columns == ["a", "b", "c"]
    for kept in (["a", "b"], ["b", "c"]):
        assert counts(result.table, kept) == counts(data, kept)
    assert counts(result.table, ["a", "c"]) != counts(data, ["a", "c"])
    assert not result.table["b"].equals(data["b"])
    assert result.swapped_people == 400
    assert result.linked < result.linked_before
    assert not result.guarantee.formal


def test_a_swap_that_can_change_nothing_is_refused():
    with pytest.raises(rt.PrivacyError, match="nobody a partner"):
        rt.tables.swap(random_rows(0, (3, 3), 50), columns="a", marginals=["a", "b"], **ONE)
    with pytest.raises(rt.InputError, match="swapped whole"):
        rt.tables.swap(random_rows(0, (3, 3), 50, 5), columns="a", marginals="b", person="id")
