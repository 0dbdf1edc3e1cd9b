"""The hot loop of rank swapping."""

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import kernel


@kernel
def pair_up(partners: Ints, window: int, draws: Floats) -> None:
    """Pair each rank with a free one at most `window` above it. All start as their own partner."""
    for rank in range(len(partners)):
        if partners[rank] != rank:
            continue
        room = min(window, len(partners) - 1 - rank)
        start = int(draws[rank] * room)
        for probe in range(room):
            other = rank + 1 + (start + probe) % room
            if partners[other] == other:
                partners[rank], partners[other] = other, rank
                break
