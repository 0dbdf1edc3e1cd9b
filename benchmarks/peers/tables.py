"""What a user would call in place of `rt.tables`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.cases.case import under
from benchmarks.cases.inputs import Inputs
from benchmarks.peers.peer import Peer


def _round(d: Inputs) -> Callable[[], Any]:
    from CtrlRound import ctrl_round

    by = ["ward", "diagnosis"]
    return partial(ctrl_round, d.table[by].to_pandas().assign(n=1), by, "n", rounding_base=5)


PEERS = under(
    "rt.tables",
    {
        "tabulate": "The suite `tables` has its rival",
        "round_table": Peer("ctrlround", _round, note="which has no rule for people and no check"),
        **dict.fromkeys(
            ["audit", "cell_bounds"], "Not compared; a linear program for each bound would do it"
        ),
        **dict.fromkeys(
            ["breach_test", "safe_marginals", "swap"],
            "We know of no Python library that does this",
        ),
    },
)
