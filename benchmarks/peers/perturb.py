"""What a user would call in place of `rt.perturb`."""

from benchmarks.peers.peer import Peer

PEERS: dict[str, Peer | str] = {}
