"""Cases of `rt.link`."""

import reticent as rt
from benchmarks.cases.case import SLOW, USUAL, Arguments, Case, given, under
from benchmarks.cases.inputs import Inputs
from benchmarks.cases.people import FIELDS


def _screened(d: Inputs) -> Arguments:
    """The records grow, and the watchlist stays at 2,000 entries."""
    lists = d.people[0], d.people[1].head(SLOW)
    return given(*(rt.link.encode(rows, key=d.key, id="id", fields=FIELDS) for rows in lists))


CASES = under(
    "rt.link",
    {
        "new_key": Case(0, lambda d: given()),
        "encode": Case(USUAL, lambda d: given(d.people[0], key=d.key, id="id", fields=FIELDS)),
        # Below the size at which blocking starts, ten times the rows are 100 times the pairs.
        "match": Case(SLOW, lambda d: given(*d.shares)),
        "deduplicate": Case(SLOW, lambda d: given(d.shares[0])),
        "screen": Case(USUAL, _screened),
        "resolve": Case(SLOW, lambda d: given(d.pairs, d.encoded[0])),
    },
)
