"""`rt.compare`: a few good releases side by side, from the safest to the most useful."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core.errors import PrivacyError, ReticentError
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.protect.job import Job
from reticent.protect.objectives import overall_loss
from reticent.protect.protecting import Protected, protect
from reticent.publish.measuring import measure
from reticent.publish.perturbing import perturbed
from reticent.publish.preparing import Prepared, prepare
from reticent.report.words import percent

_USUAL_K = (3, 5, 11, 20)
_FAVOURED_COLUMNS = 2
_FAVOUR = 4


@dataclass(frozen=True)
class Option:
    """One release that the recipe could make."""

    lines: tuple[str, ...]
    """The changes to the recipe that choose it; none for the recipe as it stands."""
    k: int
    highest_risk: float
    average_risk: float
    loss: float
    """With the recipe's own importances, so that options compare."""
    rows_dropped: int
    share_dropped: float
    columns: dict[str, str]
    column_losses: tuple[float, ...]
    findings: dict[str, bool]

    def costs(self) -> tuple[float, ...]:
        lost = (not held for held in self.findings.values())
        return (self.highest_risk, self.share_dropped, *self.column_losses, *lost)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """`table` has a row for each option. Nothing was released, and it is for the holder alone."""

    table: pl.DataFrame
    options: tuple[Option, ...]
    notes: tuple[str, ...]

    def summary(self) -> str:
        options = self.options
        letters = [chr(ord("A") + at) for at in range(len(options))]
        rows = [
            ["", *letters],
            ["k", *(str(option.k) for option in options)],
            ["Highest risk", *(percent(option.highest_risk) for option in options)],
            ["Average risk", *(percent(option.average_risk) for option in options)],
            ["Loss", *(percent(option.loss) for option in options)],
            ["Rows dropped", *(percent(option.share_dropped) for option in options)],
        ]
        rows += [[f"  {c}", *(option.columns[c] for option in options)] for c in options[0].columns]
        rows += [
            [title, *("held" if option.findings[title] else "LOST" for option in options)]
            for title in options[0].findings
        ]
        choices = [
            f"{letter}: {'; '.join(option.lines) or 'the recipe as it stands'}"
            for letter, option in zip(letters, options, strict=True)
        ]
        return "\n".join([_grid(rows), "To choose one:", *choices, *self.notes])


def _grid(rows: Sequence[Sequence[str]]) -> str:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in rows[0]:
        grid.add_column(heading, overflow="fold")
    for row in rows[1:]:
        grid.add_row(*map(Text, row))
    console = Console(color_system=None, width=max(Console().width, 120))
    with console.capture() as captured:
        console.print(grid)
    return captured.get()


def compare(
    recipe: str | PathLike[str],
    *,
    data: str | PathLike[str] | None = None,
    k: Sequence[int] = (),
) -> Comparison:
    """Try a recipe and its neighbours, and keep those that no other beats in every respect.

    The neighbours have another k, drop no rows, or favour a column that the recipe blurs most.
    Nothing is written.

    Args:
        recipe: The recipe file.
        data: A file to use in place of the recipe's `data`.
        k: The thresholds to try. By default, the usual ones next to the recipe's.
    """
    prepared = prepare(Path(recipe), None if data is None else Path(data))
    options, notes, refusal = [], [], None
    with progress("Comparing") as show:
        try:
            own: Protected | None = protect(prepared.job)
        except PrivacyError as error:
            own, refusal = None, error
            notes.append(f"The recipe as it stands is refused. {error}")
        if own:
            options.append(_option(prepared, own, ()))
        for line, job in _neighbours(prepared.job, own, k):
            show(line)
            try:
                options.append(_option(prepared, protect(job), (line,)))
            except PrivacyError:
                notes.append(f"Cannot be released: {line}")
    if not options:
        raise refusal or ReticentError("No option could be released.")
    frontier = sorted(_frontier(options), key=lambda option: (-option.k, option.loss))
    table = pl.DataFrame(
        {
            "recipe_lines": "; ".join(option.lines),
            "k": option.k,
            "highest_risk": option.highest_risk,
            "average_risk": option.average_risk,
            "loss": option.loss,
            "rows_dropped": option.rows_dropped,
            "findings_held": sum(option.findings.values()),
            **{f"{name} shown as": words for name, words in option.columns.items()},
        }
        for option in frontier
    )
    return Comparison(table, tuple(frontier), tuple(notes))


def _neighbours(job: Job, own: Protected | None, ks: Sequence[int]) -> Iterator[tuple[str, Job]]:
    standard = job.standard

    def changed(key: str, value: Any) -> tuple[str, Job]:
        line = f"[privacy] {key} = {value}"
        return line, replace(job, standard=replace(standard, **{key: value}))

    lower = [k for k in _USUAL_K if k < standard.k]
    higher = [k for k in _USUAL_K if k > standard.k] or [2 * int(standard.k)]
    for k in dict.fromkeys(ks or [*lower[-1:], *higher[: 1 if lower else 2]]):
        if k != standard.k:
            yield changed("k", k)
    if own is None:
        return
    if own.rows_dropped and standard.max_dropped:
        yield changed("max_dropped", 0)
    main, losses = job.parts[0], own.parts[0].recoded.column_losses
    blurred = sorted(main.quasi, key=lambda column: -losses[column.name])
    for column in blurred[:_FAVOURED_COLUMNS] if standard.objective == "loss" else ():
        favoured = replace(column, importance=_FAVOUR * column.importance)
        quasi = tuple(favoured if each is column else each for each in main.quasi)
        line = f"[columns] {column.name}: importance = {favoured.importance:g}"
        yield line, replace(job, parts=(replace(main, quasi=quasi), *job.parts[1:]))


def _option(prepared: Prepared, protected: Protected, lines: tuple[str, ...]) -> Option:
    changed = replace(prepared, job=protected.job)
    measures = measure(changed, perturbed(changed, protected)[0])
    after = [risk.after for risk in measures.risks]
    tables = [(each.part, each.recoded) for each in protected.parts]
    losses = [recoded.column_losses[q.name] for part, recoded in tables for q in part.quasi]
    importances = [column.importance for part in prepared.job.parts for column in part.quasi]
    return Option(
        lines=lines,
        k=int(protected.job.standard.k),
        highest_risk=max(exposure.highest_risk for exposure in after),
        average_risk=after[0].average_risk,
        loss=overall_loss(losses, importances),
        rows_dropped=protected.rows_dropped,
        share_dropped=protected.rows_dropped / protected.rows_in,
        columns={
            f"{part.name}.{name}" if at else name: words
            for at, (part, recoded) in enumerate(tables)
            for name, words in recoded.descriptions.items()
        },
        column_losses=tuple(losses),
        findings={finding.title: finding.held for finding in measures.findings},
    )


def _frontier(options: Sequence[Option]) -> list[Option]:
    """Without repeats and those beaten in every respect. The recipe's own option always stays."""

    def covers(one: Option, other: Option) -> bool:
        return all(a <= b for a, b in zip(one.costs(), other.costs(), strict=True))

    kept: list[Option] = []
    for option in options:
        if not any(covers(other, option) for other in kept):
            kept = [other for other in kept if not other.lines or not covers(option, other)]
            kept.append(option)
    return kept
