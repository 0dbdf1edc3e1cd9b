"""An assessment as a page for the privacy officer."""

import polars as pl

from reticent.report.blocks import (
    Bars,
    Block,
    Bullets,
    Grid,
    Notice,
    Paragraph,
    Section,
    Side,
    Tiles,
    Verdict,
)
from reticent.report.page import render_page
from reticent.report.words import percent
from reticent.risk import wording
from reticent.risk.assessment import Assessment
from reticent.risk.uniques import Uniques

_SHOWN = 12


def risk_page(result: Assessment) -> str:
    """The report's HTML. It lists the quasi values of the weakest classes, but no sensitive one."""
    found = result.exposure
    tiles: list[tuple[int | str, str]] = [
        (found.people_at_risk, "people at risk"),
        (found.people_unique, "people unique"),
        (percent(found.highest_risk), "highest risk"),
        (percent(found.average_risk), "average risk"),
    ]
    blocks: list[Block] = [
        Verdict(not found.people_at_risk, *wording.verdict(result)),
        Tiles(tiles),
        *map(Notice, wording.caveats(result)),
        *(
            Notice(f"The class alone gives away {name!r} for {wording.people(n, found.people)}.")
            for name, disclosed in result.sensitive.items()
            if (n := disclosed.homogeneous_people)
        ),
        _reidentification(result),
    ]
    if result.population:
        caution = Paragraph("These are estimates from a model, and can be out severalfold.")
        lines = Bullets(wording.population_lines(result.population))
        blocks.append(Section("In the population", [lines, caution]))
    if found.people_unique:
        blocks.append(Section("Columns that single people out", uniques_blocks(result.uniques)))
    blocks += [_sensitive(result, name) for name in result.sensitive]
    if result.linkage:
        meaning = Paragraph("A candidate is a person in the second table whose values fit a row.")
        lines = Bullets(wording.linkage_lines(result.linkage, found.people))
        blocks.append(Section(f"Linkage with {result.linkage.other}", [meaning, lines]))
    blocks.append(Section("The weakest classes", _listing(result, result.table)))
    return render_page(f"Risk in {result.source}", wording.scope(result), blocks, confidential=True)


def uniques_blocks(found: Uniques) -> list[Block]:
    """Who is unique and through which columns; no cell is shown."""
    by_size = {str(size): n for size, n in enumerate(found.people_by_size, 1) if n}
    shares = {name: share for name, share in list(found.contributions.items())[:_SHOWN] if share}
    sets = found.table.filter(pl.int_range(pl.len()).over("size") < 4).head(_SHOWN)
    limit = list(map(Paragraph, wording.search_limit(found)))
    if sets.is_empty():
        return [*limit]
    return [
        Paragraph(
            "A set of columns is counted for a person when it singles them out and no part of it "
            "does. Small sets weigh most in a column's contribution, as they are easiest to know: "
            "coarsen or drop the leading columns first."
        ),
        Side(
            [
                Bars("Fewest columns needed", list(by_size), {"": [*by_size.values()]}, "people"),
                Bars("Contribution", list(shares), {"": [*shares.values()]}, "%"),
            ]
        ),
        Grid(["Columns", "People"], [(" + ".join(names), n) for names, _, n in sets.iter_rows()]),
        *limit,
    ]


def _reidentification(result: Assessment) -> Section:
    labels, heads = zip(*result.exposure.histogram, strict=True)
    risks = [(name, percent(risk), meaning) for name, risk, meaning in wording.attackers(result)]
    explanation = Paragraph(
        f"A class is the rows that read the same in {', '.join(result.quasi)}. It meets k when "
        "nobody holds more than 1/k of its rows, so that a guess is right at most once in k. "
        "People are at risk when a class of theirs fails the threshold. An outsider is assumed "
        "to know those columns and no other."
    )
    chart = Bars("People, by the k of their weakest class", labels, {"": heads})
    grid = Grid(["Attacker", "Risk", "Meaning"], risks)
    return Section("Re-identification", [explanation, grid, chart])


def _sensitive(result: Assessment, name: str) -> Section:
    found = result.sensitive[name]
    blocks: list[Block] = [Bullets(wording.disclosure_lines(found, result.exposure.people))]
    for l, title in ((1, "Open to a homogeneity attack"), (2, "Open to background knowledge")):
        chosen = _measure(result, f"{name}_distinct_l") == l
        exposed = result.table.filter(chosen)
        if len(exposed):
            people = _measure(result, "people").filter(chosen)
            largest = exposed.sort(people, descending=True, maintain_order=True)
            blocks.append(Section(title, _listing(result, largest)))
    return Section(f"Sensitive column {name!r}", blocks)


def _measure(result: Assessment, name: str) -> pl.Series:
    while name in result.quasi:
        name += "_"
    return result.table[name]


def _listing(result: Assessment, classes: pl.DataFrame) -> list[Block]:
    # The values share one cell, as a column each would not fit on paper.
    width = len(result.quasi)
    rows = [
        (" · ".join(value or "(missing)" for value in row[:width]), *row[width : width + 3])
        for row in classes.head(_SHOWN).iter_rows()
    ]
    blocks: list[Block] = [Grid([" · ".join(result.quasi), "Rows", "People", "k"], rows)]
    if len(classes) > _SHOWN:
        blocks.append(Paragraph(f"{_SHOWN} of {len(classes):,} classes. Save as .csv for all."))
    return blocks
