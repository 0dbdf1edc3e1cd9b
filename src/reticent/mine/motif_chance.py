"""How often strings hold each word, and how often they would by chance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.errors import InputError
from reticent.core.grouping import number_keys, order_by
from reticent.mine._motifs import chances, count_apart, shuffled, spell

_MOST_CONTEXTS = 2**24


class _Words(NamedTuple):
    places: Ints
    """Where each distinct word first stands."""
    counts: Ints
    expected: Floats

    def scores(self) -> Floats:
        """The root of the Poisson deviance: unlike a z-score, it is not wild for rare words."""
        excess = np.maximum(self.counts, self.expected)
        deviance = 2 * (excess * np.log(excess / self.expected) - excess + self.expected)
        return np.asarray(np.sqrt(np.maximum(deviance, 0)))


@dataclass(frozen=True, eq=False)
class Text:
    """Runs of known letters, end to end."""

    letters: Codes
    runs: Ints
    owners: Ints
    """Each run's string."""
    alphabet: str
    length: int
    both_strands: bool

    def places(self, length: int) -> Ints:
        ends = np.repeat(self.runs[1:], np.diff(self.runs))
        return np.flatnonzero(np.arange(len(ends)) + length <= ends)

    def number(self, letters: Codes, places: Ints) -> tuple[Codes, Codes]:
        base = len(self.alphabet)
        words = spell(letters, places, self.length, base, self.both_strands)
        return number_keys(words, base**self.length)


Draw: TypeAlias = Callable[[int | None], _Words]
"""The words of the real strings (None), or of a randomization with this seed."""


def by_shuffling(text: Text, span: int) -> Draw:
    """What is expected rests only on counts that a shuffle keeps, which makes the test exact."""
    base, length = len(text.alphabet), text.length
    if base**span > _MOST_CONTEXTS:
        raise InputError(f"With {base:,} different letters, order must be lower than {span - 1}.")
    parts = spell(text.letters, text.places(span), span, base, False)
    seen = np.bincount(parts, minlength=base**span).reshape(-1, base)
    opening = (seen / seen.sum()).ravel()
    onward = (seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)).ravel()

    # A step writes the letter after a state, which is the span - 1 letters before it.
    sizes = np.diff(text.runs) - span + 2
    walks = np.append(0, np.cumsum(sizes))
    steps = np.arange(walks[-1]) + np.repeat(text.runs[:-1] - walks[:-1], sizes)
    contexts = spell(text.letters, steps, span - 1, base, False)
    space = base ** (span - 1)
    states, first = number_keys(
        np.repeat(np.arange(len(sizes)), sizes) * space + contexts, len(sizes) * space
    )
    exits = order_by(states, len(first))
    exit_starts = np.cumsum(np.bincount(states + 1))
    written = np.delete(np.arange(len(steps)), walks[1:] - 1)
    targets = steps + span - 1
    places = text.places(length)

    def draw(seed: int | None) -> _Words:
        letters = text.letters.copy()
        if seed is not None:
            walk = shuffled(states, exits, exit_starts, walks, seed)
            letters[targets[written]] = text.letters[targets[walk[written]]]
        ids, first = text.number(letters, places)
        at = places[first]
        chance = chances(letters, at, length, base, opening, onward, span)
        if text.both_strands:
            mirrored, mirror_at = (3 - letters)[::-1].copy(), len(letters) - length - at
            two = spell(letters, at, length, 4, False) != spell(
                mirrored, mirror_at, length, 4, False
            )
            chance += two * chances(mirrored, mirror_at, length, base, opening, onward, span)
        return _Words(at, count_apart(ids, len(at), places, length), chance * len(places))

    return draw


def by_dealing(text: Text, ours: int, strings: int) -> Draw:
    places = text.places(text.length)
    owners = np.repeat(text.owners, np.diff(text.runs))[places]
    ids, first = text.number(text.letters, places)
    rates = count_apart(ids, len(first), places, text.length) / len(places)

    def draw(seed: int | None) -> _Words:
        dealt = np.arange(strings)
        if seed is not None:
            dealt = np.random.default_rng(seed).permutation(dealt)
        chosen = (dealt < ours)[owners]
        counts = count_apart(ids[chosen], len(first), places[chosen], text.length)
        return _Words(places[first], counts, rates * max(int(chosen.sum()), 1))

    return draw
