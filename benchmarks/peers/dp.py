"""What a user would call in place of `rt.dp`."""

from benchmarks.peers.peer import Peer

PEERS: dict[str, Peer | str] = {}
