"""What a user would call in place of plans and `rt.ops`."""

from benchmarks.peers.peer import Peer

PEERS: dict[str, Peer | str] = {}
