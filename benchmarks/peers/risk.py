"""What a user would call in place of `rt.risk`."""

from benchmarks.peers.peer import Peer

PEERS: dict[str, Peer | str] = {}
