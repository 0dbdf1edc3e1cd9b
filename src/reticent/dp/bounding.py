"""Capping what one person contributes."""

import numpy as np

from reticent.core.arrays import Codes, Mask
from reticent.core.randomness import random_words
from reticent.dp._rows import choose_rows
from reticent.dp.reading import Rows, frozen


def bounded(rows: Rows) -> Rows:
    """At most `schema.most_rows` rows of each person, chosen afresh and fairly among theirs."""
    if rows.people is None:
        return rows
    return rows.where(fair_choice(rows.people, rows.schema.most_rows))


def fair_choice(people: Codes, most: int) -> Mask:
    """Which rows to keep. One person's choice is independent of everyone else's rows."""
    counts = np.bincount(people)
    contested = int(counts[counts > most].sum())
    if not contested:
        return np.ones(len(people), np.bool_)
    draws = random_words(contested // 2 + 1).view(np.uint32)
    return choose_rows(frozen(people), counts, most, frozen(draws))
