"""The labels of `method = "ranges"`: ranges of numbers and days, and sets of categories."""

import numpy as np
import polars as pl

from reticent.check.ranges import in_range, in_set
from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.grouping import group
from reticent.hierarchies.hierarchy import Hierarchy
from reticent.hierarchies.sketch import STAR
from reticent.hierarchies.spans import Spans, parse_spans, span_labels
from reticent.protect.global_recoding import labelling
from reticent.protect.local._boxes import RANGE, SET
from reticent.protect.local.axes import Axis, Members, Shown, TreeAxis
from reticent.protect.problem import Problem, QuasiColumn

_RARE, _MISSING, _OR = "(rare)", "(missing)", " | "


def range_axis(quasi: QuasiColumn, problem: Problem) -> Axis:
    """Bands, periods and codes keep their hierarchy's labels: a list of those would say less."""
    ladder = quasi.ladder
    labels, known = ladder.levels[0].labels, ladder.levels[0].labels.drop_nulls()
    if not quasi.min_level and ladder.kind in ("age", "number", "date", "file"):
        points = _points(labels, ladder.kind == "date")
        others = labels.filter(np.isnan(points)).drop_nulls()
        # A few words may stand among the numbers, but no band, such as 90+, and no code, as 007.
        if 2 * len(others) < len(known) and not others.str.contains(r"\d").any():
            return RangeAxis(quasi, points)
    if ladder.kind in ("category", "file"):
        return SetAxis(quasi, problem)
    return TreeAxis(quasi)


def _points(labels: pl.Series, days: bool) -> Floats:
    """Each label's place on the line, or NaN."""
    if days:
        return labels.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64).to_numpy()
    plain = labels.set(labels.str.contains(r"^0\d").fill_null(False), None)
    points = plain.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(points), points, np.nan)


def _holders(codes: Codes, people: Codes, size: int) -> Ints:
    """How many people hold each code."""
    first = group([codes, people], [size, int(people.max()) + 1]).first
    return np.bincount(codes.take(first), minlength=size)


class RangeAxis(Axis):
    """From the group's least value to its greatest; `*` if it mixes them with blanks or words.

    An end that fewer than k released people reach is left open, so no extreme value shows.
    A rank's `costs` are: its own, that of the leaves below it, of those up to it, and of all.
    """

    kind = RANGE
    description = "the range that the class spans"

    def __init__(self, quasi: QuasiColumn, points: Floats) -> None:
        super().__init__(quasi)
        finest = self.ladder.levels[0]
        order = np.argsort(points, kind="stable")
        self.ranks = np.argsort(order).astype(np.int32).take(finest.codes)
        self._labels, self._points = finest.labels.gather(order), points[order]
        self._leaves = self._points[~np.isnan(self._points)]
        if self.ladder.kind == "file":  # Its leaves count even where no row holds them.
            given = quasi.hierarchy
            tree = (given if isinstance(given, Hierarchy) else Hierarchy.read(str(given))).tree
            assert tree is not None
            leaves = parse_spans(tree.labels[0].drop_nulls()).low
            self._leaves = np.sort(leaves[np.isfinite(leaves)])

    def tables(self) -> tuple[int, Floats]:
        below = np.searchsorted(self._leaves, self._points) / self.steps
        words = np.isnan(self._points)
        ends = np.where(words, -1, below), np.where(words, 2, below)
        return 0, np.stack([np.zeros(len(below)), *ends, np.ones(len(below))], axis=1)

    def shown(self, members: Members) -> Shown:
        first, last = members.ends(self.ranks)
        ends = group([first, last], [len(self._points)] * 2)
        first, last = first[ends.first], last[ends.first]
        low, high = self._points[first], self._points[last]
        single, mixed = first == last, np.isnan(high)
        floor, ceiling = self._reached(members)
        low, high = np.where(first < floor, -np.inf, low), np.where(last > ceiling, np.inf, high)
        hidden = ~single & (mixed | (np.isinf(low) & np.isinf(high)))
        covered = np.searchsorted(self._leaves, high, "right") - np.searchsorted(self._leaves, low)
        leaves = np.where(single, 1, np.where(hidden, self.ladder.leaves, covered))
        labels = self._labels.gather(first).set(pl.Series(hidden), STAR)
        if len(wide := np.flatnonzero(~single & ~hidden)):
            labels = labels.scatter(wide, self._spelled(low[wide], high[wide]))
        truth = in_range(labelling(self.ladder, 0))
        return Shown(labels.gather(ends.ids), leaves[ends.ids], truth)

    def _reached(self, members: Members) -> tuple[int, int]:
        """The lowest rank that k people are at or below, and the highest likewise."""
        ranks = self.ranks.take(members.values)
        numbers = ~np.isnan(self._points).take(ranks)
        bounds = []
        for sign in (1, -1):
            own = np.full(members.people.max() + 1, len(self._points), np.int32)
            np.minimum.at(own, members.people[numbers], sign * ranks[numbers])
            bounds.append(sign * int(np.partition(own, members.k - 1)[members.k - 1]))
        return bounds[0], bounds[1]

    def _spelled(self, low: Floats, high: Floats) -> pl.Series:
        if self.ladder.kind != "date":
            closed = np.zeros(len(low), np.bool_)
            return span_labels(Spans(low, high, closed, closed))
        first, last = (
            pl.Series(end).cast(pl.Int32, strict=False).cast(pl.Date).cast(pl.String)
            for end in (low, high)
        )
        return (first + " to " + last).fill_null(first + "+").fill_null("<=" + last)


class SetAxis(Axis):
    """The group's categories. Those that fewer than k released people hold read `(rare)`.

    A rank's `costs` are its own, and that of one more member. Rare categories share the last.
    """

    kind = SET
    description = "the categories that occur in the class, with rare ones unnamed"

    def __init__(self, quasi: QuasiColumn, problem: Problem) -> None:
        super().__init__(quasi)
        self._finest = finest = self.ladder.levels[0]
        rows = problem.candidates
        codes = finest.codes.take(self.ladder.column.codes[rows])
        holders = _holders(codes, problem.people.codes[rows], len(finest.labels))
        self._named = holders >= problem.standard.k
        order = np.argsort(-holders, kind="stable")
        places = np.minimum(np.argsort(order), np.count_nonzero(self._named))
        self.ranks = places.astype(np.int32).take(finest.codes)
        self._leaves = np.append(finest.leaves[order][self._named[order]], self._rest(self._named))

    def _rest(self, named: Mask) -> int:
        """The leaves that `(rare)` may stand for."""
        own = named & self._finest.labels.is_not_null().to_numpy()
        return max(self.ladder.leaves - int(self._finest.leaves[own].sum()), 1)

    def _covered(self, leaves: Ints, k: int) -> Ints:
        return leaves if self.quasi.min_level else np.minimum(leaves, max(2, (k + 2) // 2))

    def tables(self) -> tuple[int, Floats]:
        step = np.full(len(self._leaves), np.median(self._leaves) / self.steps)
        return 0, np.stack([self.cell_losses(self._leaves), step], axis=1)

    def shown(self, members: Members) -> Shown:
        finest, size = self._finest, len(self._finest.labels)
        codes = finest.codes.take(members.values)
        named = _holders(codes, members.people, size) >= members.k
        codes = np.where(named.take(codes), codes, size).astype(np.int32)
        count = len(members.starts)
        groups = np.repeat(np.arange(count), np.diff(members.starts, append=len(codes)))
        groups, held = np.divmod(np.unique(groups * (size + 1) + codes), size + 1)
        names = finest.labels.extend_constant(_RARE, 1).gather(held)
        name = pl.col("name")
        listed = name.fill_null(_MISSING).str.replace_all(r" *\| *", "|").str.join(_OR)
        labels = (
            pl.DataFrame({"group": groups, "name": names})
            .group_by("group", maintain_order=True)
            .agg(pl.when(name.count() > 0).then(listed))["name"]
        )
        leaves = np.bincount(groups, np.append(finest.leaves, self._rest(named))[held])
        return Shown(labels, leaves.astype(np.int64), in_set(labelling(self.ladder, 0)))
