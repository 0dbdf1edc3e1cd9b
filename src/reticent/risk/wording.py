"""An assessment in plain sentences, for the terminal and the report. None quotes a cell."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from reticent.report.words import count, number, percent
from reticent.risk.disclosure import Disclosure
from reticent.risk.linkage import Linkage
from reticent.risk.population import Population
from reticent.risk.uniques import Uniques

if TYPE_CHECKING:
    from reticent.risk.assessment import Assessment


def summary(result: "Assessment") -> str:
    everyone = result.exposure.people
    parts = {
        "Re-identification": [
            f"{name} risk {percent(risk)}: {meaning}" for name, risk, meaning in attackers(result)
        ],
        "Population": population_lines(result.population) if result.population else [],
        "Columns that single people out": uniques_lines(result.uniques),
    }
    for name, found in result.sensitive.items():
        parts[f"Sensitive column {name!r}"] = disclosure_lines(found, everyone)
    if result.linkage:
        parts[f"Linkage with {result.linkage.other}"] = linkage_lines(result.linkage, everyone)
    lines = [f"{result.source}: {scope(result)}", *caveats(result), "", *verdict(result)]
    for title, part in parts.items():
        lines += ["", title, *(f"  {line}" for line in part)] if part else []
    return "\n".join(lines)


def people(n: int, among: int | None = None) -> str:
    return count(n, "person", "people") + (f" ({percent(n / among)})" if n and among else "")


def scope(result: "Assessment") -> str:
    return (
        f"{count(result.rows, 'row')}, {people(result.exposure.people)}, "
        f"{count(result.exposure.classes, 'class', 'classes')} over {', '.join(result.quasi)}"
    )


def caveats(result: "Assessment") -> list[str]:
    assumed = (
        "Each row is taken as one person. If people have several rows, these figures are wrong: "
        "name the person column."
    )
    return [*([assumed] if result.person is None else []), *result.notes]


def verdict(result: "Assessment") -> tuple[str, str]:
    """A headline and its detail."""
    found = result.exposure
    side = "below" if found.people_at_risk else "which meets"
    return (
        f"k = {found.smallest_k:,}, {side} the threshold of {found.k:,}.",
        f"At risk: {people(found.people_at_risk, found.people)}. "
        f"Unique: {people(found.people_unique, found.people)}.",
    )


def attackers(result: "Assessment") -> list[tuple[str, float, str]]:
    basis = "estimated from the weights" if result.population else "at most, without weights"
    average = percent(result.exposure.average_risk)
    return [
        (
            "Prosecutor",
            result.prosecutor_risk,
            f"the highest, for a target known to be in the table ({average} on average)",
        ),
        ("Journalist", result.journalist_risk, f"the highest, not knowing who is in it ({basis})"),
        ("Marketer", result.marketer_risk, f"the share named rightly by trying all ({basis})"),
    ]


def population_lines(found: Population) -> list[str]:
    lines = [
        f"The weights stand for {people(round(found.size))}.",
        f"Expected to be unique among them too: {number(round(found.expected_uniques, 1))}.",
        f"With a journalist risk above the threshold: {people(found.people_at_risk)}.",
    ]
    if found.weights_below_one:
        lines.append(f"A weight below 1 was taken as 1 for {people(found.weights_below_one)}.")
    return lines


def uniques_lines(found: Uniques) -> list[str]:
    lines = [
        f"{' + '.join(columns)}: {people(singled)}"
        for columns, _, singled in found.table.group_by("size", maintain_order=True)
        .head(2)
        .select(found.table.columns)
        .head(6)
        .iter_rows()
    ]
    if leading := [item for item in found.contributions.items() if item[1]][:4]:
        shares = ", ".join(f"{name} {percent(share)}" for name, share in leading)
        lines.append(f"Contributing most: {shares}.")
    return lines + search_limit(found)


def search_limit(found: Uniques) -> list[str]:
    if not found.people_unique or found.max_size == len(found.contributions):
        return []
    return [
        f"Only sets of up to {count(found.max_size, 'column')} were tried. "
        f"Unique through larger sets alone: {people(found.people_beyond)}."
    ]


def disclosure_lines(found: Disclosure, everyone: int) -> list[str]:
    if found.distinct_l is None:
        return ["It holds no values."]
    measures = {
        "Distinct l": found.distinct_l,
        "entropy l": _rounded(found.entropy_l, math.floor),
        "probabilistic l": _rounded(found.probabilistic_l, math.floor),
        "t": _rounded(found.t, math.ceil),
        "ordered t": _rounded(found.ordered_t, math.ceil),
    }
    shown = (f"{name} = {value:,g}" for name, value in measures.items() if value is not None)
    return [
        f"{', '.join(shown)}.",
        "Open to a homogeneity attack, as all share a value: "
        f"{people(found.homogeneous_people, everyone)} in "
        f"{count(found.homogeneous_classes, 'class', 'classes')}.",
        "Open to background knowledge, as ruling out one value leaves one: "
        f"{people(found.two_value_people, everyone)} in "
        f"{count(found.two_value_classes, 'class', 'classes')}.",
    ]


def _rounded(value: float | None, towards_risk: Callable[[float], int]) -> float | None:
    """To three decimals, so that an l of 2.9996 does not read as meeting 3."""
    return None if value is None else towards_risk(round(value * 1000, 6)) / 1000


def linkage_lines(found: Linkage, everyone: int) -> list[str]:
    lines = [
        f"Matched with its {people(found.other_people)} on {', '.join(found.columns)}.",
        f"With any candidate: {people(found.people_matched, everyone)}.",
        f"With exactly one: {people(found.people_named, everyone)}, "
        f"of whom {found.people_one_to_one:,} one to one.",
    ]
    if found.people_confirmed is not None:
        lines.append(f"Named rightly, by the person column: {people(found.people_confirmed)}.")
    if found.people_matched <= found.other_people:
        lines.append(
            "Right guesses to expect, if those matched are in both tables: "
            f"{number(round(found.expected_matches, 1))}."
        )
    else:
        lines.append(
            f"At most {found.other_people:,} of those matched are in the second table, so the "
            "candidates of the others are someone else."
        )
    lines += [
        f"In {count(rows, 'row')}, {column!r} fits no value of the second table. If the two code "
        "it differently, a real attack would do better than this test."
        for column, rows in found.unmatched_rows
    ]
    return lines
