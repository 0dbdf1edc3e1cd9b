"""Each statistic of a query: its exact totals, their sensitivity, and its estimate."""

from collections.abc import Callable

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.blocks import in_blocks
from reticent.core.labels import MISSING
from reticent.core.threads import prefetched
from reticent.dp._rows import count_and_sum
from reticent.dp.columns import MOST_STEPS, Bounded
from reticent.dp.groups import Grouped
from reticent.dp.intervals import Estimate, around, fraction, mixed_width
from reticent.dp.mechanisms import CONFIDENCE, Allowance, Noise
from reticent.dp.quantiles import Quantile
from reticent.dp.reading import frozen
from reticent.dp.request import Request, Statistic


def sensitivity(request: Request, part: Statistic) -> tuple[float, float]:
    """The most that one person moves a part's totals over all groups, in L1 and in L2."""
    if part.kind == "people":
        return request.groups_per_person, request.groups_per_person**0.5
    per_row = 1
    if part.kind == "sum":
        column = request.bounds(part)
        per_row = max(abs(column.first), abs(column.first + column.span))
    elif part.kind == "mean":
        per_row = stretched(request.bounds(part))
    elif part.kind == "variance":
        per_row = MOST_STEPS
    return per_row * request.schema.most_rows, per_row * request.schema.most_rows


def noise_of(request: Request, part: Statistic) -> Noise:
    l1, l2 = sensitivity(request, part)
    return Allowance(request.for_statistics).noise(share=request.shares[part], l1=l1, l2=l2)


def stretched(column: Bounded) -> int:
    """The span on the grid of a mean's totals, which is fine even if the column's is coarse."""
    return column.span * max(1, MOST_STEPS // column.span)


def sum_width(request: Request, part: Statistic) -> float:
    """The half-width of a sum, in the column's steps."""
    if part in request.shares:
        return noise_of(request, part).half_width()
    column = request.bounds(part)
    ends = np.abs([column.first, column.first + column.span])
    width = mixed_width(noise_of(request, Statistic("mean", part.column)), ends[0] / ends.sum())
    return float(np.ceil(width * ends.sum() / stretched(column)))


def quantile_of(request: Request, part: Statistic, groups: int) -> Quantile:
    most = request.schema.most_rows
    return Quantile(request.bounds(part), part.rank, groups, most, request.shares[part])


def estimates(request: Request, groups: Grouped) -> dict[Statistic, Estimate]:
    return estimates_from(request, groups.size, lambda part: exact(request, part, groups))


def estimates_from(
    request: Request, groups: int, exactly: Callable[[Statistic], Ints]
) -> dict[Statistic, Estimate]:
    """Spend the request's budget for statistics, on what `exact` gives for all rows."""
    allowance = Allowance(request.for_statistics)
    found, noisy = {}, {}
    summed = [part for part in request.shares if part.kind != "quantile"]
    for part, totals in prefetched((part, exactly(part)) for part in summed):
        share, (l1, l2) = request.shares[part], sensitivity(request, part)
        noisy[part] = allowance.measure(totals, share=share, l1=l1, l2=l2).astype(np.float64)
    for part in (part for part in request.shares if part not in summed):
        found[part] = quantile_of(request, part, groups).estimate(allowance, exactly(part))
    return {s: found.get(s) or _estimate(request, s, noisy) for s in request.statistics}


def exact(request: Request, part: Statistic, groups: Grouped) -> Ints:
    """A part's totals. Those of different people add up."""

    def summed(codes: Codes) -> Ints:
        ids, codes, size = frozen(groups.ids), frozen(codes), groups.size
        parts = in_blocks(
            lambda block: count_and_sum(ids[block], size, codes[block]), len(ids), 2**20 + 16 * size
        )
        return np.asarray(sum(parts)).reshape(size, 2).T

    if part.kind == "count":
        return np.asarray(summed(groups.ids)[0])
    if part.kind == "people":
        return groups.people()
    column, codes = request.bounds(part), groups.rows.codes[part.column]
    if part.kind == "quantile":
        return quantile_of(request, part, groups.size).counts(groups.ids, codes)
    if part.kind == "variance":
        squares = np.rint((codes * (2 / column.span) - 1) ** 2 * MOST_STEPS).clip(0, MOST_STEPS)
        count, above = summed(np.where(codes == MISSING, MISSING, squares).astype(np.int32))
        return np.stack([above, count * MOST_STEPS - above], axis=1)
    count, above = summed(codes)
    if part.kind == "sum":
        return np.asarray(count * column.first + above)
    # The distances to the two bounds add up to the span, so both cost no more than one.
    pairs: Ints = np.stack([above, count * column.span - above], axis=1)
    return pairs * (stretched(column) // column.span)


def _estimate(request: Request, statistic: Statistic, noisy: dict[Statistic, Floats]) -> Estimate:
    if not statistic.column:
        return around(noisy[statistic], noise_of(request, statistic).half_width())
    column, mean = request.bounds(statistic), Statistic("mean", statistic.column)
    if statistic.kind == "sum":
        weights = np.array([column.first + column.span, column.first]) / stretched(column)
        steps = noisy[statistic] if statistic in noisy else np.rint(noisy[mean] @ weights)
        return Estimate(*map(column.amount, around(steps, sum_width(request, statistic))))
    if statistic.kind == "mean":
        place = fraction(noisy[mean], noise_of(request, mean))
        return Estimate(*(column.value(end * column.span) for end in place))
    # The variance is the mean square about the middle, less the square of the mean's offset.
    place, square = (
        fraction(noisy[part], noise_of(request, part), (1 + CONFIDENCE) / 2)
        for part in (mean, statistic)
    )
    value, low, high = (2 * end - 1 for end in place)
    offsets = (value, np.maximum(-low, high), np.clip(0, low, high))
    radius = (column.high - column.low) / 2
    return Estimate(*((s - o**2).clip(0) * radius**2 for s, o in zip(square, offsets, strict=True)))
