"""A finding before and after protection, and what it takes for it to have held."""

from dataclasses import dataclass

from reticent.report.blocks import Estimate
from reticent.report.words import number

LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class Term:
    """One mean, share, difference or coefficient, with its 95% interval."""

    label: str
    before: Estimate
    after: Estimate | None
    allowance: float
    """How far the estimate may move whatever its intervals do."""
    is_effect: bool = False
    """Whether zero means no effect, so that sign and significance matter."""

    @property
    def overlap(self) -> float:
        """The mean share of each interval that the other covers (Karr and others, 2006)."""
        if self.after is None:
            return 0.0
        shared = min(self.before.high, self.after.high) - max(self.before.low, self.after.low)
        if shared <= 0:
            return float(self.before == self.after)
        return sum(shared / (each.high - each.low) for each in (self.before, self.after)) / 2

    @property
    def change(self) -> str | None:
        """Why this did not hold, as a clause; None if it held."""
        if self.after is None:
            return f"{self.label} can no longer be estimated"
        was, now = (_direction(each) * self.is_effect for each in (self.before, self.after))
        values = f"from {number(self.before.value)} to {number(self.after.value)}"
        if was != now:
            how = "changed sign" if was and now else "became" if now else "is no longer"
            return f"{self.label} {how}{'' if was and now else ' significant'} ({values})"
        moved = abs(self.after.value - self.before.value)
        if self.overlap >= LEAST_OVERLAP or moved <= self.allowance:
            return None
        return f"{self.label} moved {values}"


@dataclass(frozen=True)
class FindingResult:
    title: str
    held: bool
    summary: str
    """One sentence."""
    terms: tuple[Term, ...] = ()
    measure: str = ""
    """What the terms are, such as "Coefficients"."""
    notes: tuple[str, ...] = ()
    """How coarsened columns, weights and small groups were treated."""

    def __str__(self) -> str:
        return f"{self.title}. {self.summary}"


def _direction(estimate: Estimate) -> int:
    return (estimate.low > 0) - (estimate.high < 0)
