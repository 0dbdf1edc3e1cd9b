"""What a user would call in place of the functions directly under `rt` that protect data."""

from benchmarks.peers.peer import Peer

PEERS: dict[str, Peer | str] = {}
