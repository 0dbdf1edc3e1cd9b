"""What a user would call in place of `rt.link`."""

from collections.abc import Callable

import polars as pl

from benchmarks.cases.inputs import Inputs
from benchmarks.peers.peer import Peer


def _resolve(d: Inputs) -> Callable[[], pl.DataFrame]:
    pairs, tokens = d.pairs, d.encoded[0] / "internal/tokens.csv"
    return lambda: pl.read_csv(pairs).join(
        pl.read_csv(tokens, infer_schema=False), left_on="left", right_on="token"
    )


PEERS: dict[str, Peer | str] = {
    "rt.link.new_key": "It is one call of the standard library",
    **dict.fromkeys(
        ("rt.link.encode", "rt.link.match"), "The suite `link` has its rivals, anonlink and clkhash"
    ),
    **dict.fromkeys(
        ("rt.link.deduplicate", "rt.link.screen"),
        "Not compared. The suite `link` sets only the search for pairs beside anonlink's",
    ),
    "rt.link.resolve": Peer(
        "polars",
        _resolve,
        lambda ours, theirs: set(ours.table["left_id"]) == set(theirs["id"]),
        note="a join on one side; we try both, and take the pairs as a spreadsheet saved them",
    ),
}
