"""`internal/report.html`: the written assessment. Its first page answers an officer's questions."""

from collections.abc import Sequence
from datetime import date

from reticent.core.errors import listed
from reticent.protect.protecting import Protected
from reticent.protect.summary import cautions
from reticent.publish.measuring import Measures
from reticent.publish.officer_details import detail_sections
from reticent.publish.perturbing import Applied
from reticent.publish.perturbing_pages import attack_lines, caution_lines, officer_blocks
from reticent.publish.preparing import Prepared
from reticent.report.blocks import (
    Block,
    Facts,
    Notice,
    Tile,
    Tiles,
    Verdict,
    guarantee_blocks,
)
from reticent.report.page import render_page
from reticent.report.words import count, percent

_NOTABLE_GROUP = 10


def officer_report(
    prepared: Prepared, protected: Protected, measures: Measures, applied: Sequence[Applied]
) -> str:
    k = int(prepared.job.standard.k)
    main = measures.risks[0]
    detail = "An independent check recounted it from the files as written."
    if k > 1:
        detail = f"No row can be tied to its person with a chance above {percent(1 / k)}. " + detail
    if protected.solution.history == "person-columns":
        detail += " It covers only the columns that are constant for a person."
    tiles = [
        Tile(main.after.people_at_risk, "people at risk", main.before.people_at_risk),
        Tile(percent(main.after.highest_risk), "highest risk", percent(main.before.highest_risk)),
        Tile(percent(protected.rows_dropped / protected.rows_in), "of rows dropped"),
        Tile(percent(protected.loss), "of the quasi-identifiers' detail lost"),
    ]
    answers = [
        (
            "Who was at risk, and what is left unprotected?",
            _unprotected(prepared, protected, measures),
        ),
        ("Who was dropped?", [_dropped(protected)]),
        ("Which findings held?", _findings(measures)),
        ("What changed since the last release?", _changes(prepared, protected)),
    ]
    if applied:
        answers.insert(1, ("How far did the strongest attacks get?", attack_lines(applied)))
    first_page: list[Block] = [
        Verdict(True, f"The threshold of k = {k} is met, on the assumptions below.", detail),
        Tiles(tiles),
        *(Notice(caution) for caution in [*cautions(protected), *caution_lines(applied)]),
        Facts(answers),
        *guarantee_blocks(protected.guarantee),
    ]
    files = ", ".join(source.path.name for source in prepared.sources.values())
    return render_page(
        prepared.recipe.assessment.title or "Release report",
        f"{files} · {date.today().isoformat()}",
        [*first_page, *detail_sections(prepared, protected, measures, officer_blocks(applied))],
        confidential=True,
    )


def risk_sentences(prepared: Prepared, protected: Protected, measures: Measures) -> list[str]:
    lines = []
    for result, risk in zip(protected.parts, measures.risks, strict=True):
        where = f" in {result.part.table.origin.name}" if len(protected.parts) > 1 else ""
        if result.claim.quasi:
            lines.append(
                f"People at risk{where} (hidden among fewer than {risk.before.k}): "
                f"{risk.before.people_at_risk:,} of {risk.before.people:,} before, "
                f"{risk.after.people_at_risk:,} after."
            )
        if exposed := result.part.exposed:
            whole = risk.over_everything
            changed = any(prepared.is_perturbed(result.part.name, name) for name in exposed)
            how = "outside k, as perturbed" if changed else "released unchanged"
            lines.append(
                f"To a reader who also knew the {count(len(exposed), 'column')} {how}"
                f"{where}, {count(whole.people_unique, 'person', 'people')} "
                f"({percent(whole.people_unique / max(whole.people, 1))}) would be unique."
            )
    if (histories := measures.histories) and protected.solution.history == "person-columns":
        lines.append(
            f"{histories.people_unique:,} of {count(histories.people, 'history', 'histories')} "
            f"({percent(histories.people_unique / histories.people)}) are unique."
        )
    return lines


def _unprotected(prepared: Prepared, protected: Protected, measures: Measures) -> list[str]:
    lines = risk_sentences(prepared, protected, measures)
    exposed = [
        name
        for part in prepared.job.parts
        for name in part.exposed
        if not prepared.is_perturbed(part.name, name)
    ]
    if exposed:
        lines.append(f"Released unchanged, and not covered by k: {listed(exposed, most=20)}.")
    else:
        lines.append("No column is released unchanged.")
    for result in protected.parts:
        lines += result.screening.blank_patterns
        lines += [
            f"{objection.column!r} is released in spite of an objection ({objection.reason}) "
            f"The steward's reason: {result.part.accepted[objection.column]}"
            for objection in result.screening.objections
        ]
    return lines


def _dropped(protected: Protected) -> str:
    if not protected.rows_dropped:
        return "Nobody: every row is released."
    share = protected.rows_dropped / protected.rows_in
    text = f"{protected.rows_dropped:,} of {count(protected.rows_in, 'row')} ({percent(share)})."
    rates = [
        (dropped / rows, f"{column.column} {group} ({percent(dropped / rows)} of {rows:,})")
        for result in protected.parts
        for column in result.group_drops
        for group, rows, dropped in zip(column.groups, column.rows, column.dropped, strict=True)
        if rows >= _NOTABLE_GROUP and 2 * share * rows < dropped < rows
    ]
    if hardest := [words for _, words in sorted(rates, reverse=True)[:4]]:
        text += f" Of the groups that remain, these lost most: {'; '.join(hardest)}."
    return text


def _findings(measures: Measures) -> list[str]:
    if not measures.findings:
        return ["The recipe lists no findings, so none was tested."]
    return [f"{'Held' if f.held else 'Did not hold'}: {f.title}." for f in measures.findings]


def _changes(prepared: Prepared, protected: Protected) -> list[str]:
    if prepared.earlier is None or prepared.job.past is None:
        return ["No earlier release was named, so this is taken to be the first."]
    last, number = prepared.earlier.manifest, prepared.job.past.releases + 1
    shown = protected.rows_in - protected.rows_dropped
    lines = [
        f"This is release {number}. It has {count(shown, 'row')} and a loss of "
        f"{protected.loss:.3f}; that of {last['date']} had "
        f"{last['rows_in'] - last['rows_dropped']:,} and {last['loss']:.3f}."
    ]
    for cohort in protected.solution.cohorts:
        if cohort.recoding is None:
            continue
        answers = list(zip(cohort.problems, cohort.recoding.tables, strict=True))
        withheld = sum(int((problem.candidates & ~table.kept).sum()) for problem, table in answers)
        labels = [
            f"{c}: {words}" for _, table in answers for c, words in table.descriptions.items()
        ]
        who = "not shown before" if cohort.release == number else f"from release {cohort.release}"
        lines.append(
            f"{count(cohort.people, 'person', 'people')} {who}, with {count(withheld, 'row')} "
            f"withheld. {'; '.join(labels)}."
        )
    return lines
