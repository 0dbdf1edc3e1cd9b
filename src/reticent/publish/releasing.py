"""`rt.release`: a recipe in, a checked release and its report out."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from reticent.check.release import require
from reticent.core.arguments import require_choice
from reticent.core.errors import InputError
from reticent.core.guarantee import Guarantee
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.core.threads import meanwhile
from reticent.engine.choosing import NeedsMemoryError, is_large, refuse
from reticent.engine.large import Large, outgrows_memory, streamed
from reticent.engine.sessions import SparkLike, spark_session
from reticent.handover.manifest import write_manifest
from reticent.handover.policy import PolicyLike
from reticent.handover.public_claim import README, stored_claim
from reticent.handover.shared import REPORT
from reticent.handover.staging import INTERNAL, SHARE, Stage, flush, require_room, staged
from reticent.io.load import Frame
from reticent.io.write import read_written
from reticent.protect.checking import CHECK_FAILED, source_failures
from reticent.protect.protecting import Protected, protect
from reticent.publish.column_roles import beside as beside_recipe
from reticent.publish.evidence import PARTS, TableRecord, shared_sheet
from reticent.publish.measuring import Measures, measure
from reticent.publish.officer_report import officer_report
from reticent.publish.permitting import addressed, permission
from reticent.publish.perturbing import Applied, perturbed
from reticent.publish.perturbing_pages import recipient_blocks
from reticent.publish.perturbing_steps import PERTURBED
from reticent.publish.preparing import Prepared, prepare
from reticent.publish.recipe import Recipe, read_recipe
from reticent.publish.recipient_readme import recipient_readme
from reticent.publish.terminal import terminal_summary
from reticent.publish.verifying import recount
from reticent.publish.writing import manifest_facts, records_of, write_tables
from reticent.report.page import template

FORMATS = ("csv", "tsv", "csv.gz", "tsv.gz", "parquet", "xlsx")


@dataclass(frozen=True, eq=False, repr=False)
class Release(Result):
    """A release on disk. Only the folder `share` may leave; `table` reads its `data` back."""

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
        files = sorted(self.data.iterdir()) if self.data.is_dir() else [self.data]
        return pl.concat(read_written(file).cast(pl.String) for file in files)

    def summary(self) -> str:
        return self._summary

    def __repr__(self) -> str:
        # A table in parts may not fit in memory.
        return self._summary if self.data.is_dir() else super().__repr__()

    def _repr_html_(self) -> str:
        return (
            f"<pre>{escape(self._summary)}</pre>" if self.data.is_dir() else super()._repr_html_()
        )


def release(
    recipe: str | PathLike[str],
    out_dir: str | PathLike[str],
    *,
    data: str | PathLike[str] | Frame | None = None,
    after: str | PathLike[str] | None = None,
    format: str | None = None,
    force: bool = False,
    policy: PolicyLike | None = None,
    recipient: str | None = None,
    purpose: str | None = None,
    spark: SparkLike | None = None,
    stream: bool = False,
) -> Release:
    """Carry out a recipe, and write `share/` (what may leave) and `internal/` (the evidence).

    Args:
        recipe: The recipe file.
        out_dir: The folder to write to.
        data: A file, a folder of Parquet or a Spark frame, in place of the recipe's `data`.
        after: The folder of the latest earlier release about the same people.
        format: "csv" (the default), "tsv", "csv.gz", "tsv.gz", "parquet" or "xlsx". A streamed
            table becomes a folder of Parquet files, and takes no other format.
        force: Replace a release that is already in `out_dir`.
        policy: One or more policies that must allow the release, besides the recipe's own.
        recipient: Who gets it, in place of the recipe's `recipient`.
        purpose: Why, in place of the recipe's `purpose`.
        spark: A Spark master or session to count, relabel, shuffle and check on.
        stream: Work in bounded memory. A folder always does; a very large file does if the
            recipe and `format` allow.

    Raises:
        PrivacyError: The standard cannot be met, a kept column would undo it, or a policy refuses.
        InputError: The recipe or a file cannot be used.
    """
    folder, format = Path(out_dir), format and format.lower().lstrip(".")
    require_choice("format", format or "csv", FORMATS)
    require_room(folder, force)
    settings = read_recipe(Path(recipe))
    source: Any = data
    if data is None and settings.data is not None:
        source = beside_recipe(Path(recipe).parent, settings.data)
    is_path = isinstance(source, str | PathLike)
    asked = spark is not None or stream or is_large(source) or not (is_path or source is None)
    if source is not None and (asked or outgrows_memory(Path(source))):
        from reticent.publish.large_release import beyond_engines

        beyond: dict[str, object] = dict.fromkeys(beyond_engines(settings), True)
        beyond |= {"--after": after, f"the format {format}": format not in (None, "parquet")}
        try:
            refuse(beyond)
            with spark_session(spark) as session:
                large = streamed(source, spark=session, missing=settings.missing)
                return _release_large(
                    large, settings, Path(recipe), folder, force, policy, recipient, purpose, asked
                )
        except NeedsMemoryError:
            # Streaming that nobody asked for must not refuse what memory can do.
            if asked:
                raise
    earlier = None if after is None else Path(after)
    with progress("Reading"):
        prepared = prepare(Path(recipe), None if data is None else Path(source), earlier)
    prepared = addressed(prepared, recipient, purpose)
    allowed = permission(prepared, policy)
    inputs = [prepared.recipe_path, *(source.path for source in prepared.sources.values())]
    require_room(folder, force, [*inputs, *([earlier / INTERNAL] if earlier else [])])
    with meanwhile(template):  # The search leaves a core idle.
        protected = protect(prepared.job)
    protected, applied = perturbed(prepared, protected)
    records = records_of(prepared, protected, f".{format or 'csv'}")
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
    summary = terminal_summary(prepared, protected, measured.result(), applied, folder)
    return _result(folder, records[0].file, protected, summary)


def _release_large(
    large: Large,
    recipe: Recipe,
    recipe_path: Path,
    folder: Path,
    force: bool,
    policy: PolicyLike | None,
    recipient: str | None,
    purpose: str | None,
    asked: bool,
) -> Release:
    from reticent.publish.large_release import counted, protect_large, write_large
    from reticent.publish.large_report import large_summary, risks_of

    require_room(folder, force, [recipe_path, *filter(None, [large.path])])
    if large.path and folder.resolve().is_relative_to(large.path):
        raise InputError(f"{folder} lies inside the table's own folder. Choose another.")
    with progress("Counting"):
        job = counted(large, recipe, recipe_path)
    job = replace(job, prepared=addressed(job.prepared, recipient, purpose))
    allowed = permission(job.prepared, policy)
    protected = protect_large(job)
    risks = risks_of(protected, job.counts.people)
    with staged(folder, force) as stage, progress("Writing and checking"):
        write_large(stage, job, protected, risks, {PERTURBED: [], **allowed})
    return _result(folder, PARTS, protected, large_summary(protected, risks, folder, asked))


def _result(folder: Path, data: str, protected: Protected, summary: str) -> Release:
    return Release(
        share=folder / SHARE,
        report=folder / INTERNAL / REPORT,
        data=folder / SHARE / data,
        guarantee=protected.guarantee,
        levels=protected.levels,
        loss=protected.loss,
        discernibility=protected.discernibility,
        rows_in=protected.rows_in,
        rows_dropped=protected.rows_dropped,
        optimal=protected.solution.optimal,
        _summary=summary,
    )


def _check(
    stage: Stage, prepared: Prepared, protected: Protected, records: list[TableRecord]
) -> None:
    """Read the files back, recount the guarantee, and compare them with the source."""
    before = prepared.earlier.records if prepared.earlier else ()
    sheets = [shared_sheet(stage.share, stage.internal, record) for record in records]

    def compare() -> None:
        for result, sheet in zip(protected.parts, sheets, strict=True):
            require(source_failures(protected, result, sheet, result.part.released), CHECK_FAILED)

    with meanwhile(compare):
        require(recount(sheets, records, stage.internal, before), CHECK_FAILED)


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
    facts = manifest_facts(prepared, protected, records) | methods
    write_manifest(stage, "release", facts, stored_claim(stage.share / README)["sha256"])
    flush(stage.share)
