"""Conditions on a row's own cells, such as `cost >= 10` and `region in N, S`."""

import csv
import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.errors import InputError, PrivacyError, suggestion
from reticent.core.labels import MISSING, positions
from reticent.dp.columns import EPOCH, Bounded, Listed
from reticent.dp.reading import Rows
from reticent.dp.schema import Schema

Where: TypeAlias = str | Sequence[str]

_ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_TEST = r"\s*(<=|>=|==|!=|=|<|>|\bnot in\b|\bin\b|\bis not missing$|\bis missing$)"
_EXAMPLES = "such as 'cost >= 10', 'region = N', 'region in N, S' or 'cost is not missing'"


@dataclass(frozen=True)
class Condition:
    text: str
    column: str
    test: str
    operands: tuple[Any, ...]
    """Codes, or the texts of an `Unlisted` column."""

    def holds(self, rows: Rows) -> Mask:
        """A missing cell passes no test but `is missing`."""
        codes = rows.codes[self.column]
        present: Mask = codes != MISSING
        if self.test.endswith("missing"):
            return present if "not" in self.test else ~present
        if self.test in _ORDERS:
            return np.asarray(present & _ORDERS[self.test](codes, self.operands[0]))
        wanted: Any = self.operands
        if (labels := rows.labels.get(self.column)) is not None:
            wanted = labels.is_in(wanted).arg_true().to_numpy()
        return present & np.isin(codes, wanted, invert=self.test in ("!=", "not in"))


def conditions(where: Where, schema: Schema) -> tuple[Condition, ...]:
    texts = where if isinstance(where, list | tuple) else [where]
    if not all(isinstance(text, str) for text in texts):
        raise PrivacyError(
            "A filter cannot be an expression or a function, as that could look at other people's "
            f"rows. Write conditions as texts, {_EXAMPLES}."
        )
    return tuple(_condition(str(text).strip(), schema) for text in texts)


def passing(rows: Rows, wanted: Sequence[Condition]) -> Rows:
    return rows.where(np.logical_and.reduce([c.holds(rows) for c in wanted])) if wanted else rows


def _condition(text: str, schema: Schema) -> Condition:
    # A name may itself hold "in" or ">", so the schema's names are tried first.
    known = "|".join(map(re.escape, sorted(schema.columns, key=len, reverse=True)))
    if not (found := re.match(rf"({known}|.+?){_TEST}\s*(.*)$", text, re.IGNORECASE)):
        raise InputError(f"The condition {text!r} is not understood. Write one {_EXAMPLES}.")
    name, test, rest = schema.resolve(found[1]), found[2].lower(), found[3]
    if test.endswith("missing"):
        return Condition(text, name, test, ())
    words = [rest]
    if test.endswith("in"):
        words = next(csv.reader([rest.removeprefix("[").removesuffix("]")], skipinitialspace=True))
    words = [re.sub(r"""^(["'])(.*)\1$""", r"\2", word.strip()) for word in words or [""]]
    column = schema.column(name)
    if isinstance(column, Bounded):
        return Condition(text, name, test, tuple(_code(w, column, test, text) for w in words))
    if test in _ORDERS:
        if not (isinstance(column, Listed) and column.labels.dtype.is_integer()):
            raise InputError(f"{text!r}: the values of {name!r} have no order. Use = or in.")
        passes = _ORDERS[test](column.labels, _number(words[0], text))
        return Condition(text, name, "in", tuple(passes.arg_true()))
    if not isinstance(column, Listed):
        return Condition(text, name, test, tuple(pl.Series(words).str.normalize("NFC")))
    labels = column.labels.cast(pl.String)
    codes = positions(pl.Series(words), labels).tolist()
    if MISSING in codes:
        word = words[codes.index(MISSING)]
        raise InputError(
            f"{text!r}: the schema lists no value {word!r}. {suggestion(word, labels)}"
        )
    return Condition(text, name, test, tuple(codes))


def _number(word: str, text: str, *, dated: bool = False) -> float:
    try:
        if math.isfinite(
            number := (date.fromisoformat(word) - EPOCH).days if dated else float(word)
        ):
            return number
    except ValueError:
        pass
    kind = "a date such as 2024-01-31" if dated else "a number"
    raise InputError(f"{text!r}: {word!r} is not {kind}. Give each condition on its own.")


def _code(word: str, column: Bounded, test: str, text: str) -> float:
    code = column.code(_number(word, text, dated=column.date_format is not None))
    if not 0 <= code <= column.span or code == {"<": 0, ">": column.span}.get(test):
        raise InputError(
            f"{text!r} reaches past the bounds, {column.spell(column.low)} to "
            f"{column.spell(column.high)}, to which every value is clipped. Stay within them."
        )
    # On a fine grid the number is rounded as the cells were; on a coarse one, 2.5 is not 2.
    return float(round(code) if column.span > 10**6 else code)
