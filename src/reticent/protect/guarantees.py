"""The guarantee of a solved job, in words for people and as a claim for the checker."""

from collections.abc import Sequence

import polars as pl

from reticent.check.claim import Claim
from reticent.check.sensitive import with_input_shares
from reticent.core.errors import listed
from reticent.core.guarantee import Guarantee
from reticent.core.unit import People
from reticent.protect.job import Job, Part
from reticent.protect.models import Sensitive
from reticent.protect.problem import MEAN_METHODS, Problem
from reticent.protect.solving import Solution

_ALL = 10**6
_AGAINST = "a reader who knows that a person is in the data, and their quasi-identifiers"
_ALONE = "With k = 1, a person's row may be the only one that reads as it does."
_ONE_ROW = "Nobody has more than one row, as the data's holder states."
_TIGHT = (
    "The reader does not reason from how classes were chosen. Labels are as tight as each class "
    "allows, so they tell a reader who knows the method more than global ones: a wide label hints "
    "that a tighter one broke the standard, and someone in the class stands at each end of a range."
)
_MEANS = (
    "The reader does not reason from how classes were chosen, and does not know all but one of a "
    "class: its mean would then give the last one's value away. A far outlier shows in its mean."
)


def claim_of(job: Job, solution: Solution, part: Part, problem: Problem) -> Claim:
    person = None if part.people.column is None else pl.Series(part.people.codes)
    rules = tuple(
        with_input_shares(each.rule(), part.table.frame[each.column.name], person)
        for each in part.sensitive
    )
    return Claim(
        columns=tuple(part.released),
        quasi=tuple(column.name for column in problem.quasi),
        k=int(job.standard.k),
        one_row_per_person=part.people.column is None,
        rules=rules,
        keys=dict(part.keys),
        history=solution.history,
    )


def _k_promise(k: int, quasi: str) -> str:
    return (
        f"Rows that read the same in {quasi} form a class. Every class holds at least {k} people, "
        f"and nobody holds more than 1/{k} of its rows: a guess at whose row is whose is right at "
        f"most once in {k}."
    )


def _model_promises(sensitive: Sequence[Sensitive]) -> list[str]:
    """One sentence for all the columns under one model."""
    alike: dict[str, list[Sensitive]] = {}
    for each in sensitive:
        alike.setdefault(each.promise(""), []).append(each)
    return [
        same[0].promise(
            "each of " * (len(same) > 1) + listed([each.column.name for each in same], _ALL)
        )
        for same in alike.values()
    ]


def mean_guarantee(k: int, columns: Sequence[str], people: People) -> Guarantee:
    """For a table of nothing but means."""
    alone = "The reader has no other release about the same people."
    return Guarantee(
        promises=(_k_promise(k, listed(columns, _ALL)) if k > 1 else _ALONE,),
        unit=people.description,
        against=_AGAINST,
        assumptions=(_MEANS, *([] if people.column else [_ONE_ROW]), alone),
    )


def guarantee_of(job: Job, solution: Solution) -> Guarantee:
    """It is shared with the data, so it is made from settings alone."""
    k = int(job.standard.k)
    quasi = listed(dict.fromkeys(q.name for p in solution.problems for q in p.quasi), _ALL)
    units = "groups of joined people (such as households)" if solution.joins_people else "people"
    promises = [_k_promise(k, quasi)]
    assumptions = [
        f"The reader knows nothing else about a person that this release shows, beyond {quasi}."
    ]
    if solution.history == "multiset":
        promises.append(
            f"Rows can be joined by pseudonym, so at least {k} {units} have the same labels over "
            "all their rows."
        )
    elif solution.history == "person-columns":
        promises = [
            f"At least {k} {units} read the same in {quasi}, the columns that are constant for a "
            "person."
        ]
        assumptions.append(
            "The reader knows nothing of a person's history, not even its length. Histories are "
            "not protected, and most long ones are unique."
        )
    if job.series:
        promises.append(
            f"At least {k} people share each person's labels, or absence, in all releases of this "
            "series, even if rows can be matched from one release to the next."
        )
    promises += _model_promises([each for part in job.parts for each in part.sensitive])
    if any(part.sensitive for part in job.parts):
        if solution.history:
            promises.append("The same holds among those who share a history.")
        assumptions.append("A blank in a sensitive column tells nothing.")
    if k == 1:
        promises[0] = _ALONE
    if job.standard.method != "global":
        assumptions.append(_MEANS if job.standard.method in MEAN_METHODS else _TIGHT)
    if job.parts[0].people.column is None:
        assumptions.append(_ONE_ROW)
    others = "no release from outside this series" if job.series else "no other release"
    assumptions.append(f"The reader has {others} about the same people.")
    return Guarantee(
        promises=tuple(promises),
        unit=job.parts[0].people.description,
        against=_AGAINST,
        assumptions=tuple(assumptions),
    )
