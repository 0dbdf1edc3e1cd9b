"""The state of the search for itemsets, and the records in which it writes them down.

An item that is in all of a node's baskets is never branched on. It joins the `path`, where an
entry is twice the rank, plus one if the sets both with and without the item are wanted. One
record in `stream` thus stands for up to 2^n itemsets: it holds the count, the number of entries
kept from the record before, the number added, and those.
"""

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.jit import kernel

FREQUENT, CLOSED, MAXIMAL = range(3)
# The fields of `state`. The caller sets the first six.
KIND, MIN_COUNT, SHORTEST, LONGEST, LIMIT, BATCH, STATUS, USED, KEPT, TICKS, STAMP = range(11)
STATE_FIELDS = 11
RUNNING, OVER_LIMIT, NEEDS_STREAM, NEEDS_ARENA, NEEDS_BITS, NEEDS_ENTRIES = range(6)
# An itemset of more items than this counts as several against the limit on a result's size.
USUAL_LENGTH = 32


@kernel
def record(
    path: Ints, length: int, optional: int, count: int, state: Ints, stream: Codes, sizes: Floats
) -> None:
    """Write the path down, and add the itemsets that it stands for to `sizes`, by length.

    `sizes[0]` is their weight against the limit.
    """
    core = length - optional
    fewest, most = max(0, state[SHORTEST] - core), min(optional, state[LONGEST] - core)
    if fewest > most:
        return
    used, kept = state[USED], state[KEPT]
    if used + 3 + length > len(stream):
        state[STATUS] = NEEDS_STREAM
        return
    ways = 1.0
    for taken in range(most + 1):
        if taken >= fewest:
            sizes[core + taken] += ways
            sizes[0] += ways * max(1.0, (core + taken) / USUAL_LENGTH)
        ways = ways * (optional - taken) / (taken + 1)
    stream[used], stream[used + 1], stream[used + 2] = count, kept, length - kept
    for place in range(kept, length):
        stream[used + 3 + place - kept] = path[place]
    state[USED], state[KEPT] = used + 3 + length - kept, length


@kernel
def stopped(state: Ints, sizes: Floats, spent: Floats) -> bool:
    """Now and then, add up what all batches have found."""
    state[TICKS] += 1
    if state[TICKS] & 255 == 0:
        spent[state[BATCH]] = sizes[0]
        total = 0.0
        for batch in range(len(spent)):
            total += spent[batch]
        if total > state[LIMIT] + 0.5:
            state[STATUS] = OVER_LIMIT
    return bool(state[STATUS] != RUNNING)
