"""`rt.microaggregate`: numbers replaced by the means of small groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from reticent.check.classes import number_rows
from reticent.check.means import are_means
from reticent.check.release import require
from reticent.core.arguments import names, require_choice
from reticent.core.arrays import Ints
from reticent.core.guarantee import Guarantee
from reticent.core.randomness import permutation
from reticent.core.result import Result
from reticent.io.load import TableLike, load
from reticent.protect.checking import CHECK_FAILED
from reticent.protect.guarantees import mean_guarantee
from reticent.protect.numeric.request import Grouped, grouped
from reticent.protect.problem import MEAN_METHODS, Standard
from reticent.report.words import count, percent
from reticent.risk.record_linkage import DistanceLinkage, distance_linkage


@dataclass(frozen=True, eq=False, repr=False)
class Microaggregated(Result):
    """A checked table of means, with its rows in random order.

    Only `table` and `guarantee` are for outsiders.
    """

    table: pl.DataFrame
    guarantee: Guarantee
    sse_sst: float
    """The share of the kept rows' variance that is lost, with every column standardized."""
    rows_in: int
    rows_dropped: int
    optimal: bool
    """Whether it is proven that no other groups lose less."""
    _grouped: Grouped = field(repr=False)
    _rows: Ints = field(repr=False)

    @cached_property
    def linkage(self) -> DistanceLinkage:
        """How often the nearest released row is a person's own. The attack runs when asked for."""
        source = pl.DataFrame(self._grouped.columns, nan_to_null=True)[self._rows]
        return distance_linkage(source, self.table, person=self._grouped.people.codes[self._rows])

    def summary(self) -> str:
        return (
            f"Met and checked: k = {self._grouped.cloud.pool.k}.\n"
            f"Kept {self.table.height:,} of {count(self.rows_in, 'row')}.\n"
            f"SSE/SST {percent(self.sse_sst)}, {'' if self.optimal else 'not '}proven optimal."
        )


def microaggregate(
    data: TableLike,
    *,
    columns: Sequence[str],
    person: str | None = None,
    one_row_per_person: bool = False,
    k: int = 11,
    max_dropped: float = 0.05,
    method: str = "microaggregation",
    missing: Sequence[str] = (),
) -> Microaggregated:
    """Replace numbers by the means of groups of at least k similar people.

    To release sensitive or other columns beside them, give the same `method` to `rt.anonymize`.

    Args:
        data: A file, or a Polars, pandas or Arrow table.
        columns: The columns of numbers. They are grouped together, and no other is returned.
        person: The column that identifies a person.
        one_row_per_person: State this instead if nobody has two rows.
        k: No person holds more than 1/k of the rows that read the same.
        max_dropped: The largest share of rows that may be left out. Blanks stay blank, so a row
            goes if too few people have the same cells blank.
        method: "microaggregation" finds the best groups for one column, and refines MDAV's for
            several. "tree" is a perturbation tree, which is faster and loses more.
        missing: Texts that mean a missing value, besides the empty one.

    Raises:
        PrivacyError: k cannot be met.
        InputError: A cell is not a number, or an argument cannot be used.
    """
    require_choice("method", method, MEAN_METHODS)
    standard = Standard(k, max_dropped, method)
    table = load(data, missing=names(missing), expect=names(columns))
    found = grouped(table, columns, person, one_row_per_person, standard)
    cloud, rows = found.cloud, found.rows
    released, error, whole = {}, 0.0, 0.0
    for at, name in enumerate(found.columns):
        means, own_error = cloud.means(at, found.groups, found.kept)
        released[name], error = means.take(found.groups), error + own_error
        if cloud.variances[at]:
            whole += np.count_nonzero(~np.isnan(released[name]))
    frame = pl.DataFrame(released, nan_to_null=True)
    classes = number_rows(frame.get_columns(), frame.height)
    found.require_k(classes.to_frame("class"))
    untrue = [
        f"Column {name!r} does not hold the means of its classes."
        for name, source in found.columns.items()
        if not are_means(pl.Series(source[rows], nan_to_null=True), frame[name], classes)
    ]
    require(untrue, CHECK_FAILED)
    order = permutation(len(rows))
    return Microaggregated(
        table=frame[order],
        guarantee=mean_guarantee(int(k), frame.columns, found.people),
        sse_sst=float(error / whole) if whole else 0.0,
        rows_in=len(table),
        rows_dropped=len(table) - len(rows),
        optimal=cloud.optimal,
        _grouped=found,
        _rows=rows[order],
    )
