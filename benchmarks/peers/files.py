"""What a user would call in place of the functions that read and describe a table."""

from functools import partial

import pandas as pd

from benchmarks.peers.peer import Peer

PEERS: dict[str, Peer | str] = {
    "rt.read_frame": Peer(
        "pandas",
        lambda d: partial(pd.read_csv, d.csv),
        agree=lambda ours, theirs: ours.shape == theirs.shape,
    ),
}
