"""Privacy loss, added up exactly."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from reticent.core.arguments import require_number

# Above this, delta permits publishing a few rows of even a small table outright.
MOST_DELTA = 1e-3


@dataclass(frozen=True)
class Cost:
    """An (epsilon, delta) as the decimals that were typed, so that ten times 0.1 is 1."""

    epsilon: Fraction = Fraction(0)
    delta: Fraction = Fraction(0)

    @classmethod
    def of(cls, epsilon: float, delta: float = 0.0) -> Self:
        require_number("epsilon", epsilon, least=1e-6, most=1e12)
        require_number("delta", delta, least=0, most=MOST_DELTA)
        if delta:
            require_number("delta", delta, least=1e-100)
        return cls(Fraction(str(float(epsilon))), Fraction(str(float(delta))))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.epsilon + other.epsilon, self.delta + other.delta)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.epsilon - other.epsilon, self.delta - other.delta)

    def covers(self, other: Self) -> bool:
        return self.epsilon >= other.epsilon and self.delta >= other.delta

    def __str__(self) -> str:
        return f"epsilon {float(self.epsilon):.12g}, delta {float(self.delta):.12g}"
