"""Whether a range or a set, as written, covers the cell that it replaces."""

import polars as pl

from reticent.check.release import Truth

_OWN, _LABEL = pl.col("own"), pl.col("released")


def _with_own(finest: pl.DataFrame, source: pl.Series, released: pl.Series) -> pl.DataFrame:
    """Each pair with `own`, the source cell in the hierarchy's spelling."""
    pairs = pl.DataFrame({"value": source, "released": released})
    spellings = finest.rename({"label": "own"})
    return pairs.join(spellings, on="value", how="left", nulls_equal=True, maintain_order="left")


def _place(text: pl.Expr) -> pl.Expr:
    day = text.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)
    return text.cast(pl.Float64, strict=False).fill_null(day)


def in_range(finest: pl.DataFrame) -> Truth:
    """For `3 to 9`, `[-3, 9]`, `3+`, `>=-3` and `<=9`. `finest` lists each `value`'s `label`."""

    def end(*forms: str) -> pl.Expr:
        return _place(pl.coalesce(_LABEL.str.extract(f"^{form}$") for form in forms))

    low = end(r"(\S+) to \S+", r"\[(\S+), \S+\]", r"(\S+)\+", r">=(\S+)")
    high = end(r"\S+ to (\S+)", r"\[\S+, (\S+)\]", r"<=(\S+)")
    above, below = _place(_OWN) >= low, _place(_OWN) <= high
    within = (
        pl.when(_LABEL.str.contains(r"^>=|\+$"))
        .then(above)
        .when(_LABEL.str.starts_with("<="))
        .then(below)
        .otherwise(above & below)
    )
    true = (_LABEL.eq_missing(_OWN) | (_LABEL == "*") | within).fill_null(False)
    return lambda source, released: _with_own(finest, source, released).select(true).to_series()


def in_set(finest: pl.DataFrame) -> Truth:
    """For `a | b | (missing)`. `(rare)` is true of a category that no label names for its rows.

    A bar within a category has no spaces around it.
    """

    def lists(member: pl.Expr) -> pl.Expr:
        padded = " | " + _LABEL.fill_null("(missing)") + " | "
        return padded.str.contains(" | " + member + " | ", literal=True)

    named = lists(_OWN.fill_null("(missing)").str.replace_all(r" *\| *", "|"))
    true = named | (lists(pl.lit("(rare)")) & ~named.any().over(_OWN))
    return lambda source, released: _with_own(finest, source, released).select(true).to_series()
