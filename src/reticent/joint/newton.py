"""Linear models with a dealer, whose weights stay in shares until they have settled.

Two rounds' slopes or curvatures can differ by a single row, and where few rows lie near the
boundary they are sums of just those. So a round opens only whether to go on.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_JOINT_CELLS, MAX_JOINT_TERMS
from reticent.joint.aligning import Aligned, prepared, stack
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.reals import BITS, Reals, encoded, inverse, logistic
from reticent.mine.totals.design import Design
from reticent.mine.totals.records import Numeric, Records, Variable

Pull: TypeAlias = Callable[[Reals, Reals], tuple[Reals, Reals]]
"""From the rows' scores and targets: the loss's slope downhill, and its curvature."""

_BLOCK_CELLS = 2**18
_SETTLED = 1e-7
# It keeps weights that the data does not determine at 0, and does not move the optimum.
_DAMPING = 2.0**-16
# Losses are compared in units of its inverse, and a rise of less than this is rounding.
_SLACK = 2.0**-20
_NO_ROWS = (
    "Warning: the model has learned nothing. Check that some rows have every value, and that "
    "holders who split the columns have keys in common."
)


def squares(scores: Reals, targets: Reals) -> tuple[Reals, Reals]:
    return targets - scores, scores * 0 + 1


def likelihood(scores: Reals, targets: Reals) -> tuple[Reals, Reals]:
    chances = logistic(scores)
    return (targets + 1) * 0.5 - chances, chances * (1 - chances)


def squared_hinge(scores: Reals, targets: Reals) -> tuple[Reals, Reals]:
    within = (scores * targets - 1).negative()
    return within * (targets - scores), within


def dense(design: Design, records: Records) -> Floats:
    if records.count * design.width > MAX_JOINT_CELLS:
        raise InputError("There are too many rows times terms for this model. Use fewer columns.")
    places, values = design.rows(records)
    terms = np.zeros((records.count, design.width))
    for place, value in zip(places, values, strict=True):
        terms[np.arange(records.count), place] += value
    return terms


def examples(
    holding: Holding,
    target: Variable,
    features: Sequence[Variable],
    terms: Callable[[Records], Floats] | None = None,
) -> Callable[[Party], Aligned]:
    """Each complete row's target, between -1 and 1, and then its terms but the intercept."""
    design, used = Design(tuple(features)), [target, *features]
    if terms is None and design.width > MAX_JOINT_TERMS:
        raise InputError(
            f"With a dealer, a model takes at most {MAX_JOINT_TERMS:,} terms. Use fewer values."
        )

    def coding(records: Records, variable: Variable) -> Ints:
        if variable is target and not isinstance(target, Numeric):
            return encoded(2.0 * records.codes(target)[:, None] - 1)
        return encoded(dense(Design((variable,)), records)[:, 1:])

    if holding.job.holds:
        return prepared(holding, used, coding, needed=used)
    own = holding.records(used).complete(used)
    cells = terms(own) if terms else dense(design, own)
    return partial(stack, own=np.hstack([coding(own, target), encoded(cells[:, 1:])]))


@dataclass(frozen=True, eq=False)
class _Point:
    weights: Reals
    slope: Reals
    curvature: Reals
    loss: Reals


def fitted(rows: Aligned, pull: Pull, *, rounds: int, ridge: float = 0.0) -> tuple[Reals, bool]:
    """The weights by Newton's method from 0, and whether they have settled.

    With a `ridge`, the loss must be the squared slopes, and a step that raises it is halved.
    """
    shares, party, (count, width) = rows.shares, rows.shares.party, rows.cells.shape
    blocks, least = _blocks(rows), ridge or _DAMPING
    zero = Reals.known(shares, np.zeros((width, 1)))
    origin = _Point(zero, zero, Reals.known(shares, least * np.eye(width)), zero[:1])

    def at(weights: Reals) -> _Point:
        point = replace(origin, weights=weights)
        if ridge:
            held = weights * ridge
            point = replace(point, slope=0 - held, loss=weights.T @ held)
        for targets, terms in blocks:
            slopes, curvatures = pull(terms @ weights, targets)
            point = _Point(
                weights,
                point.slope + terms.T @ slopes,
                point.curvature + terms.T @ (terms * curvatures),
                point.loss + slopes.T @ slopes if ridge else point.loss,
            )
        return point

    def small(step: Reals) -> bool:
        outside = np.vstack([(_SETTLED - step).short, (step + _SETTLED).short])
        return not _below(0 - Reals.of(shares, shares.negative(outside).sum(axis=0)))

    here, step, settled, decisions = at(zero), None, False, 0
    for done in range(1, rounds + 1):
        if step is None:
            step = inverse(here.curvature, least, count * width + least) @ here.slope
            decisions += 1
            if settled := small(step):
                break
        if done == rounds:
            break
        there, decisions = at(here.weights + step), decisions + bool(ridge)
        if not ridge or _below((there.loss - here.loss - _SLACK) * _SLACK):
            here, step = there, None
        else:
            step = step * 0.5
    assert step is not None
    party.note("whether to go on, or to shorten a step", decisions)
    return here.weights + step, settled


def opened(weights: Reals) -> tuple[Floats, tuple[str, ...]]:
    """The weights, and what to warn of."""
    weights.shares.party.note("the weights of the model", len(weights.own))
    values = weights.open()[:, 0]
    return values, () if values.any() else (_NO_ROWS,)


def _below(number: Reals) -> bool:
    """Open whether one number is below 0."""
    shares = number.shares
    return bool(shares.open_bits(shares.sign_bits(number.short.ravel()), 1)[0])


def _blocks(rows: Aligned) -> list[tuple[Reals, Reals]]:
    """Targets and terms. A row that some holder lacks is all 0, and so pulls on nothing."""
    shares, blocks = rows.shares, []
    height = _BLOCK_CELLS // rows.cells.shape[1]
    for start in range(0, len(rows.cells), height):
        present, cells = (part[start : start + height] for part in (rows.present, rows.cells))
        cells = np.insert(shares.times(present, cells), [1], present << BITS, axis=1)
        block = Reals.of(shares, cells)
        blocks.append((block[:, :1], block[:, 1:]))
    return blocks
