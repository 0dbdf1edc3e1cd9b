import csv
from collections import Counter
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.errors import InputError
from reticent.core.limits import MAX_HIERARCHY_LEVELS
from reticent.hierarchies.hierarchy import Hierarchy

JOBS = "nurse;care;*\ndoctor;care;*\nwelder;trade;*\nmason;trade;*\nsmith;trade;*\n"


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / "jobs.csv").write_text(text)
        return path

    return write


def test_leaves_are_the_files_whether_the_data_holds_them_or_not(fitted, file):
    ladder = fitted(str(file(JOBS)), ["welder", "mason"])
    assert ladder.leaves == 5
    assert ladder.levels[1].labels.to_list() == ["trade"]
    assert ladder.levels[1].leaves.tolist() == [3]
    assert ladder.column.values.gather(ladder.leaf_order).to_list() == ["welder", "mason"]


@pytest.mark.parametrize(
    "text",
    [
        JOBS + "nurse;care;*\n",
        JOBS.replace("\n", ";;\n") + ";;\n\n",
        JOBS.replace(";", " , "),
        JOBS.replace(";*", ";;*"),
        JOBS.replace("mason;trade", "mason;TRADE"),
        "occupation;group;all\n" + JOBS,
        "Job;group;*\n" + JOBS,
        "level0;level1;level2\n" + JOBS,
    ],
)
def test_untidy_files_read_as_the_tidy_one(fitted, file, text):
    ladder = fitted(file(text), ["nurse", "smith", None], name="job")
    assert ladder.leaves == 5
    assert [level.leaves.tolist() for level in ladder.levels] == [[1, 1, 1], [2, 3, 1], [5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JOBS + "nurse;trade;*\n", "rows 1 and 6"),
        (JOBS + "cook;*\n", "row 6"),
        (JOBS + "cook;;*\n", "row 6, column 2"),
        ("Jobs\n" + JOBS, "row 1"),
        (";".join("a" * (MAX_HIERARCHY_LEVELS + 1)), "levels"),
    ],
)
def test_faulty_files_are_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        Hierarchy.read(file(text))


def test_no_rows_are_refused():
    with pytest.raises(InputError, match="no rows"):
        Hierarchy.from_rows([])


def test_one_label_for_two_nodes_is_one_label(fitted):
    rows = [("a", "other", "A", "*"), ("b", "other", "B", "*")]
    ladder = fitted(Hierarchy.from_rows(rows), ["a", "b"])
    assert ladder.levels[1].leaves.tolist() == [2]
    assert not ladder.nested


@pytest.mark.parametrize("leaf", ["", "?"])
def test_a_file_can_place_the_missing_value(labels, file, leaf):
    path = file(f"{JOBS}{leaf};trade;*\n")
    assert labels(path, ["smith", None, "?"], missing=["?"]) == [
        ["smith", None, None],
        ["trade"] * 3,
        ["*"] * 3,
    ]


def test_a_missing_code_as_its_own_label_stays_missing(labels, file):
    assert labels(file(JOBS + "?;?;*\n"), ["?"], missing=["?"]) == [[None], [None], ["*"]]


def test_a_named_root_does_not_claim_missing_values(labels):
    hierarchy = Hierarchy.from_rows([(1, "[0,99]"), (2, "[0,99]")])
    assert labels(hierarchy, [1, None]) == [["1", None], ["[0,99]", None], ["*", "*"]]
    assert labels(hierarchy, [1]) == [["1"], ["[0,99]"]]


def test_other_spellings_take_the_files(labels):
    hierarchy = Hierarchy.from_rows([(39.0, "*"), ("New York", "*"), (date(2020, 1, 2), "*")])
    cells = ["039", "39.0", "NEW  york", "2020-01-02"]
    assert labels(hierarchy, cells)[0] == ["39", "39", "New York", "2020-01-02"]


def test_absent_and_ambiguous_values_are_listed(fitted):
    hierarchy = Hierarchy.from_rows([("ab", "*"), ("AB", "*"), ("1", "*"), ("01", "*")])
    with pytest.raises(InputError, match=r"column 'x'.*'001', 'Ab', 'zz'"):
        fitted(hierarchy, ["ab", "Ab", "001", "zz"])


def test_a_mistyped_name_gets_a_suggestion(fitted, file):
    with pytest.raises(InputError, match="Did you mean 'category'"):
        fitted("catgory", ["a"])
    with pytest.raises(InputError, match=r"Did you mean 'jobs\.csv'"):
        fitted(file(JOBS).with_name("job.csv"), ["a"])


def test_hierarchies_print(file):
    assert "nurse > care > *" in str(Hierarchy.read(file(JOBS)))
    assert str(Hierarchy.builtin("Age", top=90)) == "Hierarchy.builtin('age', top=90)"


def assert_as_looked_up(fitted, hierarchy, rows, cells):
    paths = {row[0]: row for row in rows}
    ladder = fitted(hierarchy, cells)
    for depth, level in enumerate(ladder.levels):
        under = Counter(path[depth] for path in paths.values())
        assert ladder.at(depth).to_text().to_list() == [paths[cell][depth] for cell in cells]
        assert level.leaves.tolist() == [under[label] for label in level.labels]


@given(st.data())
def test_random_hierarchies_agree_with_a_lookup(fitted, data):
    label = st.text("abAé1", min_size=1, max_size=2)
    parents = data.draw(st.dictionaries(label, st.tuples(label, label), min_size=1))
    rows = [(leaf, *path, "*") for leaf, path in parents.items()]
    cells = data.draw(st.lists(st.sampled_from(sorted(parents)), min_size=1))
    assert_as_looked_up(fitted, Hierarchy.from_rows(rows * 2), rows, cells)


def test_public_hierarchies_agree_with_a_lookup(fitted, public_data):
    paths = sorted(public_data.glob("microdata/*/*_hierarchy_*.csv"))
    assert paths
    for path in paths:
        rows = [row for row in csv.reader(path.read_text().splitlines(), delimiter=";") if row]
        assert_as_looked_up(fitted, path, rows, [row[0] for row in rows[1:]])
