"""What a user would call in place of `rt.mine`."""

from benchmarks.peers.peer import Peer

PEERS: dict[str, Peer | str] = {}
