"""Invented people in two files, with the errors that clerks make and the truth to score against.

Names are skewed as real ones are, people live in households, and a postcode implies its town.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

FIELDS = ["given_name", "surname", "date_of_birth:date", "postcode:code", "suburb"]
_ONSETS = [*"bcdfghjklmnprstvwz", "", "br", "ch", "cl", "gr", "sh", "st", "th", "tr"]
_VOWELS = [*"aaeeiioouy", "ai", "ea", "ie", "ou"]
_CODAS = [*"lmnrstdk", "", "", "", "", "", "ll", "ng", "rd"]


class Files(NamedTuple):
    left: pl.DataFrame
    right: pl.DataFrame
    """A person has the same `id` in both."""


def two_files(rows: int, *, overlap: float = 0.5, errors: float = 0.15, seed: int = 0) -> Files:
    """`errors` is the chance that a cell of the right file is mistyped, missing or replaced."""
    random = np.random.default_rng(seed)
    everyone = people(2 * rows - round(overlap * rows), random)
    right = with_errors(everyone.tail(rows), errors, random)
    return Files(everyone.head(rows), right[random.permutation(rows)])


def people(count: int, random: np.random.Generator) -> pl.DataFrame:
    homes = max(count * 2 // 3, 1)
    home = random.integers(homes, size=count)
    postcode = _skewed(8000, homes, 200, random)[home]
    born = np.datetime64("1930-01-01") + random.integers(90 * 365, size=count)
    return pl.DataFrame(
        {
            "id": np.arange(count),
            "given_name": _words(4000, random)[_skewed(4000, count, 10, random)],
            "surname": _words(60_000, random)[_skewed(60_000, homes, 20, random)[home]],
            "date_of_birth": pl.Series(born).dt.to_string("%Y%m%d"),
            "postcode": pl.Series(postcode + 1000).cast(pl.String),
            "suburb": _words(2700, random)[postcode // 3],
        }
    )


def with_errors(clean: pl.DataFrame, rate: float, random: np.random.Generator) -> pl.DataFrame:
    columns = {"id": clean["id"]}
    for column in clean.drop("id"):
        rows = np.flatnonzero(random.random(len(clean)) < rate)
        others = column[random.integers(len(clean), size=len(rows))]
        draws = random.random((len(rows), 3)).tolist()
        spoiled = [_spoiled(*cell) for cell in zip(column[rows], others, draws, strict=True)]
        columns[column.name] = column.clone().scatter(rows, pl.Series(spoiled, dtype=pl.String))
    swap = pl.Series(random.random(len(clean)) < rate / 8)
    given, surname = columns["given_name"], columns["surname"]
    columns.update(given_name=surname.zip_with(swap, given), surname=given.zip_with(swap, surname))
    return pl.DataFrame(columns)


def _spoiled(text: str, other: str, draws: list[float]) -> str | None:
    how, at = draws[0], int(draws[1] * (len(text) - 1))
    letters = "0123456789" if text.isdigit() else "abcdefghijklmnopqrstuvwxyz"
    letter = letters[int(draws[2] * len(letters))]
    if how < 0.3:
        return None if how < 0.15 else other
    if how < 0.45:
        return text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    if how < 0.7 or text.isdigit():
        return text[:at] + letter + text[at + 1 :]
    return text[:at] + letter + text[at:] if how < 0.85 else text[:at] + text[at + 1 :]


def _words(count: int, random: np.random.Generator) -> pl.Series:
    def syllables() -> pl.Series:
        a, b, c = (
            pl.Series(part)[random.integers(len(part), size=count)]
            for part in (_ONSETS, _VOWELS, _CODAS)
        )
        return a + b + c

    return syllables() + syllables() + syllables().set(pl.Series(random.random(count) < 0.8), "")


def _skewed(values: int, count: int, flatness: int, random: np.random.Generator) -> np.ndarray:
    weights = 1 / (np.arange(values) + flatness)
    return random.choice(values, size=count, p=weights / weights.sum())
