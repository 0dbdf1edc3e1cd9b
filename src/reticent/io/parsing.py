"""How each column of a text file is held as it is read: as codes, as text or as numbers.

Numbers are parsed at once only where the detour through text would give the same.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Collection, Mapping
from typing import Self

import polars as pl

from reticent.core.columns import mostly_distinct, text_dtype

_WHOLE = "-?(?:0|[1-9][0-9]{0,14})"
_DECIMAL = {mark: f"{_WHOLE}(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?" for mark in ".,"}
_SURE_COMMA = re.compile(r",(?![0-9]{3}(?![0-9]))|\b(0|[0-9]{4,}),")
_LETTER = re.compile("[A-Za-z]")


class NotNumbersError(Exception):
    """These columns were to be read as numbers, and hold something else."""

    def __init__(self, places: Collection[int]) -> None:
        self.places = set(places)


class Parser:
    def __init__(self, separator: str, width: int, types: Mapping[int, pl.DataType]) -> None:
        """Columns without one of the `types` are held as codes."""
        self.separator = separator
        self.schema = pl.Schema({str(at): types.get(at) or text_dtype() for at in range(width)})
        self.numeric = {place for place, dtype in types.items() if dtype.is_numeric()}
        self.floats = {place for place in self.numeric if types[place].is_float()}
        self.decimal_comma = separator == ";" and bool(self.floats)
        self._coded = {key: dtype for key, dtype in self.schema.items() if int(key) not in types}

    @classmethod
    def suiting(
        cls,
        sample: list[list[str]],
        separator: str,
        width: int,
        numeric: Collection[int],
        *,
        long: bool,
    ) -> Self:
        """As the first rows suggest. Only the columns of `numeric` may be read as numbers."""
        types: dict[int, pl.DataType] = {}
        decimal = _DECIMAL["," if separator == ";" else "."]
        wholes, decimals = (re.compile(f"{one}(?:\n{one})*+") for one in (_WHOLE, decimal))
        for place, column in enumerate(zip(*sample, strict=True)):
            text = "\n".join(cells := list(filter(None, column)))
            if place in numeric and wholes.fullmatch(text):
                types[place] = pl.Int64()
            elif place in numeric and decimals.fullmatch(text):
                if separator != ";" or _SURE_COMMA.search(text):
                    types[place] = pl.Float64()
            elif place in numeric and text.isascii() and _LETTER.search(text):
                types[place] = pl.String()  # Codes would only be turned back.
            elif long and mostly_distinct(pl.Series(cells, dtype=pl.String)):
                types[place] = pl.String()
        return cls(separator, width, types)

    def parsed(self, block: bytes) -> pl.DataFrame | None:
        """The cells of regular rows, or None if one is not of its column's type."""
        # Casting to categorical is quicker than parsing to it.
        text = {**self.schema, **dict.fromkeys(self._coded, pl.String())}
        try:
            return self._scan(block, text).cast(pl.Schema(self._coded)).collect()
        except pl.exceptions.ComputeError:
            return None

    def as_text(self, block: bytes) -> pl.DataFrame:
        return self._scan(block, dict.fromkeys(self.schema, pl.String())).collect()

    def from_text(self, frame: pl.DataFrame) -> pl.DataFrame:
        decimal, columns = _DECIMAL["," if self.decimal_comma else "."], frame.get_columns()
        wanted = {at: f"^{decimal if at in self.floats else _WHOLE}$" for at in self.numeric}
        if odd := [
            at for at, number in wanted.items() if not columns[at].str.contains(number).all()
        ]:
            raise NotNumbersError(odd)
        return frame.with_columns(pl.nth(sorted(self.floats)).str.replace(",", ".")).cast(
            self.schema
        )

    def _scan(self, block: bytes, schema: dict[str, pl.DataType]) -> pl.LazyFrame:
        # Polars drops this mark, and so takes no cell for one of compression or coding.
        extra = not block[:1].isalnum() or block.startswith(b"x")
        return pl.scan_csv(
            BOM_UTF8 * extra + block,
            has_header=False,
            separator=self.separator,
            quote_char='"' if b'"' in block else None,
            decimal_comma=self.decimal_comma,
            schema=schema,
        )
