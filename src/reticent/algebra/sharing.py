"""`plan.share`: the checks, and the folders that a protected result leaves in."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from reticent.algebra import kinds
from reticent.algebra.explaining import as_text, numbers_of
from reticent.algebra.flow import standings
from reticent.algebra.ops.control import to_table
from reticent.algebra.rewrites import optimized
from reticent.algebra.running import require_runnable, runner_for
from reticent.algebra.share_pages import readme, report
from reticent.algebra.sources import files_of
from reticent.algebra.steps import Step, rewritten, walk
from reticent.algebra.strength import columns_used, protection_of
from reticent.algebra.units import among
from reticent.check.release import require
from reticent.check.shared_classes import small_classes
from reticent.core.arguments import require_choice
from reticent.core.errors import InputError, PrivacyError, SignatureError
from reticent.core.guarantee import Guarantee
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.text import as_text as cells_as_text
from reticent.core.unit import people_of
from reticent.handover import shared
from reticent.handover.manifest import write_manifest
from reticent.handover.policy import PolicyLike, enforce
from reticent.handover.public_claim import README, job_claim
from reticent.handover.staging import INTERNAL, SHARE, require_room, staged
from reticent.io.cells import is_plain, is_text
from reticent.io.write import as_written, read_written, write_table

if TYPE_CHECKING:
    from reticent.algebra.store import Store

FORMATS = ("csv", "tsv", "csv.gz", "tsv.gz", "parquet", "xlsx")


@dataclass(frozen=True)
class Request:
    folder: Path
    accept: str | None
    policy: PolicyLike | None
    recipient: str | None
    purpose: str | None
    format: str
    force: bool


@dataclass(frozen=True, eq=False, repr=False)
class Shared(shared.Shared):
    """A plan's result on disk. Only the folder `share` may leave. A figure's `table` is empty."""

    data: Path

    def summary(self) -> str:
        return f"{self.guarantee}\n{super().summary()}"


def share(written: Step, request: Request, store: "Store | None") -> Shared:
    """Everything that can refuse without the result does so before any budget is spent."""
    format = str(request.format).lower().lstrip(".")
    require_choice("format", format, FORMATS)
    allowed = _permission(written, request)
    require_runnable(written)
    require_room(request.folder, request.force, [f for s in walk([written]) for f in files_of(s)])
    (step,), _ = optimized([written])
    runner = runner_for([step], store)
    origins = _origins(step)
    protected = [runner.value(origin) for origin in origins]
    guarantee = _guarantee(step, origins, [result.guarantee for result in protected])
    _require_accepted(guarantee.formal, origins[0], request)
    if not guarantee.formal:
        _require_no_identifier(origins[0], protected[0].table)
    value = runner.value(step)
    is_figure = kinds.kind_of(step.gives) == kinds.FIGURE
    table = pl.DataFrame() if is_figure else to_table(value)
    name = "figure.svg" if is_figure else f"data.{format}"
    with staged(request.folder, request.force) as stage:
        if is_figure:
            value.savefig(stage.share / name, metadata={"Date": None})
        else:
            labels = [column for origin in origins for column in origin.named("quasi", "by")]
            write_table(table, stage.share / name, text_columns=labels)
            _require_unchanged(table, stage.share / name)
        classes = _recounted(step, table, stage.share / name)
        page = readme(name, table, guarantee, job_claim(stage.share, "plan", classes))
        (stage.share / README).write_text(page, "utf-8")
        evidence = report(step, guarantee, protected, request.accept, allowed)
        (stage.internal / shared.REPORT).write_text(evidence, "utf-8")
        facts = {"date": date.today().isoformat(), "plan": as_text(step).splitlines()}
        facts_of_use = {"accept": request.accept, "policy": allowed, **classes}
        write_manifest(stage, "plan", {**facts, "guarantee": asdict(guarantee), **facts_of_use})
    folder = request.folder
    return Shared(
        table, guarantee, folder / SHARE, folder / INTERNAL / shared.REPORT, folder / SHARE / name
    )


def _origins(step: Step) -> list[Step]:
    standing = standings(step)[step.key]
    if (fault := standing.fault) is not None:
        numbers = numbers_of(step)
        raise PrivacyError(
            f"The result is private, so nothing was written. Step #{numbers[fault.key]}, "
            f"{fault.operator.name}, {standing.why}. Compute what you share from one protected "
            "result alone; explain(optimize=False) shows each step's guarantee."
        )
    if not standing.origins:
        raise PrivacyError("No step protects the result: all of its data is declared public.")
    return list(standing.origins.values())


def _permission(step: Step, request: Request) -> dict[str, Any] | None:
    origins = _origins(step)
    kind = kinds.kind_of(step.gives)
    if not issubclass(step.gives, Result) and kind not in (kinds.TABLE, kinds.NUMBER, kinds.FIGURE):
        raise SignatureError(f"A {kind} cannot be written. Share a table, a number or a figure.")
    _require_accepted(origins[0].operator.flow != "informal", origins[0], request)
    if request.policy is None:
        return None
    # A file may have gained columns since the plan was built.
    current = rewritten(origins, lambda _, each: replace(each))
    strength = protection_of(current)
    return enforce(
        request.policy, request.recipient, request.purpose, columns_used(current), strength
    )


def _require_accepted(formal: bool, origin: Step, request: Request) -> None:
    reason = request.accept
    if reason is not None and not (isinstance(reason, str) and reason.strip()):
        raise InputError("accept must give a reason in words.")
    if not formal and reason is None:
        raise PrivacyError(
            f"The step {origin.operator.name} gives no formal guarantee, so nothing was written. "
            'Read the attacks in its result; to share it anyway, give accept="your reason".'
        )


def _require_no_identifier(origin: Step, table: pl.DataFrame) -> None:
    """`accept` is for the method's risk, and not for a name that it passes on."""
    from reticent.risk.identifiers import detect

    rows, kept = Table(table), among(origin.named("keep", "marginals"))
    people = people_of(rows, None, True)
    for cells in table:
        passed_on = is_text(cells.dtype) or (kept(cells.name) and is_plain(cells))
        if passed_on and (found := detect(rows.column(cells.name), people)):
            raise PrivacyError(
                f"Column {cells.name!r} looks like an identifier: {found.reason}. Nothing was "
                f"written. Leave it out of {origin.operator.name}."
            )


def _guarantee(step: Step, origins: Sequence[Step], given: Sequence[Guarantee]) -> Guarantee:
    """It is shared, so it names steps but not their settings, which may quote private values."""
    promises = [promise for each in given for promise in each.promises]
    if len(origins) > 1:
        promises.append(f"Together, these {len(origins)} answers cost {protection_of(origins)}.")
    known = standings(step)
    later = [
        each.operator.name
        for each in walk([step])
        if known[each.key].protected and each.key not in known[step.key].origins
    ]
    if later:
        first = ", ".join(dict.fromkeys(origin.operator.name for origin in origins))
        promises.append(
            f"That holds for the result of {first}. This was computed from it and from nothing "
            f"else that is private, by: {', '.join(dict.fromkeys(later))}."
        )
    return Guarantee(
        promises=tuple(dict.fromkeys(promises)),
        unit="; ".join(dict.fromkeys(each.unit for each in given)),
        against="; ".join(dict.fromkeys(each.against for each in given)),
        assumptions=tuple(dict.fromkeys(line for each in given for line in each.assumptions)),
        formal=all(each.formal for each in given),
    )


def _recounted(step: Step, table: pl.DataFrame, file: Path) -> dict[str, Any]:
    """Count the classes of a generalized table in its file, and give the claim for `verify`."""
    quasi = step.named("quasi") if step.operator.flow == "k" else []
    if not quasi or list(standings(step)[step.key].origins) != [step.key]:
        return {}
    k = protection_of([step]).k or 1
    places = [table.columns.index(Table(table).resolve(name)) for name in quasi]
    require(small_classes(read_written(file), places, k), "Nothing was shared.")
    return {"classes": {"file": file.name, "k": k, "quasi": places}}


def _require_unchanged(table: pl.DataFrame, file: Path) -> None:
    """The protecting step checked its table. The file must say the same, cell for cell."""
    back = read_written(file)

    def same(ours: pl.Series, theirs: pl.Series) -> bool:
        if ours.dtype.is_nested():
            return True
        if ours.dtype.is_float():
            read = theirs.cast(pl.String).cast(pl.Float64, strict=False).fill_nan(None)
            exact = ours.cast(pl.Float64).fill_nan(None)
            close = exact.eq_missing(read) | ((exact - read).abs() <= 1e-6 * exact.abs())
            return close.fill_null(False).all()
        return cells_as_text(as_written(ours, file.suffix)).equals(cells_as_text(theirs))

    if back.shape != table.shape or not all(map(same, table, back)):
        raise PrivacyError("The file does not read back as it was written, so nothing was shared.")
