"""Lists of texts are numbered through a cache of their bytes, which must never confuse two."""

from hypothesis import given
from hypothesis import strategies as st

from reticent.io._lists import copied


def assert_numbered_as_by_a_dict(lists):
    texts, expected = {}, {}
    _, cells = copied(lists, texts)
    plain = [expected.setdefault(item, len(expected)) for items in lists for item in items]
    assert (cells.tolist(), texts) == (plain, expected)


@given(st.lists(st.text("\0aé", max_size=26), min_size=1, max_size=30))
def test_texts_that_differ_little(items):
    assert_numbered_as_by_a_dict([items, items[::-1], ["\0" + item for item in items]])


def test_more_texts_than_slots():
    items = [f"item {number:>{number % 25}}" for number in range(150_000)]
    assert_numbered_as_by_a_dict([items, items])
