"""Fellegi and Sunter's match weights for field-level filters, learned without labels."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints, Mask
from reticent.link._search import pair_dice
from reticent.link.encodings import Encodings
from reticent.link.margins import DUPLICATE, Standing, margins
from reticent.link.neighbours import Pairs

# A field's grades: 0 is unlike, then likeness rises up to equal, then come the two below.
_EDGES = np.array([0.55, 0.65, 0.75, 0.85, 1])
_CLOSE, _EQUAL = 3, len(_EDGES)
_MISPLACED, _MISSING = _EQUAL + 1, _EQUAL + 2
# Each grade's share before any data is seen. They weigh as much as `_PRIOR_PAIRS` pairs.
_IF_TRUE = np.array([0.08, 0.03, 0.04, 0.06, 0.06, 0.71, 0.02])
_BY_CHANCE = np.array([0.9, 0.06, 0.02, 0.01, 0.004, 0.004, 0.002])
_PRIOR_PAIRS = 20
_RANDOM_PAIRS = 50_000
_TRAINING_ROWS = 10_000
_ROUNDS = 15
_MOST_DOUBT = 2
TELLING_FIELDS = 3


class _Compared(NamedTuple):
    grades: NDArray[np.int8]
    """By field, then by pair."""
    surprise: Floats
    """For each pair, minus the log of the chance that two people are so alike."""


class Weights:
    """The log of how much likelier a pair's likeness is for one person than for two."""

    def __init__(self, queries: Encodings, references: Encodings, standing: Standing) -> None:
        random = np.random.default_rng(0)
        rows = [random.integers(len(file), size=_RANDOM_PAIRS) for file in (queries, references)]
        # In small files, true pairs are a large part of all pairs.
        each = np.full(_RANDOM_PAIRS, len(references) / _RANDOM_PAIRS)
        grades = _grades(queries, references, *rows)
        self._by_chance = _shares(_counts(grades, each), _BY_CHANCE)
        values = _value_numbers(queries, references)
        self._values = {
            queries: values[:, : len(queries)],
            references: values[:, len(queries) :],
        }
        self._seen_once = [_seen_once(numbers) for numbers in self._values[references]]
        self._partnered = 0.5
        self._together = self._agreeing_together(references, values[:, len(queries) :], standing)
        self._if_true = np.tile(_IF_TRUE, (len(queries.kinds), 1))

    def of(self, pairs: Pairs, queries: Encodings, references: Encodings) -> Floats:
        """For pairs between the two files, less their doubt; or for decoys within either."""
        weights = self._weigh(self._compare(pairs, queries, references))
        if queries is references:
            return weights
        return weights - _doubt(pairs, self._odds(weights, len(references)))

    def _odds(self, weights: Floats, references: int) -> Floats:
        return np.exp(weights) * self._partnered / (1 - self._partnered) / references

    def _weigh(self, compared: _Compared) -> Floats:
        table = np.pad(np.log(self._if_true), ((0, 0), (0, 1)))
        total = compared.surprise.copy()
        for logs, grade in zip(table, compared.grades, strict=True):
            total += logs[grade]
        return total

    def _compare(self, pairs: Pairs, queries: Encodings, references: Encodings) -> _Compared:
        grades = _grades(queries, references, pairs.queries, pairs.references)
        table = np.pad(self._by_chance, ((0, 0), (0, 1)), constant_values=1).astype(np.float32)
        chances = np.take_along_axis(table, grades, axis=1)
        commoner = np.empty_like(chances)
        sides = zip(self._values[queries], self._values[references], strict=True)
        for field, (ours, theirs) in enumerate(sides):
            holders = np.bincount(theirs, minlength=ours.max() + 1)
            most = np.maximum(holders[ours][pairs.queries], holders[theirs][pairs.references])
            if queries is references:
                most -= most > 1
            most = np.where(most == 1, self._seen_once[field], most)
            commoner[field] = most / (len(references) + _PRIOR_PAIRS)
        # To be like a common value is no rarer than to equal it.
        chances = np.where(grades == _EQUAL, commoner, np.maximum(chances, commoner))
        # Of two fields that go together, only the first counts in full: the equal or rarer one.
        turn, agree, raised = chances + (grades != _EQUAL), _agree(grades), chances.copy()
        for given, field in permutations(range(len(grades)), 2):
            if (excess := self._together[given, field]).any():
                before = np.less_equal if given < field else np.less
                at = np.flatnonzero(agree[given] & before(turn[given], turn[field]))
                with_given = chances[field, at] + excess[grades[field, at]]
                raised[field, at] = np.maximum(raised[field, at], with_given)
        return _Compared(grades, -np.log(raised).sum(axis=0, dtype=np.float64))

    def _agreeing_together(self, file: Encodings, values: Ints, standing: Standing) -> Floats:
        """How much likelier than by chance two people have each grade, if equal in another field.

        Housemates share a surname and an address, and a postcode implies its town.
        """
        excess = np.zeros((len(values), len(values), _MISSING + 1))
        for given, numbers in enumerate(values):
            order = np.argsort(numbers, kind="stable")
            beside = np.flatnonzero(np.diff(numbers[order]) == 0)
            beside = beside[:: len(beside) // _TRAINING_ROWS + 1]
            first, second = order[beside], order[beside + 1]
            pairs = Pairs(first, second, pair_dice(file.filters, file.filters, first, second))
            grades = _grades(file, file, first, second)
            two_people = (grades[given] == _EQUAL) & are_two_people(file, pairs, standing)
            counts = _counts(grades[:, two_people], None)
            seen = counts.sum(axis=1, keepdims=True)
            expected = seen * self._by_chance
            beyond_luck = np.maximum(counts - expected - 2 * np.sqrt(expected + 1), 0) / (seen + 1)
            excess[given, :, 1:_MISPLACED] = beyond_luck[:, 1:_MISPLACED]
        return excess

    def learn(self, pairs: Pairs, decoys: Pairs, queries: Encodings, references: Encodings) -> None:
        """Expectation-maximization, in which a record's candidates share one chance.

        What it would learn from decoys is taken off, or it might learn to find housemates.
        """
        pairs = pairs.take(pairs.queries < _TRAINING_ROWS)
        seeking = min(len(queries), _TRAINING_ROWS)
        real = pairs, self._compare(pairs, queries, references)
        false = decoys, self._compare(decoys, references, references)

        def expected(pairs: Pairs, compared: _Compared) -> tuple[float, Floats]:
            odds = self._odds(self._weigh(compared), len(references))
            chances = odds / (1 + np.bincount(pairs.queries, odds)[pairs.queries])
            chances /= np.maximum(np.bincount(pairs.references, chances), 1)[pairs.references]
            return chances.sum(), _counts(compared.grades, chances)

        for _ in range(_ROUNDS):
            (found, counts), (false_found, false_counts) = expected(*real), expected(*false)
            free = max(1 - self._partnered * len(queries) / len(references), 0)
            scale = seeking * (1 - self._partnered) * free / (decoys.queries.max(initial=0) + 1)
            self._partnered = (max(found - scale * false_found, 0) + 1) / (seeking + 2)
            self._if_true = _shares(np.maximum(counts - scale * false_counts, 0), _IF_TRUE)


def are_two_people(file: Encodings, pairs: Pairs, standing: Standing) -> Mask:
    """Which pairs within a file are not a duplicate, and so show what strangers look like."""
    apart: Mask = margins(pairs, standing) < DUPLICATE
    if file.level == "field":
        grades = _grades(file, file, pairs.queries, pairs.references)
        agreeing = (_agree(grades) | (grades == _MISPLACED)).sum(axis=0)
        filled = np.maximum((grades != _MISSING).sum(axis=0), TELLING_FIELDS)
        apart &= agreeing <= DUPLICATE * filled
    return apart


def _doubt(pairs: Pairs, odds: Floats) -> Floats:
    """What a pair's log odds lose to the rivals for its records, by belief propagation.

    The loss is capped: where a file holds a person twice, one of the two should still be linked.
    """

    def rivals(records: Ints, claims: Floats) -> Floats:
        return 1 + np.maximum(np.bincount(records, claims)[records] - claims, 0)

    for_reference = np.ones(len(odds))
    for _ in range(_ROUNDS // 3):
        for_query = rivals(pairs.queries, odds / for_reference)
        for_reference = rivals(pairs.references, odds / for_query)
    return np.asarray(np.minimum(np.log(for_query) + np.log(for_reference), _MOST_DOUBT))


def _seen_once(values: Ints) -> float:
    """Good and Turing's count for a value seen once: below 1 where most values are unique."""
    holders = np.bincount(values)
    return float(min((2 * (holders == 2).sum() + _PRIOR_PAIRS) / ((holders == 1).sum() + 1), 1))


def _agree(grades: NDArray[np.int8]) -> Mask:
    return (grades >= _CLOSE) & (grades <= _EQUAL)


def _grades(left: Encodings, right: Encodings, rows: Ints, others: Ints) -> NDArray[np.int8]:
    ours, theirs = left.arrays["fields"], right.arrays["fields"]
    grades = np.empty((len(ours), len(rows)), np.int8)
    for place, grade in enumerate(grades):
        scores = pair_dice(ours[place], theirs[place], rows, others)
        grade[:] = np.where(scores < 0, _MISSING, np.searchsorted(_EDGES, scores, "right"))
    texts = [place for place, kind in enumerate(left.kinds) if kind == "text"]
    unlike = (grades <= 1) | (grades == _MISSING)
    for place, other in permutations(texts, 2):
        # A value in the wrong box leaves both boxes without agreement.
        at = np.flatnonzero(unlike[place] & unlike[other])
        across = pair_dice(ours[place], theirs[other], rows[at], others[at])
        grades[place, at[across >= _EDGES[_CLOSE - 1]]] = _MISPLACED
    return grades


def _counts(grades: NDArray[np.int8], weights: Floats | None) -> Floats:
    """For each field, the pairs of each grade among those in which it is filled."""
    return np.array([np.bincount(grade, weights, _MISSING + 1)[:_MISSING] for grade in grades])


def _shares(counts: Floats, assumed: Floats) -> Floats:
    counts = counts + _PRIOR_PAIRS * assumed
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _value_numbers(*files: Encodings) -> Ints:
    """By field, then by row of the files in turn: a number that equal values share."""
    numbers = []
    for filters in zip(*(file.arrays["fields"] for file in files), strict=True):
        words = pl.DataFrame(np.vstack(filters), orient="row")
        first_row = pl.col("index").first().over(words.columns)
        numbers.append(words.with_row_index().select(first_row).to_series().to_numpy())
    return np.array(numbers, np.int64)
