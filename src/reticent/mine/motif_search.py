"""Words that strings hold more often than chance explains, by a randomization test."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Mask
from reticent.core.errors import InputError
from reticent.core.grouping import KEY_SPACE
from reticent.core.progress import progress
from reticent.core.threads import mapped
from reticent.io.baskets import is_table
from reticent.io.load import TableLike, load
from reticent.io.sequences import is_fasta, read_fasta
from reticent.mine.motif_chance import Text, by_dealing, by_shuffling
from reticent.mine.occurring import Matches, OccurringPatterns

StringsLike: TypeAlias = TableLike | Iterable[str]
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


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
    draw = (
        by_shuffling(text, span) if background is None else by_dealing(text, len(ours), len(pooled))
    )

    def best_score(one: int) -> float:
        return float(draw(one).scores().max(initial=0))

    seeds = np.random.default_rng(int(seed)).integers(2**63, size=int(permutations)).tolist()
    with progress("Randomizing"):
        by_chance = np.sort(mapped(best_score, seeds))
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
    if not (is_file or is_table(data)):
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


def _encode(strings: pl.Series, dna: bool, length: int, both_strands: bool) -> Text:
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
    return Text(letters, starts, owners[usable], alphabet, length, both_strands)


def _word(text: Text, place: int) -> str:
    word = "".join(text.alphabet[letter] for letter in text.letters[place : place + text.length])
    return min(word, word.translate(_COMPLEMENT)[::-1]) if text.both_strands else word
