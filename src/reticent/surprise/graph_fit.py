"""Fitting the multipliers of a graph's prior, over groups of nodes that are alike."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from reticent.core.arrays import Floats, Ints
from reticent.surprise.newton import Slope, minimize


def fit_multipliers(
    sizes: Ints, kinds: Ints, design: csr_array, totals: Floats, start: Floats
) -> tuple[Floats, Floats, Floats]:
    """The terms `outward`, `inward` and `between` of the log odds.

    Laid end to end, the terms are `design` times the multipliers, and `totals` has the ordered
    pairs that should be edges under each term.
    """
    count, width = len(sizes), int(kinds.max()) + 1
    of_kind = csr_array((np.ones(count), (kinds, np.arange(count))))
    targets = design.T @ totals
    # What is expected to have no edge has none for certain.
    never = design @ (targets == 0) > 0
    design, start, targets = design[:, targets > 0], start[targets > 0], targets[targets > 0]
    collect = csr_array(design.T)
    scale = np.maximum(collect @ np.concatenate([sizes, sizes, np.zeros(width**2)]), 1)
    scale = scale + 1e-5 * targets

    def split(terms: Floats) -> tuple[Floats, Floats, Floats]:
        return terms[:count], terms[count : 2 * count], terms[2 * count :].reshape(width, width)

    def weighted(cells: Floats) -> Floats:
        """Times the number of ordered pairs of different nodes, in place."""
        own = cells.diagonal() * sizes * (sizes - 1)
        cells *= sizes
        cells *= sizes[:, None]
        np.fill_diagonal(cells, own)
        return cells

    def across(cells: Floats) -> Floats:
        """Each row's sums by kind. SciPy would build a transposed matrix for every product."""
        return np.asarray(of_kind @ cells.T).T

    def summed(cells: Floats) -> Floats:
        between = across(of_kind @ cells)
        return np.concatenate([cells.sum(axis=1), cells.sum(axis=0), between.ravel()])

    def slope_at(point: Floats) -> Slope:
        outward, inward, between = split(np.where(never, -np.inf, design @ point))
        chances = between[kinds][:, kinds]
        chances += outward[:, None]
        chances += inward
        expit(chances, out=chances)
        gradient = collect @ summed(weighted(chances.copy())) - targets

        def direction() -> Floats:
            variances = weighted(np.multiply(chances, 1 - chances, out=chances))
            own, into, out_of = summed(variances), across(variances), of_kind @ variances
            diagonal = collect @ own + 1e-14

            def curvature(step: Floats) -> Floats:
                u, v, b = split(terms := design @ step)
                crossed = (
                    variances @ v + (into * b[kinds]).sum(axis=1),
                    u @ variances + (out_of * b[:, kinds]).sum(axis=0),
                    (of_kind @ (into * u[:, None]) + across(out_of * v)).ravel(),
                )
                # Some multipliers are redundant; the small ridge keeps them from drifting.
                ridge = 1e-13 * diagonal * step
                return np.asarray(collect @ (own * terms + np.concatenate(crossed)) + ridge)

            shape = (len(point),) * 2
            hessian = LinearOperator(shape, curvature, dtype=float)
            scaling = LinearOperator(shape, lambda step: step / diagonal, dtype=float)
            floor = 1e-15 * float(np.linalg.norm(targets))
            step, _ = cg(hessian, -gradient, rtol=1e-3, atol=floor, maxiter=500, M=scaling)
            return np.asarray(step)

        return Slope(gradient, np.abs(gradient / scale).max(initial=0), direction)

    return split(np.where(never, -np.inf, design @ minimize(start, slope_at)))
