"""The `icd9` and `icd10` hierarchies of diagnosis codes."""

import polars as pl

from reticent.core.columns import Encoded
from reticent.hierarchies.icd_names import ICD9_CHAPTERS, ICD9_SECTIONS, ICD10_CHAPTERS
from reticent.hierarchies.sketch import Sketch, Step, distinct, refuse


def parse_icd9(text: pl.Series) -> pl.Series:
    """Each ICD-9-CM code with its dot and leading zeros, as in `038.9`; otherwise null."""
    code = (
        text.str.to_uppercase()
        .str.replace(r"^([0-9]{2}(?:[.,].*)?)$", "0${1}")
        .str.replace(r"^([0-9](?:[.,].*)?)$", "00${1}")
    )
    code = _dotted(code, r"[0-9]{3}|V[0-9]{2}|E[0-9]{3}", r"[0-9]{0,2}")
    return code.set(code.str.contains(r"^(000|V00|V9[2-9]|E0[4-9]|E[1-7])").fill_null(False), None)


def parse_icd10(text: pl.Series) -> pl.Series:
    """Each ICD-10 code with its dot, as in `E11.9`; otherwise null."""
    # The dagger and asterisk mark a code's role, and are no part of it.
    code = text.str.to_uppercase().str.strip_chars_end("†*+!- ")
    code = _dotted(code, r"[A-Z][0-9]{2}|C4A|C7[AB]|D3A|I[15]A|J4A|M1A|O9A|Z3A", r"[0-9A-Z]{0,4}")
    return code.set(
        code.str.contains(r"^([DE]9[1-9]|[HK]9[6-9]|P9[7-9]|T99)").fill_null(False), None
    )


def _dotted(code: pl.Series, category: str, detail: str) -> pl.Series:
    form = f"^({category})[., ]?({detail})$"
    dotted = code.str.replace(form, "${1}.${2}").str.strip_suffix(".")
    return dotted.set(~code.str.contains(form), None)


def icd9(column: Encoded) -> Sketch:
    text = column.values.drop_nulls()
    codes = parse_icd9(text)
    refuse(column, codes.is_null().to_numpy(), "an ICD-9 diagnosis code")
    if text.str.contains(r"^[0-9]{4,5}$").any() and not text.str.contains(r"[.,]").any():
        # Among codes without dots, 85 may be 008.5 or 085, and then 389 may be 038.9.
        refuse(
            column,
            text.str.contains(r"^[0-9]{1,2}$").to_numpy(),
            "a whole ICD-9 code: in a column without dots, lost leading zeros cannot be restored, "
            "so export the column as text",
        )
    sketch, categories = _by_digits(codes)
    return sketch._replace(
        steps=[
            *sketch.steps,
            categories.then(_named(categories.labels, ICD9_SECTIONS), "ICD-9 sections"),
            categories.then(_named(categories.labels, ICD9_CHAPTERS), "ICD-9 chapters"),
        ]
    )


def icd10(column: Encoded) -> Sketch:
    codes = parse_icd10(column.values.drop_nulls())
    refuse(column, codes.is_null().to_numpy(), "an ICD-10 code")
    sketch, categories = _by_digits(codes)
    return sketch._replace(
        steps=[
            *sketch.steps,
            categories.then(categories.labels.str.head(2) + "*", "first 2 characters"),
            categories.then(_named(categories.labels, ICD10_CHAPTERS), "ICD-10 chapters"),
        ]
    )


def _by_digits(codes: pl.Series) -> tuple[Sketch, Step]:
    leaves, codes = distinct(codes)
    full = Step(leaves, codes, "full codes")
    subcategories = full.then(codes.str.replace(r"(\..).*", "${1}"), "one place after the dot")
    categories = full.then(codes.str.replace(r"\..*", ""), "categories (no places after the dot)")
    return Sketch(leaves, [full, subcategories, categories]), categories


def _named(categories: pl.Series, ranges: tuple[str, ...]) -> pl.Series:
    """The entry, such as `390-459 Circulatory system`, whose range holds each category."""
    entries = pl.Series(sorted(ranges))
    starts = entries.str.extract(r"^(\w+)")
    found = entries.gather(starts.search_sorted(categories, "right") - 1)
    # A code that the classification does not use has no name; its nearest range would be untrue.
    unused = categories > found.str.extract(r"^(?:\w+-)?(\w+)")
    return found.zip_with(~unused, categories)
