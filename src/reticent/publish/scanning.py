"""A first look at a table: who stands out, and a recipe that would protect them."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from textwrap import fill

import polars as pl

from reticent.core.arguments import names
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.io.cells import is_plain
from reticent.io.load import TableLike, load
from reticent.io.output import check_target, drafted
from reticent.io.source import existing_file
from reticent.protect.problem import Standard
from reticent.publish.scan_missing import missing_codes
from reticent.publish.scan_person import find_person
from reticent.publish.scan_recipe import printable, recipe_text, seen_from
from reticent.publish.scan_roles import propose
from reticent.report.words import count, percent
from reticent.risk.cells import Cells
from reticent.risk.classes import classes_of
from reticent.risk.reidentification import Exposure, exposure, exposure_of
from reticent.risk.uniques import Uniques, uniques_of

_LARGEST_SET = 3
_SETS_SHOWN = 5
_ANY_NAME = ("",)
_COUNTS = {"distinct": pl.Int64, "missing": pl.Int64}


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Result):
    """What a scan found. It holds headers, counts and missing codes, but no other cell."""

    table: pl.DataFrame
    """A row for each column: `column`, `role`, `hierarchy`, `distinct`, `missing`, `reason`."""
    recipe: str
    """The proposed recipe, as TOML."""
    rows: int
    person: str | None
    missing: tuple[str, ...]
    exposure: Exposure
    """Over the proposed quasi-identifiers, before any coarsening."""
    uniques: Uniques
    """The sets of up to three quasi-identifiers that single people out."""
    unique_overall: int
    """The people who are unique over all columns that are not dropped, before any coarsening."""
    feasible: bool
    """Whether a trial in memory met the recipe's standard."""
    notes: tuple[str, ...]
    """What was assumed or set aside, for the steward to confirm."""

    def summary(self) -> str:
        before = self.exposure

        def some(people: int) -> str:
            return f"{count(people, 'person', 'people')} ({percent(people / before.people)})"

        lines = [
            f"{count(self.rows, 'row')} of {count(before.people, 'person', 'people')}, in "
            f"{count(len(self.table), 'column')}. Nothing was released.",
            *self.notes,
            "",
            f"Unique on the quasi-identifiers: {some(before.people_unique)}",
            f"In groups that fail k = {before.k}: {some(before.people_at_risk)}",
            f"Unique on all columns not dropped: {some(self.unique_overall)}",
        ]
        sets = self.uniques.table.sort("people", descending=True, maintain_order=True)
        if len(sets):
            lines += ["", "Columns that single out the most people:"]
            lines += [
                f"{people:>9,}  {' + '.join(columns)}"
                for columns, _, people in sets.head(_SETS_SHOWN).iter_rows()
            ]
        return "\n".join(map(printable, lines))

    def roles(self) -> str:
        """The columns by role, with the reason for each that is not simply kept."""
        lines = []
        for role in ("drop", "quasi", "sensitive"):
            chosen = self.table.filter(role=role).select("column", "reason")
            lines += [printable(f"{role:<10} {name}: {why}") for name, why in chosen.iter_rows()]
        if kept := self.table.filter(role="keep")["column"].to_list():
            line = printable(f"{'keep':<10} {', '.join(kept)}")
            lines.append(fill(line, 100, subsequent_indent=" " * 11, break_on_hyphens=False))
        return "\n".join(lines)


def scan(
    data: TableLike,
    path: str | PathLike[str] | None = None,
    *,
    person: str | None = None,
    one_row_per_person: bool = False,
    k: int = 11,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    force: bool = False,
) -> Scan:
    """Find who stands out in a table, and propose a recipe for `release`. Nothing is released.

    Args:
        data: A file or a data frame.
        path: Where to write the recipe. It is in the result's `recipe` either way.
        person: The column that says who a row is about. By default it is looked for.
        one_row_per_person: State that nobody has two rows, so that no such column is looked for.
        k: The standard that the recipe is to meet.
        missing: Codes that mean no value, besides those that the scan finds.
        sheet: The sheet of a workbook to read.
        force: Replace a file at `path`.
    """
    standard = Standard(k=k)
    source = existing_file(data) if isinstance(data, str | PathLike) else None
    target = None if path is None else Path(path)
    if target:
        check_target(target, force=force, inputs=[source] if source else [], endings=_ANY_NAME)
    table, codes = _read(data, list(names(missing)), sheet, names(person))
    if person is not None or one_row_per_person:
        people, notes = people_of(table, person, one_row_per_person), []
    else:
        person, why = find_person(_readable(table, people_of(table, None, True)))
        people, notes = people_of(table, person, person is None), [f"{why} Please confirm this."]
    columns = _readable(table, people)
    proposal = propose(table, people, columns, standard)
    advice = proposal.columns
    recipe = recipe_text(
        data=seen_from(target, source) if source else None,
        sheet=sheet,
        person=people.column,
        person_note=notes[0] if notes else "As stated when the table was scanned.",
        missing=codes,
        standard=standard,
        max_rows_per_person=proposal.max_rows_per_person,
        columns=advice,
    )
    quasi = [cells.column for cells in columns if advice[cells.column.name].role == "quasi"]
    shown = [cells.column for cells in columns if advice[cells.column.name].role != "drop"]
    if codes:
        notes.append(f"Read as missing: {', '.join(map(repr, codes))}.")
    if cap := proposal.max_rows_per_person:
        notes.append(
            f"Someone holds more than 1/{k} of all rows, so the recipe keeps at most "
            f"{count(cap, 'row')} of each person."
        )
    if not quasi:
        notes.append("No column can serve as a quasi-identifier, and a release needs one.")
    elif not proposal.feasible:
        notes.append(f"No release of this table can meet k = {k}: it has too few people.")
    classes = classes_of(quasi, people)
    counted = {cells.column.name: cells for cells in columns}
    listing = [
        {
            "column": name,
            "role": each.role,
            "hierarchy": each.hierarchy,
            "distinct": counted[name].distinct if name in counted else None,
            "missing": len(table) - counted[name].filled if name in counted else None,
            "reason": each.reason,
        }
        for name, each in advice.items()
    ]
    result = Scan(
        table=pl.DataFrame(listing, {**dict.fromkeys(listing[0], pl.String), **_COUNTS}),
        recipe=recipe,
        rows=len(table),
        person=people.column,
        missing=tuple(codes),
        exposure=exposure_of(classes, k),
        uniques=uniques_of(quasi, classes, _LARGEST_SET),
        unique_overall=exposure(shown, people, k).people_unique,
        feasible=proposal.feasible,
        notes=(*table.notes, *notes),
    )
    if target:
        with drafted(target, force=force, endings=_ANY_NAME) as draft:
            draft.write_text(recipe, "utf-8")
    return result


def _read(
    data: TableLike, missing: list[str], sheet: str | None, expect: Sequence[str]
) -> tuple[Table, list[str]]:
    """The table as a release will read it, and its missing codes."""
    table = load(data, missing=missing, sheet=sheet, expect=expect)
    if not len(table) or not table.frame.width:
        raise InputError(f"There are no rows in {table.origin.name}, so there is nothing to scan.")
    if found := missing_codes(table):
        table = load(table, missing=found)
    return table, missing + found


def _readable(table: Table, people: People) -> list[Cells]:
    """Lists and bytes are dropped unread."""
    plain = [column.name for column in table.frame if is_plain(column)]
    return [Cells(column, people) for column in table.encoded(plain)]
