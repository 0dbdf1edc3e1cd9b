"""Finding the codes that stand for a missing value."""

from collections.abc import Sequence

import numpy as np

from reticent.risk.cells import Cells

_ALWAYS = {"?", "??", "???", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "\\n", "(blank)"}
_UNKNOWN = {"missing", "unknown", "not recorded", "k.a.", "unbekannt", "inconnu", "desconocido"}
_AMONG_NUMBERS = {"none", "-", "--", "."}
_NUMBERS = {"-1", "-7", "-8", "-9", "-77", "-88", "-98", "-99", "-999", "-9999", "999", "9999"}
_CODES = _ALWAYS | _UNKNOWN | _AMONG_NUMBERS | _NUMBERS | {"na"}
_LONGEST = max(map(len, _CODES))


def missing_codes(columns: Sequence[Cells]) -> list[str]:
    """A recipe's codes apply to every column, so one column's real value rules a code out."""
    spelled: dict[str, str] = {}
    real = set()
    for cells in columns:
        held = _held(cells)
        for code in held:
            spelled.setdefault(code.lower(), code)
            if not _means_missing(code.lower(), cells, len(held)):
                real.add(code.lower())
    return [spelled[code] for code in sorted(spelled.keys() - real)]


def _held(cells: Cells) -> list[str]:
    if cells.distinct == len(cells.sample):
        return [value for value in cells.sample if value.lower() in _CODES]
    short = cells.values.filter(cells.values.str.len_bytes() <= _LONGEST)
    return short.filter(short.str.to_lowercase().is_in(_CODES)).to_list()


def _means_missing(code: str, cells: Cells, codes_held: int) -> bool:
    others = cells.distinct - codes_held
    if code in _ALWAYS | _UNKNOWN or (not others and code not in _NUMBERS | {"none"}):
        return True
    numbers = cells.numbers[np.isfinite(cells.numbers)]
    if code in _NUMBERS:
        numbers = numbers[~np.isin(numbers, list(map(float, _NUMBERS)))]
        if not len(numbers):
            return others > 0 and code != "-1"
        if code.startswith("-"):
            # A scale may well run from -1 to 3.
            return bool(numbers.min() >= 0 and (code != "-1" or len(numbers) >= 10))
        return bool(numbers.max() < float(code) / 5)
    if cells.dated or (len(numbers) >= max(others, 1) and (code != "none" or others >= 10)):
        return True
    if code == "na":  # Among other short codes it is Namibia, sodium or someone's initials.
        return cells.share(r"(?!NA|NO)[A-Z]{2}|[A-Z][a-z](?<!No|Ja|Si|Up)") == 0
    return code in (".", "--") and cells.share(r"\W+") * len(cells.sample) < 1.5
