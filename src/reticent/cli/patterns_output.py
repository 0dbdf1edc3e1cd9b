"""Printing and saving what a command mined."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

    from reticent.mine.occurring import OccurringPatterns

_SHOWN = 15
WROTE = "Wrote {}. It is as confidential as the data."


def run(
    find: Callable[[], "OccurringPatterns[Any]"], data: Path, output: Path | None, force: bool
) -> None:
    from reticent.io.output import check_target

    if output:
        check_target(output, force=force, inputs=[data])
    found = find()
    deliver(found.summary(), found.table, output, force)


def deliver(summary: str, table: "pl.DataFrame", output: Path | None, force: bool) -> None:
    from reticent.io.output import save_table

    show(summary, table)
    if output:
        save_table(table, output, force=force)
        print(WROTE.format(output))


def show(summary: str, table: "pl.DataFrame") -> None:
    print(summary)
    if table.height:
        print(f"\n{_laid_out(table.head(_SHOWN))}\n")
    if table.height > _SHOWN:
        print(f"These are the first {_SHOWN} of {table.height:,}.")


def _laid_out(table: "pl.DataFrame") -> str:
    def spell(cell: object, *, inner: bool = False) -> str:
        if isinstance(cell, list):
            parts = [spell(part, inner=True) for part in cell]
            return f"({', '.join(parts)})" if inner and len(parts) > 1 else "; ".join(parts)
        if isinstance(cell, float):
            return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
        # A cell must not move the terminal's cursor.
        return "" if cell is None else "".join(c if c.isprintable() else " " for c in str(cell))

    columns = []
    for column in table:
        cells = [column.name, *map(spell, column.to_list())]
        pad = str.rjust if column.dtype.is_numeric() else str.ljust
        columns.append([pad(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
