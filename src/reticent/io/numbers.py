import polars as pl


def parse_numbers(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite(), None)
