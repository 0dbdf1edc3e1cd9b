"""What a user would call in place of `rt.link`."""

from benchmarks.peers.peer import Peer

PEERS: dict[str, Peer | str] = {}
