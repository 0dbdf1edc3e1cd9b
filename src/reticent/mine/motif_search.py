"""Words that strings hold more often than chance explains, by a randomization test."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.grouping import KEY_SPACE, number_keys, order_by
from reticent.core.progress import progress
from reticent.core.table import Table
from reticent.io.load import TableLike, load
from reticent.io.sequences import is_fasta, read_fasta
from reticent.mine._motifs import chances, count_apart, shuffled, spell
from reticent.mine.occurring import Matches, OccurringPatterns

StringsLike: TypeAlias = TableLike | Iterable[str]
_COMPLEMENT = str.maketrans("ACGT", "TGCA")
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
class _Text:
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


_Draw: TypeAlias = Callable[[int | None], _Words]
"""The words of the real strings (None), or of a randomization with this seed."""


@dataclass(frozen=True, eq=False, repr=False)
class Motifs(OccurringPatterns[StringsLike]):
    """`table` has `motif`, `occurrences`, `expected`, `score`, `p_value`, `count` and `support`.

    `count` is in strings. `p_value` allows for every word having been tried.
    """

    column: str
    dna: bool
    both_strands: bool
    permutations: int

    def summary(self) -> str:
        significant = (self.table["p_value"] <= 0.05).sum()
        return (
            f"{self.table.height:,} over-represented words in {self.total:,} strings; "
            f"{significant:,} with p at most 0.05 over {self.permutations:,} randomizations, "
            "allowing for all words tried."
        )

    def names(self) -> pl.Series:
        return self.table["motif"].alias("pattern")

    def _match(self, data: StringsLike) -> Matches:
        frame, strings = _strings(data, self.column)
        strings = _as_dna(strings) if self.dna else strings
        holders = _holders(strings, self.table["motif"], self.both_strands)
        return Matches(frame, frame.height, holders)


def motifs(
    strings: StringsLike,
    *,
    length: int = 6,
    top: int = 20,
    background: StringsLike | None = None,
    order: int = 2,
    both_strands: bool | None = None,
    permutations: int = 999,
    column: str = "sequence",
    seed: int = 0,
) -> Motifs:
    """Find the words that occur more often than chance explains, the most striking first.

    A word's p-value is the share of randomizations in which *any* word scored as high.

    Args:
        strings: A FASTA file, a list of texts, or a table.
        length: The letters in a word.
        top: How many words to report.
        background: Other strings to compare with, such as those of other clusters. The test then
            deals all strings out at random, instead of shuffling letters.
        order: A shuffle keeps each string's counts of words of `order` + 1 letters. It is at most
            `length` - 2; a higher one is lowered.
        both_strands: Count a word with its reverse complement. By default, for DNA.
        permutations: How many randomizations. The lowest p-value is 1 / (`permutations` + 1).
        column: The column of strings in a table.
        seed: Fixes the randomizations.
    """
    require_number("length", length, least=2, whole=True)
    require_number("top", top, least=1, whole=True)
    require_number("order", order, least=0, whole=True)
    require_number("permutations", permutations, least=1, most=10**6, whole=True)
    require_number("seed", seed, least=0, whole=True)
    ours = _strings(strings, column)[1]
    pooled = ours if background is None else pl.concat([ours, _strings(background, column)[1]])
    if background is not None and len(pooled) == len(ours):
        raise InputError("The background holds no strings. Give some, or leave it out.")
    plain = pooled.str.count_matches("(?i)[ACGTUN]").sum()
    dna = bool(plain > 0.95 * int(pooled.str.len_chars().sum()))
    if both_strands and not dna:
        raise InputError("both_strands is for DNA, and these strings have other letters.")
    if both_strands is None:
        both_strands = dna and not pooled.str.contains("[Uu]").any()
    pooled = _as_dna(pooled) if dna else pooled
    text = _encode(pooled, dna, int(length), both_strands)
    if not (text.owners < len(ours)).any():
        raise InputError(f"No string holds a word of {length} letters. Lower length.")
    span = int(min(order, length - 2)) + 1
    draw = _by_shuffling(text, span) if background is None else _by_dealing(text, len(ours), pooled)

    def best_score(one: int) -> float:
        return float(draw(one).scores().max(initial=0))

    seeds = np.random.default_rng(int(seed)).integers(2**63, size=int(permutations)).tolist()
    with ThreadPoolExecutor(os.cpu_count()) as pool, progress("Randomizing"):
        by_chance = np.sort(list(pool.map(best_score, seeds)))
    real = draw(None)
    scores = real.scores()
    best = np.argsort(-scores, kind="stable")[: min(int(top), int(np.count_nonzero(scores)))]
    words = [_word(text, place) for place in real.places[best]]
    counts = np.array([held.sum() for held in _holders(pooled[: len(ours)], words, both_strands)])
    # A tie counts against the word, whatever rounding made of it.
    as_high = permutations - np.searchsorted(by_chance, scores[best] - 1e-9)
    table = pl.DataFrame(
        {
            "motif": pl.Series(words, dtype=pl.String),
            "occurrences": real.counts[best],
            "expected": real.expected[best],
            "score": scores[best],
            "p_value": (as_high + 1) / (permutations + 1),
            "count": counts.astype(np.int64),
            "support": counts / len(ours),
        }
    )
    return Motifs(table, len(ours), column, dna, both_strands, int(permutations))


def _strings(data: Any, column: str) -> tuple[pl.DataFrame, pl.Series]:
    is_file = isinstance(data, str | os.PathLike)
    if is_file and is_fasta(data):
        frame = read_fasta(data)
        return frame, frame["sequence"]
    if not (is_file or isinstance(data, Table | Mapping) or hasattr(data, "columns")):
        data = list(data) if isinstance(data, Iterable) else [data]
        if not all(isinstance(one, str | None) for one in data):
            raise InputError("Motifs are found in texts: give a list of them, or a FASTA file.")
        data = pl.Series(column, data, pl.String).to_frame()
    table = load(data, expect=[column])
    return table.frame, table.column(column).to_text().fill_null("")


def _as_dna(strings: pl.Series) -> pl.Series:
    return strings.str.to_uppercase().str.replace_all("U", "T", literal=True)


def _holders(strings: pl.Series, words: Iterable[str], both_strands: bool) -> Iterator[Mask]:
    for word in words:
        forms = [word, word.translate(_COMPLEMENT)[::-1]][: 1 + both_strands]
        yield strings.str.contains_any(forms).to_numpy()


def _encode(strings: pl.Series, dna: bool, length: int, both_strands: bool) -> _Text:
    """In DNA, an unknown letter such as N ends a run."""
    pieces = strings.str.extract_all("[ACGT]+" if dna else "(?s).+")
    owners = np.repeat(np.arange(len(strings)), pieces.list.len().to_numpy())
    runs = pieces.explode()
    sizes = runs.str.len_chars().to_numpy().astype(np.int64)
    usable = sizes >= length
    points = np.frombuffer("".join(runs.filter(usable)).encode("utf-32-le"), np.uint32)
    alphabet = "ACGT" if dna else "".join(map(chr, np.unique(points)))
    if length * np.log2(max(len(alphabet), 1)) >= np.log2(KEY_SPACE):
        raise InputError(
            f"There are too many words of {length} out of {len(alphabet)} letters. Lower length."
        )
    letters = np.searchsorted(list(map(ord, alphabet)), points).astype(np.int32)
    starts = np.append(0, np.cumsum(sizes[usable]))
    return _Text(letters, starts, owners[usable], alphabet, length, both_strands)


def _word(text: _Text, place: int) -> str:
    word = "".join(text.alphabet[letter] for letter in text.letters[place : place + text.length])
    return min(word, word.translate(_COMPLEMENT)[::-1]) if text.both_strands else word


def _by_shuffling(text: _Text, span: int) -> _Draw:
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


def _by_dealing(text: _Text, ours: int, pooled: pl.Series) -> _Draw:
    places = text.places(text.length)
    owners = np.repeat(text.owners, np.diff(text.runs))[places]
    ids, first = text.number(text.letters, places)
    rates = count_apart(ids, len(first), places, text.length) / len(places)

    def draw(seed: int | None) -> _Words:
        dealt = np.arange(len(pooled))
        if seed is not None:
            dealt = np.random.default_rng(seed).permutation(dealt)
        chosen = (dealt < ours)[owners]
        counts = count_apart(ids[chosen], len(first), places[chosen], text.length)
        return _Words(places[first], counts, rates * max(int(chosen.sum()), 1))

    return draw
