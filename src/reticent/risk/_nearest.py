"""The hot loop of distance-based record linkage."""

from reticent.core.arrays import Codes, Floats
from reticent.core.jit import kernel


@kernel
def own_share(
    target: Floats,
    person: int,
    own: float,
    start: int,
    rows: Floats,
    people: Codes,
    caps: Floats,
) -> float:
    """The share of the rows nearest to `target` that are its person's.

    `own` is the squared distance to the person's nearest row. Rows are sorted by their first
    column, in which `start` is the target's place, so the search ends where that alone is too far.
    """
    low, high = own * (1 - 1e-9) - 1e-18, own * (1 + 1e-9) + 1e-18
    tied = mine = 0
    for step in (-1, 1):
        row = start if step == 1 else start - 1
        while 0 <= row < len(rows) and min((rows[row, 0] - target[0]) ** 2, caps[0]) <= high:
            distance = 0.0
            for column in range(len(target)):
                distance += min((rows[row, column] - target[column]) ** 2, caps[column])
                if distance > high:
                    break
            if distance < low:
                return 0.0
            if distance <= high:
                tied += 1
                mine += people[row] == person
            row += step
    return mine / tied
