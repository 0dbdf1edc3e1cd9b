"""How well people hide among those who share their quasi-identifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.columns import Encoded
from reticent.core.unit import People
from reticent.risk.classes import Classes, classes_of

_SIZE_EDGES = (1, 2, 3, 5, 11, 20, 100)


@dataclass(frozen=True)
class Exposure:
    """The risk from someone who knows that a person is in the table, and their quasi values.

    A person's risk is the share of a class's rows that are theirs, in the class where it is
    largest: the chance that a row picked from that class is the right one. With no rows, every
    figure is 0.
    """

    k: int
    """The threshold that `people_at_risk` is counted against."""
    people: int
    classes: int
    smallest_k: int
    """The largest k that every class meets: nobody holds more than 1/k of its rows."""
    people_at_risk: int
    """Those with a row in a class that fails k."""
    people_unique: int
    """Those with a row in a class that holds nobody else."""
    highest_risk: float
    average_risk: float
    """The mean over people, never over classes."""
    histogram: tuple[tuple[str, int], ...]
    """People by the k of their weakest class. The labels depend on `k` alone."""


def exposure(columns: Sequence[Encoded], people: People, k: int) -> Exposure:
    """Measure the rows of `columns`, which are those of `people`. Only those present count."""
    return exposure_of(classes_of(columns, people), k)


def exposure_of(classes: Classes, k: int) -> Exposure:
    """As `exposure`, for rows that are already grouped."""
    if classes.one_row_each:
        # Classes of one size are alike, and sizes are few.
        with_size = np.bincount(classes.rows)
        sizes = np.flatnonzero(with_size)
        return _summarize(classes, k, sizes, 1 / sizes, sizes * with_size[sizes])
    weakest = -classes.worst_by_person(-classes.k.take(classes.member_class)).astype(np.int64)
    risks = classes.worst_by_person(classes.member_shares)
    return _summarize(classes, k, weakest, risks, np.ones_like(weakest))


def _summarize(classes: Classes, k: int, ks: Ints, risks: Floats, heads: Ints) -> Exposure:
    """Total over kinds of people, of whom there are `heads` each."""
    people = int(heads.sum())
    edges = sorted({*_SIZE_EDGES, k})
    binned = np.bincount(np.searchsorted(edges, ks, "right") - 1, heads, len(edges))
    labels = [
        str(low) if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(edges)
    ]
    return Exposure(
        k=k,
        people=people,
        classes=classes.count,
        smallest_k=int(ks.min()) if people else 0,
        people_at_risk=int(heads[ks < k].sum()),
        people_unique=int(heads[risks == 1].sum()),
        highest_risk=float(risks.max(initial=0)),
        # Sorted, so that the order of rows cannot move the last digit.
        average_risk=float(np.sort(risks * heads).sum()) / max(people, 1),
        histogram=tuple(zip([*labels, f"{edges[-1]} or more"], map(int, binned), strict=True)),
    )
