"""Secure sums: every holder learns the total, and nobody another's part."""

import os
from typing import Literal, TypeAlias

import numpy as np

from reticent.core.errors import InputError
from reticent.joint.keys import Stream
from reticent.joint.party import Party
from reticent.joint.rings import NARROW, Ring

SumProtocol: TypeAlias = Literal["masks", "ring"]


def require_three(holders: int) -> None:
    if holders < 3:
        raise InputError(
            "A sum needs at least three parties with data: of two, each would learn the other's "
            "value by taking its own from the total. Add a party."
        )


def add_up(
    party: Party,
    values: np.ndarray,
    step: str,
    *,
    ring: Ring = NARROW,
    protocol: SumProtocol = "masks",
) -> np.ndarray:
    """The total of a vector of signed whole numbers."""
    require_three(len(party.holders))
    if ring is NARROW and len(values):
        most = (2**63 - 1) // len(party.holders)
        if max(int(values.max()), -int(values.min())) > most:
            raise InputError(
                f"A value is too large: with {len(party.holders)} parties, the total could "
                "overflow. Use a larger unit or fewer decimals."
            )
    gather = _masked if protocol == "masks" else _passed_round
    if (total := gather(party, ring.of(values), step, ring)) is None:
        return ring.signed(ring.receive(party, party.holders[0], step, len(values)))
    for peer in party.others:
        ring.send(party, peer, step, total)
    return ring.signed(total)


def as_share(party: Party, own: np.ndarray, ring: Ring = NARROW) -> np.ndarray:
    """Mask a holder's values in place. Each two share a mask, which one adds and one subtracts."""
    for peer in party.others:
        mask = ring.draw(party.channels[peer].stream, len(own))
        (np.add if party.name < peer else np.subtract)(own, mask, out=own)
    return own


def _masked(party: Party, own: np.ndarray, step: str, ring: Ring) -> np.ndarray | None:
    own = as_share(party, own, ring)
    if not party.first:
        ring.send(party, party.holders[0], step, own)
        return None
    for peer in party.others:
        own += ring.receive(party, peer, step, len(own))
    return own


def _passed_round(party: Party, own: np.ndarray, step: str, ring: Ring) -> np.ndarray | None:
    """A running total under the first holder's mask. A holder's two neighbours can unmask it."""
    place = party.holders.index(party.name)
    before, after = party.holders[place - 1], party.holders[(place + 1) % len(party.holders)]
    if not party.first:
        ring.send(party, after, step, own + ring.receive(party, before, step, len(own)))
        return None
    mask = ring.draw(Stream(os.urandom(32)), len(own))
    ring.send(party, after, step, own + mask)
    return np.asarray(ring.receive(party, before, step, len(own)) - mask)
