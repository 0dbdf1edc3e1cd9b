"""The methods that choose labels class by class."""

from typing import Protocol

from reticent.core.arrays import Codes
from reticent.protect.partition import Pool
from reticent.protect.problem import MEAN_METHODS, Problem, Recoding


class Recoder(Protocol):
    pool: Pool
    blocks: Codes
    """The coarsest partition that is allowed."""

    def recode(self) -> Recoding | None: ...


def recoder_of(problem: Problem) -> Recoder:
    if problem.standard.method in MEAN_METHODS:
        from reticent.protect.numeric.recoding import MeanRecoder

        return MeanRecoder(problem)
    from reticent.protect.local.recoding import LocalRecoder

    return LocalRecoder(problem)


def can_pass_by_class(problem: Problem) -> bool:
    """A quick and sufficient test that there is a release: the coarsest classes give one."""
    recoder = recoder_of(problem)
    return recoder.pool.tolerates(recoder.pool.passing(recoder.blocks))
