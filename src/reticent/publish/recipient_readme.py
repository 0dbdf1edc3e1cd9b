"""`share/README.html`. It leaves with the data, so it is made of released rows and settings."""

from collections.abc import Sequence
from pathlib import Path

from reticent.protect.protecting import Protected, ProtectedPart
from reticent.publish.evidence import PARTS, TableRecord
from reticent.publish.preparing import Prepared
from reticent.publish.public_claim import public_claim
from reticent.report.blocks import Block, Bullets, Grid, Paragraph, Section, guarantee_blocks
from reticent.report.page import render_page
from reticent.report.words import count

_OVERLAP = (
    "Labels differ from row to row and may overlap, so rows with one label are not all the rows "
    "that it is true of."
)
_MEANS = (
    "Means keep the totals of the released rows. They shrink variances and sharpen correlations."
)
_READING = {
    "local": [_OVERLAP],
    "ranges": [
        _OVERLAP,
        "A range includes both ends. a | b means one of the two. (rare) stands for the categories "
        "that too few people hold to be named, and (missing) for an empty cell.",
    ],
    "microaggregation": [_MEANS],
    "tree": [_MEANS],
}


def treatment(prepared: Prepared, result: ProtectedPart, column: str) -> tuple[str, str]:
    """A released column's role, and what was done to it."""
    part = result.part
    if column in part.keys:
        return "pseudonym", "a random code in place of the id"
    if column in result.recoded.descriptions:
        role = "quasi-identifier" if column in result.claim.quasi else "not protected"
        return role, result.recoded.descriptions[column]
    role = "kept" if column in part.keep else "sensitive"
    if prepared.is_perturbed(part.name, column):
        return role, "perturbed, with no formal guarantee"
    if prepared.sources[part.name].columns[column].shift_dates:
        days = prepared.recipe.privacy.max_shift_days
        return role, f"moved by up to {count(days, 'day')}, the same for all of a person's dates"
    if prepared.harbors and column in prepared.harbors[part.name].governed:
        return role, "coarsened by the Safe Harbor rules"
    return role, "unchanged"


def recipient_readme(
    prepared: Prepared,
    protected: Protected,
    records: list[TableRecord],
    share: Path,
    perturbation: Sequence[Block],
) -> str:
    sections: list[Block] = []
    for result, record in zip(protected.parts, records, strict=True):
        columns = [(name, *treatment(prepared, result, name)) for name in result.part.released]
        blocks: list[Block] = [
            Paragraph(f"{count(len(result.rows), 'row')}, {count(len(columns), 'column')}."),
            Grid(["Column", "Role", "Shown as"], columns),
        ]
        sections.append(Section(f"{PARTS}/" if record.in_parts else record.file, blocks))
    notes = [
        "Rows are in random order.",
        "Rows that would stand out may have been left out, so small groups may be thinner than in "
        "the source, or absent.",
        "An empty cell is a missing value. A * stands for any value.",
        *_READING.get(protected.job.standard.method, []),
        "Read the columns as text, so that leading zeros survive.",
        "Do not try to identify anyone, or to join these rows with other data about people.",
        "`reticent verify` on this folder recounts as much of the guarantee as the rows can show.",
    ]
    if ".csv" in records[0].file or ".tsv" in records[0].file:
        notes.insert(3, "Text that a spreadsheet would run as a formula starts with an apostrophe.")
    sections += [
        *perturbation,
        Section("The guarantee", guarantee_blocks(protected.guarantee)),
        Section("Before you analyse it", [Bullets(notes)]),
    ]
    number = records[0].release
    return render_page(
        prepared.recipe.assessment.title or "About this data",
        "For the recipient" + (f" of release {number} of a series" if number > 1 else ""),
        sections,
        confidential=False,
        meta=public_claim(records, share),
    )
