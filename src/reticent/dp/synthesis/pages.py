"""The recipient's README and the holder's report."""

import polars as pl

from reticent.core.text import as_text
from reticent.dp.columns import Listed
from reticent.dp.ledger import Statement
from reticent.dp.synthesis.evaluating import TOO_FEW, Evaluation
from reticent.dp.synthesis.membership import most_auc
from reticent.dp.synthesis.synthesizing import SWAMPED, Synthetic, known_column
from reticent.report.blocks import (
    Bars,
    Block,
    Bullets,
    Facts,
    Grid,
    Notice,
    Paragraph,
    Section,
    Tiles,
    guarantee_blocks,
)
from reticent.report.page import render_page
from reticent.report.words import count, percent
from reticent.risk.findings import finding_blocks

_WORST = 12


def readme(synthetic: Synthetic, file: str, meta: dict[str, str]) -> str:
    """It leaves with the data, so it is made of the protected result and the schema alone."""
    schema = synthetic.schema
    notes = [
        "Rows were drawn from noisy counts. None was copied from a person, though some may match.",
        "All counts carry noise, and rare values may be absent or invented.",
        "Intervals and p-values computed as if the rows were real are too confident.",
        "Numbers and dates were clipped to their bounds, and are spread evenly within bins.",
        "An empty cell is a missing value, or one that the schema does not allow.",
        "In CSV, text that a spreadsheet would run as a formula starts with an apostrophe.",
    ]
    if schema.person:
        notes.append(
            f"At most {count(schema.most_rows, 'row')} of each person counted. Rows are drawn one "
            "by one: they cannot be joined into histories."
        )
    columns = [(name, _allowed(synthetic, name)) for name in synthetic.table.columns]
    sections: list[Block] = [
        *[Notice(SWAMPED)] * synthetic.swamped,
        Section(file, [Paragraph(_first_line(synthetic)), Grid(["Column", "Holds"], columns)]),
        Section("The guarantee", guarantee_blocks(synthetic.guarantee)),
        Section("Before you analyse it", [Bullets(notes)]),
        Section("What was kept", _kept(synthetic)),
    ]
    return render_page(
        "About this synthetic data", "For the recipient", sections, confidential=False, meta=meta
    )


def report(synthetic: Synthetic, evaluation: Evaluation, statement: Statement) -> str:
    tiles = [(percent(at), f"mean {n}-way distance") for n, at in evaluation.distances.items()]
    budget = Facts(
        [
            ("Granted", str(statement.granted)),
            ("Spent, with this table", str(statement.spent)),
            ("Left", str(statement.left)),
        ]
    )
    findings = finding_blocks(evaluation.findings)
    sections: list[Block] = [
        Paragraph(_first_line(synthetic)),
        *[Notice(SWAMPED)] * synthetic.swamped,
        Tiles([(synthetic.table.height, "rows", evaluation.rows_in), *tiles]),
        Notice(
            "These figures come from the source without noise. Keep them internal. Whatever you "
            "decide from them, such as a new schema, is outside the guarantee."
        ),
        Section("The guarantee", [*guarantee_blocks(synthetic.guarantee), budget]),
        Section("Marginals", _marginals(synthetic, evaluation)),
        Section("Findings", findings or [Paragraph("None were named. Give them with --findings.")]),
        Section("Membership", _membership(synthetic, evaluation)),
        Section("What was kept", _kept(synthetic)),
    ]
    return render_page(
        "Synthetic data report", "For the privacy officer", sections, confidential=True
    )


def _first_line(synthetic: Synthetic) -> str:
    return synthetic.summary().splitlines()[0]


def _allowed(synthetic: Synthetic, name: str) -> str:
    column = known_column(synthetic.schema, name)
    if isinstance(column, Listed):
        more = f" and {len(column.values) - _WORST:,} more" if column.values[_WORST:] else ""
        return ", ".join(as_text(column.labels.head(_WORST))) + more
    kind = "dates" if column.date_format else "numbers"
    return f"{kind} from {column.spell(column.low)} to {column.spell(column.high)}"


def _kept(synthetic: Synthetic) -> list[Block]:
    if not synthetic.marginals:
        return [Paragraph("Each column was measured on its own.")]
    text = (
        "Each column was measured on its own, and these were measured together. Any other "
        "relation in the rows only follows from these, and may be weaker than in the source."
    )
    return [Paragraph(text), Bullets([" × ".join(each) for each in synthetic.marginals])]


def _marginals(synthetic: Synthetic, evaluation: Evaluation) -> list[Block]:
    if not evaluation.rows_in:
        return [Notice("The source has no usable row, so the synthetic rows are only noise.")]
    blocks: list[Block] = [
        Paragraph(
            "The distance is the total variation: the share of rows that would have to change for "
            "a table of counts to match the source's. 0% is a perfect match. Numbers "
            "and dates are compared in the schema's bins, by default ten."
        )
    ]
    for width, title in ((1, "Columns that differ most"), (2, "Pairs that differ most")):
        worst = evaluation.table.filter(pl.col("width") == width).head(_WORST)
        if worst.height:
            labels = worst["columns"].list.join(" × ").to_list()
            blocks.append(Bars(title, labels, {"distance": worst["distance"].to_list()}, "%"))
    if evaluation.rows_capped:
        blocks.append(
            Paragraph(
                f"The limit of {count(synthetic.schema.most_rows, 'row')} for a person left out "
                f"{percent(evaluation.rows_capped / evaluation.rows_in)} of the rows. Distances "
                "and findings are against all rows, so they include that loss."
            )
        )
    if blank := [
        (name, percent(n / evaluation.rows_in), percent(column.null_count() / len(column)))
        for (name, n), column in zip(evaluation.blank.items(), synthetic.table, strict=True)
        if n
    ]:
        blocks.append(Grid(["Column", "Empty, unparsable or unlisted", "Empty when drawn"], blank))
    return blocks


def _membership(synthetic: Synthetic, evaluation: Evaluation) -> list[Block]:
    if evaluation.attacks is None:
        return [Paragraph("Not tested. Give rows of people who were left out with --holdout.")]
    blocks: list[Block] = []
    if evaluation.also_members:
        people = count(evaluation.also_members, "person", "people")
        blocks.append(Notice(f"Set aside from the holdout, as they are in the source: {people}."))
    if not evaluation.attacks:
        return [*blocks, Paragraph(TOO_FEW)]
    if any(attack.low > 0.5 for attack in evaluation.attacks):
        blocks.append(
            Notice(
                "An attack did better than guessing. Either epsilon lets that much through, or "
                "the holdout is not a random part of the same population."
            )
        )
    text = (
        f"Two attacks tried to tell {evaluation.attacks[0].people:,} people in the source from as "
        "many who were left out. One looks for the synthetic row nearest to a person's; the other "
        "for values that are commoner in the synthetic rows than in the rest of the holdout. The "
        "AUC is how often a member scores higher: guessing gives 0.5, and the guarantee allows "
        f"any attack at most {most_auc(synthetic.epsilon, synthetic.delta):.3f}. An attack that "
        "fails proves nothing; the guarantee does."
    )
    rows = [(a.name, f"{a.auc:.3f}", f"{a.low:.3f} to {a.high:.3f}") for a in evaluation.attacks]
    return [*blocks, Paragraph(text), Grid(["Attack", "AUC", "Joint 95% interval"], rows)]
