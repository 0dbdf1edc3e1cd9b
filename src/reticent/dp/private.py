"""What every differentially private result carries."""

from dataclasses import dataclass
from typing import TypedDict

from reticent.core.guarantee import Guarantee
from reticent.dp.cost import Cost
from reticent.dp.schema import Schema


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Private:
    """A base of results, beside `Result`: the guarantee, and the epsilon and delta it cost."""

    guarantee: Guarantee
    epsilon: float
    delta: float


class Receipt(TypedDict):
    guarantee: Guarantee
    epsilon: float
    delta: float


def receipt(schema: Schema, cost: Cost) -> Receipt:
    """The fields of `Private`, as keyword arguments."""
    guarantee = Guarantee(
        (f"differential privacy at {cost}, for adding or removing one person",),
        schema.unit,
        "anyone who sees the result, whatever else they know",
        (
            "the schema and the request were written without looking at the rows",
            "each row is about one person, and the schema says rightly who that is",
            "every release about these people is charged to the same ledger, whose total applies",
            "the reader does not see the holder's errors or running time",
        ),
    )
    return {"guarantee": guarantee, "epsilon": float(cost.epsilon), "delta": float(cost.delta)}
