"""`rt.anonymize`: the main job on a table in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from reticent.check.claim import Sheet
from reticent.check.release import guarantee_failures, require
from reticent.core.arguments import names
from reticent.core.errors import InputError
from reticent.core.guarantee import Guarantee
from reticent.core.result import Result
from reticent.core.unit import people_of
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.io.load import TableLike, load
from reticent.protect.checking import CHECK_FAILED, source_failures
from reticent.protect.diversity import DEFAULT_MODEL
from reticent.protect.job import Job
from reticent.protect.models import Model
from reticent.protect.problem import Standard
from reticent.protect.protecting import protect
from reticent.protect.roles import Quasi, Roles, make_part
from reticent.protect.summary import summary_of

Setting = TypeVar("Setting")


@dataclass(frozen=True, eq=False, repr=False)
class Anonymized(Result):
    """A checked table that meets `guarantee`, with its rows in random order.

    Only `table` and `guarantee` are for outsiders: the rest tells of dropped rows too.
    """

    table: pl.DataFrame
    guarantee: Guarantee
    levels: Mapping[str, int]
    """The level of its hierarchy at which each quasi column is shown, if the method has one."""
    loss: float
    column_losses: Mapping[str, float]
    """Each quasi column's mean cell loss, from 0 (unchanged) to 1."""
    discernibility: int
    rows_in: int
    rows_dropped: int
    optimal: bool
    """Whether it is proven that no other choice of levels does better."""
    search_seconds: float
    _summary: str

    def summary(self) -> str:
        return self._summary


def anonymize(
    data: TableLike,
    *,
    quasi: Mapping[str, HierarchyLike | Quasi] | Sequence[str],
    person: str | None = None,
    one_row_per_person: bool = False,
    k: int = 11,
    max_dropped: float = 0.05,
    sensitive: Mapping[str, Model | Sequence[Model] | None] | Sequence[str] = (),
    keep: Sequence[str] = (),
    method: str = "global",
    objective: str = "loss",
    time_limit: float = 60,
    max_rows_per_person: int | None = None,
    missing: Sequence[str] = (),
    accept: Mapping[str, str] | None = None,
) -> Anonymized:
    """Coarsen quasi-identifiers and drop rows, as little as possible, until a standard is met.

    Args:
        data: A file, or a Polars, pandas or Arrow table.
        quasi: The columns that an outsider could know, each with a `Hierarchy`, a built-in
            hierarchy's name, a file, a `Quasi`, or None to build one from the values.
        person: The column that identifies a person. It is not returned.
        one_row_per_person: State this instead if nobody has two rows.
        k: No person holds more than 1/k of the rows that read the same in the quasi columns.
        max_dropped: The largest share of rows that may be left out.
        sensitive: Columns to return unchanged, each under one or more models such as
            `DistinctL(3)`. With no model given, it is `DistinctL(2)`.
        keep: Columns to return unchanged and unprotected. All others are left out.
        method: How labels are chosen: "global" shows a whole column at one level; "local"
            picks levels class by class; "ranges" shows what each class spans;
            "microaggregation" and "tree" show each class's mean.
        objective: What to keep low: "loss" or "discernibility".
        time_limit: Seconds to search where there are too many combinations of levels to prove.
        max_rows_per_person: Keep a random choice of at most so many rows of each person.
        missing: Texts that mean a missing value, besides the empty one.
        accept: By column, the reason to release it although it could undo the protection.

    Raises:
        PrivacyError: The standard cannot be met (the message names changes that would meet
            it), or a kept column would undo it.
        InputError: The table or an argument cannot be used.
    """
    standard = Standard(k, max_dropped, method, objective, time_limit)
    roles = Roles(
        quasi={
            name: given if isinstance(given, Quasi) else Quasi(given)
            for name, given in _by_name(quasi).items()
        },
        sensitive={name: _models(name, given) for name, given in _by_name(sensitive).items()},
        keep=names(keep),
        accepted=accept or {},
    )
    missing = names(missing)
    table = load(data, missing=missing, expect=list(roles.quasi))
    part = make_part("data", table, people_of(table, person, one_row_per_person), roles, missing)
    protected = protect(Job((part,), standard, max_rows_per_person))
    (result,) = protected.parts
    labels = result.labels()
    frame = pl.DataFrame(
        labels[name] if name in labels else table.frame[name][result.rows] for name in part.released
    )
    sheet = Sheet("the table", result.claim, frame, result.people())
    failures = guarantee_failures([sheet]) + source_failures(protected, result, sheet, labels)
    require(failures, CHECK_FAILED)
    # A categorical type would list the values of dropped rows too.
    as_text = [c.name for c in frame if isinstance(c.dtype, pl.Categorical | pl.Enum)]
    return Anonymized(
        table=frame.cast(dict.fromkeys(as_text, pl.String)),
        guarantee=protected.guarantee,
        levels=protected.levels,
        loss=protected.loss,
        column_losses=result.recoded.column_losses,
        discernibility=protected.discernibility,
        rows_in=protected.rows_in,
        rows_dropped=protected.rows_dropped,
        optimal=protected.solution.optimal,
        search_seconds=protected.search_seconds,
        _summary=summary_of(protected),
    )


def _by_name(given: Mapping[str, Setting] | Sequence[str] | None) -> Mapping[str, Setting | None]:
    return given if isinstance(given, Mapping) else dict.fromkeys(names(given))


def _models(column: str, given: Model | Sequence[Model] | None) -> Sequence[Model]:
    models = list(given) if isinstance(given, Iterable) else [] if given is None else [given]
    if not all(isinstance(model, Model) for model in models):
        raise InputError(
            f"The sensitive column {column!r} takes models such as rt.DistinctL(3) or "
            f"rt.TCloseness(0.2), not {given!r}."
        )
    return models or [DEFAULT_MODEL]
