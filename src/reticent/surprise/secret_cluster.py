"""Subgroups, released while a cluster stays secret."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice
from reticent.core.errors import InputError
from reticent.core.unit import people_of
from reticent.io.load import TableLike, load
from reticent.mine.targets import is_positive, usual_positive
from reticent.surprise import subgroup_mining
from reticent.surprise.discretion import Discreet, Strategy, Tactics, mostly_in, release
from reticent.surprise.exposure import Limit, cluster_secrets
from reticent.surprise.ranking import require_top
from reticent.surprise.subgroup_beam import Bounds, Finding
from reticent.surprise.value_model import Location, ValueBeliefs

_CONDITIONS_TRIED = 40
_MEANING = "Each gives the number and the mean of the rows that meet its conditions."


@dataclass(frozen=True, eq=False, kw_only=True)
class SubgroupMean(Location):
    """A subgroup's mean, with the conditions that pick its rows."""

    conditions: tuple[int, ...]


def discreet_subgroups(
    data: TableLike,
    *,
    target: str | Sequence[str],
    secret: str,
    bound: float,
    measure: Literal["gain", "surprise", "belief"] = "gain",
    strategy: Strategy = "conceal",
    top: int = 10,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    beliefs: ValueBeliefs | None = None,
    max_length: int = 3,
    min_count: int = 11,
    bins: int = 5,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
) -> Discreet:
    """Release the means of subgroups, while it stays a surprise that some rows form a cluster.

    The other arguments are those of `discreet_communities` and `subgroups`.

    Args:
        secret: A column of yes and no that marks the cluster's rows. It gives no conditions.
        min_count: The fewest people in a subgroup.
    """
    # A mean that is taken as an expectation leaves the reader's uncertainty as it was.
    require_choice("measure", measure, ("gain", "surprise", "belief"))
    limit, top = Limit(measure, bound), require_top(top)
    loaded = load(data, missing=names(missing), sheet=sheet, expect=[*names(target), secret])
    unused, bounds = (*names(ignore), secret, *names(person)), Bounds(max_length, min_count, bins)
    table, values, beliefs, search = subgroup_mining.prepared(
        loaded, target, beliefs, columns, unused, categorical, bounds
    )
    people, marks = people_of(table, person, one_row_per_person), table.column(secret)
    if usual_positive(marks) is None:
        raise InputError(f"Column {marks.name!r} must say yes for the secret's rows, and else no.")
    inside = is_positive(marks, usual_positive(marks))[marks.codes]
    truth = Location(np.flatnonzero(inside), values[inside].mean(axis=0))

    def means(descriptions: Iterable[tuple[int, ...]]) -> Iterator[SubgroupMean]:
        for conditions in descriptions:
            if (
                conditions
                and len(np.unique(people.codes[rows := search.rows(conditions)])) >= min_count
            ):
                yield SubgroupMean(rows, values[rows].mean(axis=0), conditions=conditions)

    # The conditions that the fewest of the secret's rows meet come first.
    overlaps = [inside[search.rows([at])].sum() for at in range(len(search.conditions))]
    order = np.argsort(overlaps, stable=True).tolist()

    def weaker(_reader: ValueBeliefs, mean: SubgroupMean) -> Iterator[SubgroupMean]:
        own = mean.conditions
        yield from means(own[:at] + own[at + 1 :] for at in range(len(own)))
        extra = order[: _CONDITIONS_TRIED * (len(own) < max_length)]
        yield from means((*own, at) for at in extra if at not in own)

    def offsets(_reader: ValueBeliefs, _mean: SubgroupMean) -> Iterator[SubgroupMean]:
        return means((at,) for at in order[-_CONDITIONS_TRIED:])

    def length(mean: SubgroupMean) -> float:
        return Finding(mean.conditions, [mean], 0).description

    def described(found: Sequence[SubgroupMean]) -> pl.DataFrame:
        findings = [Finding(mean.conditions, [mean], 0) for mean in found]
        return subgroup_mining.described(findings, search).select("conditions", "count", "mean")

    return release(
        means(one.conditions for one in islice(search.findings(beliefs, [False]), 4 * top + 6)),
        beliefs,
        cluster_secrets(truth, beliefs, values),
        Tactics(length, lambda mean: mostly_in(mean.rows, truth.rows), weaker, offsets, _MEANING),
        described,
        limit=limit,
        strategy=strategy,
        top=top,
        aspect="the mean of certain rows",
    )
