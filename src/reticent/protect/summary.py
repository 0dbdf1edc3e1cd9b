"""What a job did, in a few lines for the data's holder."""

import numpy as np

from reticent.protect.by_class_notes import by_class_notes
from reticent.protect.problem import MEAN_METHODS
from reticent.protect.protecting import Protected, ProtectedPart
from reticent.report.words import count, percent
from reticent.risk.drop_rates import vanished


def rows_capped(result: ProtectedPart) -> int:
    return int(np.count_nonzero(~result.problem.candidates))


def search_verdict(protected: Protected) -> str:
    standard = protected.job.standard
    if protected.solution.optimal and standard.method in MEAN_METHODS:
        return "no other classes of these rows lie closer to their means"
    if protected.solution.optimal:
        return f"no other choice of levels has a lower {standard.objective}"
    return "the best that the search found, not proven optimal"


def method_notes(protected: Protected) -> list[str]:
    """How the method works, for the report."""
    if protected.job.standard.method != "global":
        return by_class_notes(protected)
    return [
        "Each quasi-identifier is shown at one level of its hierarchy. Rows that would still stand "
        f"out are dropped, at most {percent(protected.job.standard.max_dropped)} of them. The rest "
        "are shuffled."
    ]


def cautions(protected: Protected) -> list[str]:
    """What the holder must not overlook."""
    lines = []
    for result in protected.parts:
        if result.rows_dropped:
            lines += vanished(result.group_drops)
        if capped := rows_capped(result):
            lines.append(f"{count(capped, 'row')} went to the cap on rows per person.")
        if open_columns := [q.name for q in result.part.quasi if q.name not in result.claim.quasi]:
            lines.append(
                f"Not protected, since they vary within a person: {', '.join(open_columns)}."
            )
    for cohort in protected.solution.cohorts:
        if cohort.recoding is None:
            lines.append(
                f"{count(cohort.people, 'newcomer')} must wait for the next release: fewer than "
                f"k = {protected.job.standard.k} cannot hide among each other."
            )
    return lines


def summary_of(protected: Protected) -> str:
    job, rows_in, dropped = protected.job, protected.rows_in, protected.rows_dropped
    met = [f"k = {job.standard.k}"]
    met += [f"{s.setting()} on {s.column.name}" for p in job.parts for s in p.sensitive]
    lines = [
        f"Met and checked: {', '.join(met)}.",
        f"Kept {rows_in - dropped:,} of {count(rows_in, 'row')}; dropped {dropped:,} "
        f"({percent(dropped / rows_in)}).",
        f"Loss {protected.loss:.3f}: {search_verdict(protected)}.",
    ]
    described = [item for each in protected.parts for item in each.recoded.descriptions.items()]
    width = max(len(name) for name, _ in described)
    lines += [f"  {name:<{width}}  {description}" for name, description in described]
    return "\n".join([*lines, *cautions(protected)])
