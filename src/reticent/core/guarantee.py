"""What a protected result promises."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guarantee:
    """What is promised, for which unit, against whom, and on which assumptions."""

    promises: tuple[str, ...]
    unit: str
    against: str
    assumptions: tuple[str, ...] = ()
    formal: bool = True
    """False for a method whose protection is only measured, by an attack."""

    def __str__(self) -> str:
        return "\n".join(
            [
                "Promised:" if self.formal else "No formal guarantee:",
                *(f"  - {promise}" for promise in self.promises),
                f"For: {self.unit}",
                f"Against: {self.against}",
                *(["Assuming:"] if self.assumptions else []),
                *(f"  - {assumption}" for assumption in self.assumptions),
            ]
        )
