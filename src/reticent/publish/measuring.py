"""What a release did to risk and to the data's uses, for the report and for comparisons."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.columns import Encoded
from reticent.core.grouping import group
from reticent.core.table import Table
from reticent.protect.protecting import Protected, ProtectedPart
from reticent.publish.preparing import Prepared
from reticent.publish.writing import shared_frame
from reticent.risk.classes import Classes, classes_of
from reticent.risk.histories import history_exposure
from reticent.risk.reidentification import Exposure, exposure, exposure_of

if TYPE_CHECKING:
    from reticent.risk.findings import FindingResult


@dataclass(frozen=True, eq=False)
class TableRisk:
    before: Exposure
    after: Exposure
    over_everything: Exposure
    """If a reader knew every released column but the pseudonyms."""


@dataclass(frozen=True, eq=False)
class Measures:
    risks: tuple[TableRisk, ...]
    histories: Exposure | None
    """Of whole histories over all quasi columns, where rows can be joined."""
    findings: "tuple[FindingResult, ...]"


def measure(prepared: Prepared, protected: Protected) -> Measures:
    k = int(prepared.job.standard.k)
    histories = None
    if protected.solution.history in ("multiset", "person-columns"):
        tables = [(p.recoded.labels, p.part.people, p.recoded.kept) for p in protected.parts]
        histories = history_exposure(tables, k)
    by_person = protected.solution.history == "person-columns"
    risks = tuple(_risk(result, k, by_person) for result in protected.parts)
    return Measures(risks, histories, _findings(prepared, protected))


def _risk(result: ProtectedPart, k: int, by_person: bool) -> TableRisk:
    part, people = result.part, result.part.people
    shown = np.flatnonzero(result.recoded.kept)
    protected = [labels for labels in result.recoded.labels if labels.name in result.claim.quasi]
    everything = [*result.recoded.labels, *map(part.table.column, part.exposed)]

    def among(columns: list[Encoded], rows: Ints | None, once: bool = False) -> Exposure:
        if once:
            rows = np.arange(len(people.codes)) if rows is None else rows
            rows = rows[np.unique(people.codes[rows], return_index=True)[1]]
        if rows is None:
            return exposure(columns, people, k)
        # One column of classes takes less memory than a copy of every column.
        classes = classes_of(columns, people).groups
        ids = group([classes.ids[rows]], [classes.size])
        return exposure_of(Classes(ids, replace(people, codes=people.codes[rows])), k)

    return TableRisk(
        before=among([part.table.column(labels.name) for labels in protected], None, by_person),
        after=among(protected, shown, by_person),
        over_everything=among(everything, shown),
    )


def _findings(prepared: Prepared, protected: Protected) -> "tuple[FindingResult, ...]":
    recipe = prepared.recipe
    if not recipe.findings:
        return ()
    from reticent.risk.findings import compare_findings

    results: tuple[FindingResult, ...] = ()
    for at, result in enumerate(protected.parts):
        source = prepared.sources[result.part.name]
        if own := [finding for finding in recipe.findings if finding.table == result.part.name]:
            results += compare_findings(
                own,
                source.whole.table,
                Table(shared_frame(result, {})),
                people=source.whole.people,
                rows=source.in_whole(result.rows),
                weight=None if at else recipe.weight,
                missing=recipe.missing,
            )
    return results
