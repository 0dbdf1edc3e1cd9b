"""Cases of `rt.link`."""

from benchmarks.cases.case import SLOW, USUAL, Case, given, under
from benchmarks.cases.people import FIELDS

CASES = under(
    "rt.link",
    {
        "new_key": Case(0, lambda d: given()),
        "encode": Case(USUAL, lambda d: given(d.people[0], key=d.key, id="id", fields=FIELDS)),
        # Below the size at which blocking starts, ten times the rows are 100 times the pairs.
        "match": Case(SLOW, lambda d: given(*d.shares)),
        "deduplicate": Case(SLOW, lambda d: given(d.shares[0])),
        "screen": Case(USUAL, lambda d: given(d.shares[0], d.watchlist)),
        "resolve": Case(SLOW, lambda d: given(d.pairs, d.encoded[0])),
    },
)
