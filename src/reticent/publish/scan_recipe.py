"""Writing a scan's proposal as a commented recipe."""

import os
from collections.abc import Sequence
from pathlib import Path
from textwrap import wrap

import tomlkit
from tomlkit.items import InlineTable, String, Table

from reticent.protect.problem import Standard
from reticent.publish.scan_roles import Advice

_OPENING = (
    "Proposed by `reticent scan` from headers and values. It cannot know what your recipients "
    "know: read every line, then run `reticent release` on this file."
)
_ROLES = (
    "drop       left out",
    "quasi      an outsider could know it: coarsened until k people read alike",
    "sensitive  released as it is, with at least two values among people who read alike",
    "keep       released as it is; make it quasi if an outsider could know it",
    "A higher importance keeps more detail; max_level is the coarsest level allowed.",
)


def recipe_text(
    *,
    data: str | None,
    sheet: str | None,
    person: str | None,
    person_note: str,
    missing: Sequence[str],
    standard: Standard,
    max_rows_per_person: int | None,
    columns: dict[str, Advice],
) -> str:
    recipe = tomlkit.document()
    _explain(recipe, _OPENING)
    if data is None:
        _explain(recipe, 'Save the table, and name its file here: data = "table.csv"')
    else:
        recipe["data"] = data
    if sheet is not None:
        recipe["sheet"] = sheet
    recipe.add(tomlkit.nl())
    _explain(recipe, person_note)
    recipe.update({"one_row_per_person": True} if person is None else {"person": person})
    recipe.add(tomlkit.nl())
    _explain(recipe, "Codes that mean no value, in every column, besides the empty cell.")
    recipe["missing"] = list(missing)

    privacy = recipe["privacy"] = tomlkit.table()
    privacy["k"] = tomlkit.item(standard.k).comment("a guess at someone's row is right once in k")
    privacy["max_dropped"] = tomlkit.item(standard.max_dropped).comment("a share of the rows")
    if max_rows_per_person:
        cap = tomlkit.item(max_rows_per_person).comment("or one person would outweigh any class")
        privacy["max_rows_per_person"] = cap

    listing = tomlkit.table()
    for line in _ROLES:
        listing.add(tomlkit.comment(line))
    for name, advice in columns.items():
        entry = _entry(advice)
        entry.trivia.comment_ws, entry.trivia.comment = "  ", f"# {printable(advice.reason)}"
        listing[name] = entry
    recipe["columns"] = listing
    return tomlkit.dumps(recipe)


def printable(text: str) -> str:
    """Text in which no line break or control character can act."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _explain(container: tomlkit.TOMLDocument | Table, text: str) -> None:
    for line in wrap(printable(text), 98):
        container.add(tomlkit.comment(line))


def _entry(advice: Advice) -> String | InlineTable:
    if advice.role != "quasi":
        return tomlkit.string(advice.role)
    entry = tomlkit.inline_table()
    entry.update(role=advice.role, hierarchy=advice.hierarchy)
    if advice.importance != 1:
        entry["importance"] = advice.importance
    if advice.max_level is not None:
        entry["max_level"] = advice.max_level
    return entry


def seen_from(recipe: Path | None, data: Path) -> str:
    """The data's path as a recipe in that place must spell it."""
    data = data.parent.resolve() / data.name
    try:
        return Path(os.path.relpath(data, recipe.resolve().parent if recipe else Path())).as_posix()
    except ValueError:  # On another drive.
        return data.as_posix()
