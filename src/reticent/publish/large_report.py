"""What is said of a large release. Every figure comes from its frequency set."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from reticent.core.errors import listed
from reticent.engine.counted import CountedPeople
from reticent.handover.shared import REPORT
from reticent.handover.staging import INTERNAL, SHARE
from reticent.protect import large_screening
from reticent.protect.protecting import Protected
from reticent.protect.summary import cautions, summary_of
from reticent.publish import officer_details as details
from reticent.publish.evidence import PARTS, TableRecord
from reticent.publish.measuring import TableRisk
from reticent.publish.officer_report import _dropped
from reticent.publish.preparing import Prepared
from reticent.publish.recipient_readme import treatment
from reticent.report import blocks
from reticent.report.blocks import Block, Facts, Section, Tile
from reticent.report.page import render_page
from reticent.report.words import percent
from reticent.risk.counted import counted_classes
from reticent.risk.reidentification import Exposure


@dataclass(frozen=True)
class Risks:
    before: Exposure
    after: Exposure

    def __str__(self) -> str:
        return (
            f"People at risk (hidden among fewer than {self.before.k}): "
            f"{self.before.people_at_risk:,} of {self.before.people:,} before, "
            f"{self.after.people_at_risk:,} after."
        )


def risks_of(protected: Protected, people: CountedPeople) -> Risks:
    (result,), k = protected.parts, int(protected.job.standard.k)
    labels = result.recoded.labels
    before = counted_classes([result.part.table.column(each.name) for each in labels], people)
    after = counted_classes(labels, people, result.recoded.kept)
    return Risks(before.exposure(k), after.exposure(k))


def large_summary(protected: Protected, risks: Risks, folder: Path, asked: bool) -> str:
    notes = [f"The table is the folder of Parquet files {folder / SHARE / PARTS}."]
    if protected.parts[0].part.exposed:
        notes += _sampling(protected)
    if not asked:
        notes.insert(0, "The file is large, so it was streamed. --format csv loads it whole.")
    places = [f"To share:   {folder / SHARE}", f"The report: {folder / INTERNAL / REPORT}"]
    return "\n".join([summary_of(protected), str(risks), *notes, *places])


def parts_section(record: TableRecord) -> Block:
    text = (
        f"The rows lie in the Parquet files of the folder {PARTS}, which together are one table. "
        f"Which file a row is in is random. {record.file} lists their checksums."
    )
    return Section("The files", [blocks.Paragraph(text)])


def large_report(prepared: Prepared, protected: Protected, risks: Risks) -> str:
    (result,), k = protected.parts, int(prepared.job.standard.k)
    part, before, after = result.part, risks.before, risks.after
    tiles = [
        Tile(after.people_at_risk, "people at risk", before.people_at_risk),
        Tile(percent(after.highest_risk), "highest risk", percent(before.highest_risk)),
        Tile(percent(protected.rows_dropped / protected.rows_in), "of rows dropped"),
        Tile(percent(protected.loss), "of the quasi-identifiers' detail lost"),
    ]
    answers = [
        ("Who was at risk, and what is left unprotected?", [str(risks), *_exposed(protected)]),
        ("Who was dropped?", [_dropped(protected)]),
    ]
    losses = {name: percent(loss) for name, loss in result.recoded.column_losses.items()}
    shown: list[list[blocks.Cell]] = [
        [name, *treatment(prepared, result, name), losses.get(name), part.accepted.get(name)]
        for name in part.released
    ]
    columns: list[Block] = [blocks.Grid(["Column", "Role", "Shown as", "Loss", "Accepted"], shown)]
    if dropped := [name for name in part.table.frame.columns if name not in part.released]:
        columns.append(blocks.Paragraph(f"Left out: {', '.join(dropped)}."))
    checked = "An independent check recounted it from the files as written."
    page: list[Block] = [
        blocks.Verdict(
            True, f"The threshold of k = {k} is met, on the assumptions below.", checked
        ),
        blocks.Tiles(tiles),
        *map(blocks.Notice, cautions(protected)),
        Facts(answers),
        *blocks.guarantee_blocks(protected.guarantee),
        Section("Context and method", details._context(prepared, protected), True),
        Section("Risk before and after", [details._risk(TableRisk(before, after, after))]),
        Section("Each column", columns),
        *(
            [Section("Dropped rows by group", details._drops(result))]
            if result.rows_dropped
            else []
        ),
        Section("Terms", [Facts(details._TERMS)]),
        Section(
            "Sign-off", [blocks.SignOff(["Data steward", "Privacy officer", "Date", "Review by"])]
        ),
    ]
    title = prepared.recipe.assessment.title or "Release report"
    subtitle = f"{part.table.origin.name} · {date.today().isoformat()}"
    return render_page(title, subtitle, page, confidential=True)


def _sampling(protected: Protected) -> list[str]:
    sample = large_screening.SAMPLE_ROWS
    if protected.rows_in <= sample:
        return []
    return [
        "Every cell that is released unchanged was searched for e-mail addresses, and for "
        "telephone and national numbers written with their usual punctuation. Whether a column "
        "identifies in other ways, or gives back a hidden one, was judged on about "
        f"{sample:,} rows."
    ]


def _exposed(protected: Protected) -> list[str]:
    (result,) = protected.parts
    if not (exposed := result.part.exposed):
        return ["No column is released unchanged."]
    lines = [
        f"Released unchanged, and not covered by k: {listed(exposed, most=20)}. How many people "
        "they make unique was not measured."
    ]
    lines += _sampling(protected)
    lines += result.screening.blank_patterns
    return lines + [
        f"{each.column!r} is released in spite of an objection ({each.reason}) "
        f"The steward's reason: {result.part.accepted[each.column]}"
        for each in result.screening.objections
    ]
