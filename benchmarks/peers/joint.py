"""What a user would call in place of `rt.joint`."""

from benchmarks.peers.peer import Peer

_WHY_NONE = {
    "The suite `joint` has MPyC, between real processes": "secure_sum scalar_product compare deal",
    "The suite `joint` has openmined.psi": "intersection intersection_size",
    "No library runs a job file between pinned parties": "identity connect rehearse",
    "Not compared. In MPyC, each of their learners would be a program of one's own": "run trial",
}
PEERS: dict[str, Peer | str] = {
    f"rt.joint.{name}": why for why, names in _WHY_NONE.items() for name in names.split()
}
