"""Cases of `rt.link`."""

from benchmarks.cases.case import SLOW, Case, given, under
from benchmarks.cases.people import FIELDS

CASES = under(
    "rt.link",
    {
        "new_key": Case(0, lambda d: given()),
        "encode": Case(SLOW, lambda d: given(d.people[0], key=d.key, id="id", fields=FIELDS)),
        "match": Case(SLOW, lambda d: given(*d.shares)),
        "deduplicate": Case(SLOW, lambda d: given(d.shares[0])),
        "screen": Case(SLOW, lambda d: given(*d.shares)),
        "resolve": Case(SLOW, lambda d: given(d.pairs, d.encoded[0])),
    },
)
