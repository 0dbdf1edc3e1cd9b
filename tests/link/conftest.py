import pytest

import reticent as rt
from benchmarks.cases.people import FIELDS


@pytest.fixture(scope="session")
def key():
    return rt.link.Key(bytes(range(32)))


@pytest.fixture(scope="session")
def encode(key):
    def call(data, fields=FIELDS, **options):
        return rt.link.encode(data, **{"key": key, "id": "id", "fields": fields, **options})

    return call


@pytest.fixture(scope="session")
def linked(encode):
    """The ids of the pairs that two tables give."""

    def call(left, right, fields=FIELDS, level="record", **options):
        both = [encode(table, fields, level=level) for table in (left, right)]
        pairs = rt.link.resolve(rt.link.match(*both, **options), *both).table
        return set(pairs.select("left_id", "right_id").rows())

    return call
