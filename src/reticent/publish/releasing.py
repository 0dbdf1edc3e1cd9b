"""`rt.release`: a recipe in, a checked release and its report out."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import polars as pl

from reticent.check.release import require
from reticent.core.arguments import require_choice
from reticent.core.guarantee import Guarantee
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.handover.manifest import write_manifest
from reticent.handover.policy import PolicyLike
from reticent.handover.staging import INTERNAL, SHARE, Stage, flush, require_room, staged
from reticent.io.write import read_written
from reticent.protect.checking import CHECK_FAILED, source_failures
from reticent.protect.protecting import Protected, protect
from reticent.publish.evidence import TableRecord, shared_sheet
from reticent.publish.measuring import Measures, measure
from reticent.publish.officer_report import REPORT, officer_report
from reticent.publish.permitting import addressed, permission
from reticent.publish.perturbing import Applied, perturbed
from reticent.publish.perturbing_pages import recipient_blocks
from reticent.publish.perturbing_steps import PERTURBED
from reticent.publish.preparing import Prepared, prepare
from reticent.publish.public_claim import README
from reticent.publish.recipient_readme import recipient_readme
from reticent.publish.terminal import terminal_summary
from reticent.publish.verifying import recount
from reticent.publish.writing import manifest_facts, records_of, write_tables

FORMATS = ("csv", "tsv", "csv.gz", "tsv.gz", "parquet", "xlsx")


@dataclass(frozen=True, eq=False, repr=False)
class Release(Result):
    """A release on disk. Only the folder `share` may leave."""

    share: Path
    report: Path
    data: Path
    guarantee: Guarantee
    levels: Mapping[str, int]
    loss: float
    discernibility: int
    rows_in: int
    rows_dropped: int
    optimal: bool
    _summary: str

    @cached_property
    def table(self) -> pl.DataFrame:  # type: ignore[override]
        """The main table as it was written, as text."""
        return read_written(self.data).cast(pl.String)

    def summary(self) -> str:
        return self._summary


def release(
    recipe: str | PathLike[str],
    out_dir: str | PathLike[str],
    *,
    data: str | PathLike[str] | None = None,
    after: str | PathLike[str] | None = None,
    format: str = "csv",
    force: bool = False,
    policy: PolicyLike | None = None,
    recipient: str | None = None,
    purpose: str | None = None,
) -> Release:
    """Carry out a recipe, and write `share/` (what may leave) and `internal/` (the evidence).

    Args:
        recipe: The recipe file.
        out_dir: The folder to write to.
        data: A file to use in place of the recipe's `data`.
        after: The folder of the latest earlier release about the same people.
        format: "csv", "tsv", "csv.gz", "tsv.gz", "parquet" or "xlsx".
        force: Replace a release that is already in `out_dir`.
        policy: One or more policies that must allow the release, besides the recipe's own.
        recipient: Who gets it, in place of the recipe's `recipient`.
        purpose: Why, in place of the recipe's `purpose`.

    Raises:
        PrivacyError: The standard cannot be met, a kept column would undo it, or a policy refuses.
        InputError: The recipe or a file cannot be used.
    """
    folder, format = Path(out_dir), format.lower().lstrip(".")
    require_choice("format", format, FORMATS)
    require_room(folder, force)
    earlier = None if after is None else Path(after)
    with progress("Reading"):
        prepared = prepare(Path(recipe), None if data is None else Path(data), earlier)
    prepared = addressed(prepared, recipient, purpose)
    allowed = permission(prepared, policy)
    inputs = [prepared.recipe_path, *(source.path for source in prepared.sources.values())]
    require_room(folder, force, [*inputs, *([earlier / INTERNAL] if earlier else [])])
    protected, applied = perturbed(prepared, protect(prepared.job))
    records = records_of(prepared, protected, f".{format}")
    with (
        staged(folder, force) as stage,
        progress("Writing and checking"),
        ThreadPoolExecutor(1) as beside,
    ):
        measured = beside.submit(measure, prepared, protected)
        write_tables(stage, prepared, protected, records)
        described = beside.submit(
            lambda: _describe(
                stage, prepared, protected, records, measured.result(), applied, allowed
            )
        )
        _check(stage, prepared, protected, records)
        described.result()
    return Release(
        share=folder / SHARE,
        report=folder / INTERNAL / REPORT,
        data=folder / SHARE / records[0].file,
        guarantee=protected.guarantee,
        levels=protected.levels,
        loss=protected.loss,
        discernibility=protected.discernibility,
        rows_in=protected.rows_in,
        rows_dropped=protected.rows_dropped,
        optimal=protected.solution.optimal,
        _summary=terminal_summary(prepared, protected, measured.result(), applied, folder),
    )


def _check(
    stage: Stage, prepared: Prepared, protected: Protected, records: list[TableRecord]
) -> None:
    """Read the files back, recount the guarantee, and compare them with the source."""
    before = prepared.earlier.records if prepared.earlier else ()
    sheets = [shared_sheet(stage.share, stage.internal, record) for record in records]
    require(recount(sheets, records, stage.internal, before), CHECK_FAILED)
    for result, sheet in zip(protected.parts, sheets, strict=True):
        require(source_failures(protected, result, sheet, result.part.released), CHECK_FAILED)


def _describe(
    stage: Stage,
    prepared: Prepared,
    protected: Protected,
    records: list[TableRecord],
    measures: Measures,
    applied: tuple[Applied, ...],
    allowed: Mapping[str, object],
) -> None:
    readme = recipient_readme(prepared, protected, records, stage.share, recipient_blocks(applied))
    (stage.share / README).write_text(readme, "utf-8")
    report = officer_report(prepared, protected, measures, applied)
    (stage.internal / REPORT).write_text(report, "utf-8")
    methods = {PERTURBED: [step.settings.method for step in prepared.steps], **allowed}
    write_manifest(stage, "release", manifest_facts(prepared, protected, records) | methods)
    flush(stage.share)
