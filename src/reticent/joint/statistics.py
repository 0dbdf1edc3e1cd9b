"""Sums, counts, means, variances and the t-test, over rows that are split between holders."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import product

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_JOINT_GROUPS
from reticent.joint.party import Party
from reticent.joint.reading import UNIT, Holding, checked_records
from reticent.joint.results import Outcome, Play
from reticent.joint.rings import WIDE
from reticent.joint.summed import Summed
from reticent.joint.sums import add_up
from reticent.mine.totals.records import Numeric, Records, Variable
from reticent.mine.totals.source import ONE, counting, fixed, summing

# Three limbs hold any cell, and sums of their products fit 128 bits.
_LIMB = 10**10
_LIMBS = 3


def plain(units: int, unit: int = UNIT) -> int | float:
    """A whole total stays exact."""
    return units / unit if units % unit else units // unit


def _limbs(cells: pl.Series) -> pl.DataFrame:
    """Columns "0", "1" and "2": the digits of each cell, in base `_LIMB`."""
    cell, base = pl.first(), pl.lit(_LIMB, pl.Int128)
    digits = {"0": cell % base, "1": cell // base % base, "2": cell // base // base}
    return cells.to_frame("cells").select(**digits)


def own_totals(holding: Holding) -> list[int]:
    """This holder's total of each of the job's columns, in `UNIT`s."""
    table, totals = holding.table(*holding.job.columns), []
    for name in holding.job.columns:
        sums = _limbs(holding.exact(table, name)).sum().row(0)
        totals.append(sum(part * _LIMB**at for at, part in enumerate(sums)))
        holding.require_room(name, totals[-1])
    return totals


def total(holding: Holding) -> Play:
    if holding.job.noise:
        return _noisy_total(holding)
    job, own = holding.job, np.array(own_totals(holding), object)

    def play(party: Party) -> Outcome:
        totals = add_up(party, own, "totals", ring=WIDE, protocol=job.protocol)
        party.note("the total of each column", len(totals))
        return Outcome.row(dict(zip(job.columns, map(plain, totals), strict=True)))

    return play


def _noisy_total(holding: Holding) -> Play:
    job, features = holding.job, holding.features
    columns = [feature for feature in features if isinstance(feature, Numeric)]
    if len(columns) < len(features):
        raise InputError("With `noise`, each of the `columns` needs `bounds` in `variables`.")
    own, sizes = holding.records(columns), [max(-c.low, c.high) for c in columns]

    def tally(records: Records) -> Ints:
        cells = (np.nan_to_num(records.cells[column.name]) for column in columns)
        return np.array([fixed(c / size).sum() for c, size in zip(cells, sizes, strict=True)])

    def play(party: Party) -> Outcome:
        count = len(columns)
        request = summing("total of each column", count, tally, l1=count, l2=math.sqrt(count))
        totals = Summed(party, holding, own).total(request).values / ONE * sizes
        return Outcome.row(dict(zip(job.columns, totals.tolist(), strict=True)))

    return play


class _Groups:
    """Every combination of the `by` variables' values or bins. A row that lacks one is in none."""

    def __init__(self, holding: Holding, taken: Sequence[str]) -> None:
        self.by: list[Variable] = [holding.variable(name) for name in holding.job.by]
        self.count = math.prod(len(variable.labels) for variable in self.by)
        if self.count > MAX_JOINT_GROUPS:
            raise InputError(f"`by` makes more than {MAX_JOINT_GROUPS:,} groups. Use fewer.")
        if clash := set(taken) & set(holding.job.by):
            raise InputError(f"The result has its own column {listed(clash)}. Rename the data's.")

    def of(self, records: Records) -> Ints:
        """Each row's group, or `count`."""
        groups, known = np.zeros(records.count, np.int64), np.ones(records.count, np.bool_)
        for variable in self.by:
            groups = groups * len(variable.labels) + records.codes(variable)
            known &= records.present(variable)
        return np.where(known, groups, self.count)

    def beside(self, figures: pl.DataFrame) -> pl.DataFrame:
        """The groups' labels, with the same number of rows of figures for each."""
        if not self.by:
            return figures
        labels = reduce(
            lambda left, right: left.join(right, how="cross", maintain_order="left_right"),
            (variable.labels.to_frame() for variable in self.by),
        )
        return labels[np.arange(self.count).repeat(figures.height // self.count)].hstack(figures)


def count(holding: Holding) -> Play:
    job, groups = holding.job, _Groups(holding, ["count"])
    own = holding.records(groups.by) if job.by else Records(len(holding.table()), {})

    def tally(records: Records) -> Ints:
        return np.bincount(groups.of(records), minlength=groups.count)[: groups.count]

    def play(party: Party) -> Outcome:
        request = counting("counts of the groups", groups.count, tally, per_row=1)
        counts = Summed(party, holding, own).total(request).values
        table = groups.beside(pl.DataFrame({"count": counts}))
        return Outcome(table) if job.by else Outcome.row({"count": int(counts[0])})

    return play


def describe(holding: Holding) -> Play:
    job, groups = holding.job, _Groups(holding, ["column", "count", "mean", "variance"])
    table = holding.table(*job.columns, *job.by)
    group = groups.of(checked_records(table, groups.by))
    own = np.zeros((groups.count, len(job.columns), 3), object)
    for at, name in enumerate(job.columns):
        own[:, at] = _moments(holding.exact(table, name), group, groups.count)

    def play(party: Party) -> Outcome:
        totals = add_up(party, own.ravel(), "moments", ring=WIDE, protocol=job.protocol)
        what = "the count, sum and sum of squares of each group and column"
        party.note(what, len(totals), totals[::3].astype(np.int64), job.k)
        rows = [
            (name, n, s / (n * UNIT) if n else None, _variance(n, s, squares))
            for name, (n, s, squares) in zip(
                job.columns * groups.count, totals.reshape(-1, 3), strict=True
            )
        ]
        schema = {"column": str, "count": int, "mean": float, "variance": float}
        return Outcome(groups.beside(pl.DataFrame(rows, schema, orient="row")))

    return play


def _variance(count: int, total: int, squares: int) -> float | None:
    if count < 2:
        return None
    return float(Fraction(count * squares - total**2, count * (count - 1) * UNIT**2))


def _moments(cells: pl.Series, group: Ints, groups: int) -> np.ndarray:
    """Each group's count, sum and sum of squares, exactly."""
    limbs = _limbs(cells)
    pairs = list(product(range(_LIMBS), repeat=2))
    sums = (
        limbs.with_columns(group=group)
        .filter(pl.col("group") < groups)
        .group_by("group")
        .agg(
            pl.col("0").count().alias("count"),
            pl.col(limbs.columns).sum(),
            *((pl.col(str(i)) * pl.col(str(j))).sum().alias(f"{i}{j}") for i, j in pairs),
        )
    )
    moments = np.zeros((groups, 3), object)
    for row in sums.iter_rows(named=True):
        moments[row["group"]] = (
            row["count"],
            sum(row[str(i)] * _LIMB**i for i in range(_LIMBS)),
            sum(row[f"{i}{j}"] * _LIMB ** (i + j) for i, j in pairs),
        )
    return moments


def t_test(holding: Holding) -> Play:
    """Welch's test, which does not assume equal variances."""
    from scipy.special import stdtr

    job = holding.job
    if len(job.by) != 1 or len(holding.variable(job.by[0]).labels) != 2:
        raise InputError("For a t-test, `by` must name one variable with exactly two values.")
    described = describe(holding)

    def play(party: Party) -> Outcome:
        figures = described(party).table
        n, mean, variance = (
            figures[name].to_numpy().reshape(2, -1) for name in ("count", "mean", "variance")
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            error = variance / n
            t = (mean[0] - mean[1]) / np.sqrt(error.sum(axis=0))
            df = error.sum(axis=0) ** 2 / (error**2 / (n - 1)).sum(axis=0)
        sides = {
            f"{name}_{side + 1}": values[side]
            for side in (0, 1)
            for name, values in (("count", n), ("mean", mean), ("variance", variance))
        }
        test = {"t": t, "df": df, "p": 2 * stdtr(df, -np.abs(t))}
        return Outcome(pl.DataFrame({"column": job.columns, **sides, **test}).fill_nan(None))

    return play
