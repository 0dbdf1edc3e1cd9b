"""The source of totals for rows that are split between holders."""

import math
from collections.abc import Callable
from typing import Generic, TypeAlias

import numpy as np

from reticent.core.arrays import Ints
from reticent.dp.cost import Cost
from reticent.dp.mechanisms import Allowance
from reticent.dp.noisy_totals import require_noisy_room
from reticent.joint.job import Noise
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.sums import add_up
from reticent.mine.totals.source import Data, Request, Totals

Counted: TypeAlias = Callable[[Ints], np.ndarray]
"""The numbers of rows that an answer tells."""

# From this deviation up, a sum of discrete Gaussians is one too, to within a factor of 1 + 1e-30.
_LEAST_DEVIATION = 3


def all_counts(totals: Ints) -> Ints:
    return totals


class Summed(Generic[Data]):
    def __init__(
        self, party: Party, holding: Holding, data: Data, counted: Counted = all_counts
    ) -> None:
        job, self._pay = holding.job, holding.pay
        self._party, self._job, self._data, self._counted = party, job, data, counted
        self._shares = job.noise and _NoiseShares(job.noise, job.max_rows_per_person or 1)

    def total(self, request: Request[Data]) -> Totals:
        party, job, own = self._party, self._job, request.tally(self._data)
        deviation = 0.0
        if self._shares:
            require_noisy_room(request)
            self._pay()
            own, deviation = self._shares.added(own, request)
        values = add_up(party, own, request.name, protocol=job.protocol)
        if self._shares:
            party.note(f"noisy {request.name}", request.size)
        else:
            party.note(request.name, request.size, self._counted(values), job.k)
        return Totals(values, deviation * math.sqrt(len(party.holders)))


class _NoiseShares:
    """Gaussian noise, of which any `honest` holders' shares add up to what the budget asks for."""

    def __init__(self, noise: Noise, rows_per_person: int) -> None:
        self._allowance = Allowance(Cost.of(noise.epsilon, noise.delta))
        self._factor = rows_per_person / math.sqrt(noise.honest)

    def added(self, totals: Ints, request: Request[Data]) -> tuple[Ints, float]:
        unit = self._allowance.noise(share=request.share, l1=1).deviation
        length = max(request.l2 * self._factor, _LEAST_DEVIATION / unit)
        return self._allowance.measure(totals, share=request.share, l1=length), length * unit
