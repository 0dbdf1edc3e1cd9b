"""When a standard cannot be met: the nearest changes that would meet it, each one tried."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from reticent.core.errors import PrivacyError, ReticentError, listed
from reticent.protect.job import Job, Part
from reticent.protect.models import Model, Sensitive
from reticent.protect.solving import Solver
from reticent.report.words import count

Step = TypeVar("Step")


def refusal(solver: Solver) -> PrivacyError:
    job = solver.job
    changes = [f"  - {change}" for change in _changes(solver)]
    people = max(part.people.count for part in job.parts)
    ending = "Any one of these changes would meet it:"
    if not changes:
        ending = (
            "No single change to the settings would meet it with "
            f"{count(people, 'person', 'people')}. Add people, or release fewer sensitive columns."
        )
    settings = [f"k = {job.standard.k}", f"max_dropped = {job.standard.max_dropped:g}"]
    settings += [f"{s.setting()} on {s.column.name!r}" for p in job.parts for s in p.sensitive]
    headline = f"The standard cannot be met ({', '.join(settings)})."
    return PrivacyError("\n".join([" ".join([headline, *_causes(solver), ending]), *changes]))


def _causes(solver: Solver) -> Iterator[str]:
    if solver.series and solver.stuck:
        if solver.stuck.release == solver.series.release:
            yield (
                f"The {count(solver.stuck.people, 'newcomer')} must meet it by themselves, since "
                "subtracting the earlier release would show them. Leave them out until more come."
            )
        else:
            yield (
                "People have left or changed since the earlier release, and so that they do not "
                "stand out, more rows of others would have to be withheld than max_dropped allows."
            )
    elif solver.history in ("multiset", "set"):
        yield (
            "A reader can join rows, so the whole history of each person or household must be "
            "shared by k of them, and too many histories here are rare."
        )


def _passes(job: Job) -> bool:
    try:
        return Solver(job).can_pass()
    except ReticentError:
        return False


def _nearest(steps: Sequence[Step], changed: Callable[[Step], Job]) -> Step | None:
    """The first of ever weaker settings that passes."""
    if not steps or not _passes(changed(steps[-1])):
        return None
    at = bisect_left(range(len(steps) - 1), True, key=lambda at: _passes(changed(steps[at])))
    return steps[at]


def _each_part(job: Job, change: Callable[[Part], dict[str, Any]]) -> Job:
    return replace(job, parts=tuple(replace(part, **change(part)) for part in job.parts))


def _changes(solver: Solver) -> Iterator[str]:
    job = solver.job

    def with_standard(**settings: Any) -> Job:
        return replace(job, standard=replace(job.standard, **settings))

    # A series is only as safe as its weakest release.
    if not job.past:
        most = min(int(job.standard.k) - 1, sum(part.people.count for part in job.parts))
        if k := _nearest(range(most, 1, -1), lambda k: with_standard(k=k)):
            yield f"k = {k}"
        yield from _weaker_models(job)
    thousandths = range(math.floor(job.standard.max_dropped * 1000) + 1, 1001)
    if share := _nearest(thousandths, lambda share: with_standard(max_dropped=share / 1000)):
        yield f"max_dropped = {share / 1000:g}"
    yield from _fewer_limits(job)
    if not job.past:
        yield from _fewer_rows(job)
        if solver.history:
            yield from _less_linking(job)


def _weaker_models(job: Job) -> Iterator[str]:
    for each in (each for part in job.parts for each in part.sensitive):
        changed = partial(_with_model, job, each)
        if model := _nearest(list(each.weaker()), changed):
            yield f"{replace(each, model=model).setting()} on {each.column.name!r}"
        elif _passes(changed(None)):
            yield f'the role "drop" for {each.column.name!r}'


def _with_model(job: Job, old: Sensitive, model: Model | None) -> Job:
    def swapped(part: Part) -> dict[str, Any]:
        others = [each for each in part.sensitive if each is not old]
        new = [replace(old, model=model)] if model and old in part.sensitive else []
        return {"sensitive": (*others, *new)}

    return _each_part(job, swapped)


def _fewer_limits(job: Job) -> Iterator[str]:
    def uncapped(names: Sequence[str]) -> Job:
        return _each_part(
            job,
            lambda part: {
                "quasi": tuple(
                    replace(q, max_level=None) if q.name in names else q for q in part.quasi
                )
            },
        )

    quasi = [column for part in job.parts for column in part.quasi]
    capped = [column.name for column in quasi if column.max_level is not None]
    enough = [[name] for name in capped if _passes(uncapped([name]))]
    if not enough and len(capped) > 1 and _passes(uncapped(capped)):
        enough = [capped]
    yield from (f"no max_level on {listed(names)}" for names in enough)
    if any(part.caps for part in job.parts) and _passes(_each_part(job, lambda _: {"caps": ()})):
        yield "no cap on the rows that a single group may lose"
    rootless = [q.name for q in quasi if len(q.whole_ladder.levels[-1].labels) > 1]
    if rootless and _passes(
        _each_part(job, lambda p: {"quasi": tuple(q for q in p.quasi if q.name not in rootless)})
    ):
        yield f"a last level of `*` in the hierarchy of {listed(rootless)}"


def _fewer_rows(job: Job) -> Iterator[str]:
    longest = max(int(part.people.rows.max()) for part in job.parts)
    caps = range(min(longest, job.max_rows_per_person or longest) - 1, 0, -1)
    if cap := _nearest(caps, lambda cap: replace(job, max_rows_per_person=cap)):
        yield f"max_rows_per_person = {cap}, which keeps a random choice of each person's rows"


def _less_linking(job: Job) -> Iterator[str]:
    if not job.person_columns_only and _passes(replace(job, person_columns_only=True)):
        yield (
            'linkable = "person-columns" with accept = "your reason" under [privacy], which '
            "protects only the columns that are constant for a person"
        )
    pseudonyms = dict.fromkeys(column for part in job.parts for column in part.keys)
    unlinked = replace(_each_part(job, lambda _: {"keys": {}}), person_columns_only=False)
    if pseudonyms and _passes(unlinked):
        yield f'the role "drop" for {listed(pseudonyms)}, so that rows cannot be joined'
