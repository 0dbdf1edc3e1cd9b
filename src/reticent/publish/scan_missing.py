"""Finding the codes that stand for a missing value."""

import numpy as np
import polars as pl

from reticent.core.table import Table
from reticent.core.text import PLACEHOLDERS
from reticent.core.unit import people_of
from reticent.io.cells import columns_holding, is_plain, is_text
from reticent.risk.cells import Cells

_ALWAYS = set(PLACEHOLDERS)
_UNKNOWN = {"missing", "unknown", "not recorded", "k.a.", "unbekannt", "inconnu", "desconocido"}
_AMONG_NUMBERS = {"none", "-", "--", "."}
_NUMBERS = {"-1", "-7", "-8", "-9", "-77", "-88", "-98", "-99", "-999", "-9999", "999", "9999"}
_CODES = _ALWAYS | _UNKNOWN | _AMONG_NUMBERS | _NUMBERS | {"na"}
_ANY_CODE = rf"^\s*(?i-u:{'|'.join(map(pl.escape_regex, sorted(_CODES)))})\s*$"


def missing_codes(table: Table) -> list[str]:
    """A recipe's codes apply to every column, so one column's real value rules a code out."""
    spelled: dict[str, str] = {}
    real = set()
    rows = people_of(table, None, True)
    for cells in (Cells(column, rows) for column in table.encoded(_suspects(table))):
        held = cells.values.filter(_is_code(cells.values)).to_list()
        for code in held:
            spelled.setdefault(code.lower(), code)
            if not _means_missing(code.lower(), cells, len(held)):
                real.add(code.lower())
    return [spelled[code] for code in sorted(spelled.keys() - real)]


def _suspects(table: Table) -> list[str]:
    """The columns that hold a code, found without encoding the others."""
    held = columns_holding(table.frame, _is_code)
    return [c.name for c in table.frame if c.name in held or (is_plain(c) and not is_text(c.dtype))]


def _is_code(values: pl.Series) -> pl.Series:
    return values.str.contains(_ANY_CODE)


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
