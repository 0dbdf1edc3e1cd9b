"""The search that proves a node optimal: every other one is tried or ruled out by a bound."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from reticent.core.arrays import Floats
from reticent.protect import _proof
from reticent.protect.landscape import Landscape


def _over_nodes(by_level: Sequence[Floats]) -> Floats:
    return reduce(lambda sums, own: np.add.outer(sums, own).ravel(), by_level)


def prove(landscape: Landscape, time_limit: float) -> bool:
    """Search until no node can beat the best one. False if time runs out first."""
    shape, nested, objective = landscape.shape, landscape.nested, landscape.objective
    strides = landscape.nodes // np.cumprod(shape)
    facts = np.zeros((4, landscape.nodes))
    facts[_proof.FLOOR] = _over_nodes(objective.floors)
    facts[_proof.SLOPE] = _over_nodes(objective.slopes)
    facts[_proof.COARSENESS] = _over_nodes(landscape.coarseness)
    floors, doomed = facts[_proof.FLOOR], facts[_proof.DOOMED]
    tried = np.zeros(landscape.nodes, np.bool_)
    order = np.argsort(facts[_proof.COARSENESS])
    limits = np.full(3, float(landscape.allowance))
    position = 0
    # Where only dropped rows rule nodes out, a high probe rules out most. Class sizes rule out
    # coarser nodes too, and then the middle halves the chain either way.
    height = 0.55 if objective.bounds_coarser and landscape.allowance else 0.95
    while landscape.seconds < time_limit:
        limits[1:] = landscape.best_score, landscape.best_coarseness
        node, position = _proof.next_probe(
            facts, tried, order, position, limits, shape, strides, height
        )
        if node < 0:
            return True
        trial = landscape.attempt(node // strides % shape, exact=False)
        tried[node] = True
        # Capped, so that nodes already ruled out are not visited again.
        lost = min(math.ceil(trial.doomed - 1e-6), landscape.allowance + 1)
        _proof.spread(doomed, node, float(lost), -1, shape, strides, nested)
        if objective.bounds_coarser:
            _proof.spread(floors, node, trial.coarser_floor, 1, shape, strides, nested)
    return False
