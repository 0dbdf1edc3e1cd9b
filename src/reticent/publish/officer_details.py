"""The pages of `internal/report.html` after the first: the evidence behind its answers."""

import numpy as np

from reticent.core.arrays import Mask
from reticent.core.columns import Encoded
from reticent.io.numbers import parse_numbers
from reticent.protect.problem import QuasiColumn
from reticent.protect.protecting import Protected, ProtectedPart
from reticent.protect.safe_harbor import checklist_blocks
from reticent.protect.summary import method_notes, search_verdict
from reticent.publish.measuring import Measures, TableRisk
from reticent.publish.preparing import Prepared
from reticent.publish.recipient_readme import treatment
from reticent.report.blocks import (
    Bars,
    Block,
    Cell,
    Facts,
    Grid,
    Paragraph,
    Section,
    Side,
    SignOff,
)
from reticent.report.words import count, number, percent
from reticent.risk.drop_rates import groups_of

_MOST_BARS = 12
_MOST_GROUPS = 40
_UNSTATED = "Not stated. It can be given under [assessment] in the recipe."

_TERMS = (
    ("Quasi-identifier", "A column that an outsider could know, such as age or area."),
    ("Class", "The released rows that read the same in every quasi-identifier."),
    ("Risk", "The chance that a row picked from a person's class is that person's."),
    ("At risk", "In a class where the risk is above 1/k."),
    (
        "Loss",
        "How much vaguer the quasi-identifiers became: 0% if nothing changed, 100% if nothing is "
        "left. A dropped row is wholly lost.",
    ),
)


def detail_sections(
    prepared: Prepared, protected: Protected, measures: Measures, perturbation: list[Block]
) -> list[Block]:
    sections: list[Block] = [Section("Context and method", _context(prepared, protected), True)]
    sections += perturbation
    for result, risk in zip(protected.parts, measures.risks, strict=True):
        part = result.part
        of = f": {part.table.origin.name}" if len(protected.parts) > 1 else ""
        if result.claim.quasi:
            sections.append(Section(f"Risk before and after{of}", [_risk(risk)]))
        sections.append(Section(f"Each column before and after{of}", _columns(prepared, result)))
        if result.rows_dropped:
            sections.append(Section(f"Dropped rows by group{of}", _drops(result)))
        if harbor := prepared.harbors.get(part.name):
            sections.append(Section(f"Safe Harbor{of}", checklist_blocks(harbor.checklist)))
    if measures.findings or prepared.recipe.weight:
        sections += _analyses(prepared, protected, measures)
    return [
        *sections,
        Section("Terms", [Facts(_TERMS)]),
        Section("Sign-off", [SignOff(["Data steward", "Privacy officer", "Date", "Review by"])]),
    ]


def _context(prepared: Prepared, protected: Protected) -> list[Block]:
    about, privacy = prepared.recipe.assessment, prepared.recipe.privacy
    reason = about.threshold_reason
    if reason is None and privacy.k == 11:
        reason = "k = 11 keeps the risk near 0.09, a usual ceiling for public health data."
    pairs: list[tuple[str, Cell | list[str]]] = [
        ("Purpose", about.purpose or _UNSTATED),
        ("Recipient", about.recipient or _UNSTATED),
        ("Controls", about.controls or _UNSTATED),
        ("Reason for the threshold", reason or _UNSTATED),
        ("Review date", str(about.review_date or _UNSTATED)),
        ("Method", " ".join(method_notes(protected))),
        ("Result", f"Loss {percent(protected.loss)}: {search_verdict(protected)}."),
    ]
    if privacy.accept:
        pairs.append(("Accepted by the steward", privacy.accept))
    if notes := [note for source in prepared.sources.values() for note in source.table.notes]:
        pairs.append(("Reading the files", notes))
    return [Facts(pairs)]


def _risk(risk: TableRisk) -> Block:
    before, after = risk.before, risk.after
    figures: list[tuple[Cell, Cell, Cell]] = [
        ("People", before.people, after.people),
        ("Classes", before.classes, after.classes),
        ("Smallest k", before.smallest_k, after.smallest_k),
        ("People who are unique", before.people_unique, after.people_unique),
        ("People at risk", before.people_at_risk, after.people_at_risk),
        ("Highest risk", percent(before.highest_risk), percent(after.highest_risk)),
        ("Average risk over people", percent(before.average_risk), percent(after.average_risk)),
    ]
    series = {"before": [n for _, n in before.histogram], "after": [n for _, n in after.histogram]}
    sizes = [size for size, _ in before.histogram]
    return Side(
        [Grid(["", "Before", "After"], figures), Bars("People, by size of class", sizes, series)]
    )


def _columns(prepared: Prepared, result: ProtectedPart) -> list[Block]:
    part, kept = result.part, result.recoded.kept
    source = prepared.sources[part.name].table
    labels = {column.name: column for column in result.recoded.labels}
    rows: list[list[Cell]] = []
    for name in part.released:
        role, done = treatment(prepared, result, name)
        if name in part.accepted:
            done += f". Accepted: {part.accepted[name]}"
        before = source.column(name)
        after = labels[name] if name in labels else part.table.column(name)
        held = _held(after, kept)
        lost = result.recoded.column_losses.get(name)
        means = None
        if (
            name in part.exposed
            and (old := _mean(before, before.counts))
            and (new := _mean(after, held))
        ):
            means = f"{old} → {new}"
        distinct = f"{len(before.values):,} → {np.count_nonzero(held):,}"
        rows.append([name, role, done, distinct, means, None if lost is None else percent(lost)])
    blocks: list[Block] = [Grid(["Column", "Role", "Shown as", "Values", "Mean", "Loss"], rows)]
    if dropped := [name for name in source.frame.columns if name not in part.released]:
        blocks.append(Paragraph(f"Left out: {', '.join(dropped)}."))
    charts = [_shares(labels[column.name], kept, column) for column in part.quasi]
    sensitive = dict.fromkeys(each.column.name for each in part.sensitive)
    charts += [_shares(part.table.column(name), kept) for name in sensitive]
    return [*blocks, Side([chart for chart in charts if len(chart.labels) > 1])]


def _held(column: Encoded, kept: Mask) -> np.ndarray:
    return column.counts - np.bincount(column.codes[~kept], minlength=len(column.values))


def _mean(column: Encoded, counts: np.ndarray) -> str | None:
    values = column.values.drop_nulls()
    numbers, counts = parse_numbers(values), counts[: len(values)]
    if numbers.has_nulls() or not counts.sum():
        return None
    return number(float(numbers.to_numpy() @ counts / counts.sum()))


def _shares(column: Encoded, kept: Mask, quasi: QuasiColumn | None = None) -> Bars:
    """The share of each label among all rows and among the released ones."""
    shown = np.argsort(-column.counts, kind="stable")[:_MOST_BARS]
    title = column.name
    if len(column.values) > _MOST_BARS:
        title += f": the {_MOST_BARS} commonest of {len(column.values):,}"
    elif quasi is not None and quasi.ladder.kind != "category":
        rank = np.argsort(quasi.ladder.leaf_order).take(quasi.ladder.column.codes[:100_000])
        place = np.full(len(column.values), np.inf)
        place[column.codes[:100_000]] = rank
        shown = np.argsort(place, kind="stable")
    shown = shown[column.counts[shown] > 0]
    held = _held(column, kept)
    series = {
        "before": (column.counts[shown] / len(column)).tolist(),
        "after": (held[shown] / max(held.sum(), 1)).tolist(),
    }
    return Bars(title, column.values.gather(shown).fill_null("(blank)").to_list(), series, "%")


def _drops(result: ProtectedPart) -> list[Block]:
    """Every group of a quasi column; of the other columns, those that lost clearly more."""
    overall = result.rows_dropped / result.problem.rows_in
    grids: list[Block] = []
    for at, column in enumerate(result.group_drops):
        rates = column.dropped / np.maximum(column.rows, 1)
        order = np.argsort(-rates, kind="stable")
        if at >= len(result.part.quasi):
            order = order[(rates[order] > 2 * overall) & (column.dropped[order] >= 5)]
        rows: list[list[Cell]] = [
            [column.groups[g], int(column.rows[g]), int(column.dropped[g]), percent(rates[g])]
            for g in order[:_MOST_GROUPS]
        ]
        if len(rest := order[_MOST_GROUPS:]):
            held, lost = int(column.rows[rest].sum()), int(column.dropped[rest].sum())
            rows.append([count(len(rest), "other group"), held, lost, percent(lost / held)])
        if rows:
            grids.append(Grid([column.column, "Rows", "Dropped", "Share"], rows))
    lead = (
        "Every group of each quasi-identifier, and the groups of other columns that lost more "
        f"than twice the overall {percent(overall)}."
    )
    return [Paragraph(lead), Side(grids)]


def _analyses(prepared: Prepared, protected: Protected, measures: Measures) -> list[Block]:
    from reticent.risk.findings import finding_blocks, weighted_blocks

    sections: list[Block] = []
    if measures.findings:
        sections.append(Section("Findings before and after", finding_blocks(measures.findings)))
    if prepared.recipe.weight:
        main = protected.parts[0]
        weight = prepared.sources[main.part.name].table.column(prepared.recipe.weight)
        groups = [groups_of(column.whole_ladder) for column in main.part.quasi]
        blocks = weighted_blocks(weight, main.recoded.kept, groups)
        sections.append(Section("Weighted totals", blocks))
    return sections
