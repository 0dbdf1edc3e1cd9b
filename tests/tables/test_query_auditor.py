from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt

STAFF = pl.DataFrame(
    {
        "sex": list("FFFFFFMMMMMM"),
        "job": ["chief"] + ["nurse"] * 8 + ["porter"] * 3,
        "age": [52, 31, 31, 38, 38, 45, 31, 38, 45, 45, 52, 52],
        "pay": [91.25, 40, 41, 42, 43, 44, 45, 46, 47, 30, 31, 32],
    }
)


def create(path, data=STAFF, public=("sex", "job", "age"), person=None):
    return rt.tables.Auditor.create(
        path, data=data, sum="pay", public=public, person=person, one_row_per_person=not person
    )


def answer(auditor, where=None, exclude=None):
    try:
        return auditor.sum(where=where, exclude=exclude).value
    except rt.PrivacyError:
        return None


def test_the_commands_take_missing_codes_and_a_sheet(reticent, tmp_path):
    STAFF.with_columns(pl.col("job").replace("chief", "?")).write_excel(
        book := tmp_path / "staff.xlsx", worksheet="now"
    )
    asked = ["--data", book, "--sum", "pay", "--one-row-per-person", "--missing", "?", "--sheet"]
    assert reticent("audit", "create", tmp_path / "a", "--public", "job", *asked, "old").status == 2
    assert reticent("audit", "create", tmp_path / "a", "--public", "job", *asked, "now").status == 0
    assert reticent("audit", "sum", tmp_path / "a", "--where", "job=?").status == 2
    assert reticent("tabulate", *asked[1:], "now", "--by", "job", "-o", tmp_path / "t").status == 0
    assert reticent("audit", "tables", tmp_path / "t/share/table.csv", *asked, "now").status == 0


def test_the_tracker_beats_a_size_restriction_and_fails_here(tmp_path):
    def restricted(condition):
        rows = STAFF.filter(condition)
        return rows["pay"].sum() if 3 <= len(rows) <= len(STAFF) - 3 else None

    chief, women = pl.col("job") == "chief", pl.col("sex") == "F"
    assert restricted(chief) is None
    padded = restricted(chief | women) + restricted(chief | ~women)
    assert padded - restricted(women) - restricted(~women) == 91.25

    auditor, chief = create(tmp_path / "a"), {"job": "chief"}
    queries = [chief, {"sex": "F"}, {"sex": "M"}, [chief, {"sex": "F"}], [chief, {"sex": "M"}]]
    assert [answer(auditor, query) for query in queries] == [None, 301.25, 231, 301.25, None]


@settings(max_examples=12)
@given(
    st.lists(st.integers(0, 6), min_size=7, max_size=7),
    st.lists(st.sets(st.integers(0, 6), min_size=2), min_size=4, max_size=8),
)
def test_refusals_follow_the_ranks_and_not_the_values(tmp_path_factory, owners, sets):
    folder = tmp_path_factory.mktemp("auditors")
    frames = [{"row": list(range(7)), "id": owners, "pay": pay} for pay in ([0] * 7, [*range(7)])]
    zeros, counting = (create(folder / str(n), f, "row", "id") for n, f in enumerate(frames))
    answered = []
    for rows in sets:
        matrix = np.array([*answered, [row in rows for row in range(7)]], float)
        ranks = [np.linalg.matrix_rank(matrix * (np.array(owners) != who)) for who in owners]
        safe = min(ranks) == np.linalg.matrix_rank(matrix)
        assert answer(zeros, {"row": rows}) == (0 if safe else None)
        assert answer(counting, {"row": rows}) == (sum(rows) if safe else None)
        answered += [matrix[-1]] * int(safe)


def test_racing_askers_get_only_one_of_two_telling_answers(tmp_path):
    auditor = create(tmp_path / "a")
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda out: answer(auditor, None, out), [None, {"job": "chief"}]))
    assert answers.count(None) == 1


def test_the_command_remembers(reticent, tmp_path):
    STAFF.write_csv(tmp_path / "staff.csv")
    auditor = tmp_path / "pay.audit"
    setup = ["audit", "create", auditor, "--data", tmp_path / "staff.csv", "--sum", "pay"]
    setup += ["--public", "sex,job,age", "--one-row-per-person"]
    assert reticent(*setup).status == 0
    done = reticent("audit", "sum", auditor, "--where", "Sex=f", "--where", "age=..40")
    assert done.out.startswith("166.00, over 4 rows")
    assert "Bounds are not covered" in done.out
    assert (
        reticent("audit", "sum", auditor, "--where", "sex=F", "--exclude", "job=chief").status == 1
    )
    assert "Answered 1 of 2" in reticent("audit", "history", auditor).out
    assert "exists" in reticent(*setup).err
    assert "public columns" in reticent("audit", "sum", auditor, "--where", "pay=40..").err
    assert "Did you mean 'nurse'" in reticent("audit", "sum", auditor, "--where", "job=nurs").err


def test_a_missing_value_cannot_pad_a_set(tmp_path):
    with pytest.raises(rt.InputError, match="row 2"):
        create(tmp_path / "a", {"k": [1, 2], "pay": [5, None]}, "k")
