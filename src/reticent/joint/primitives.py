"""Building blocks for protocols of one's own. Every holder makes the same calls, in order."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.text import as_text
from reticent.core.unit import key_spelling
from reticent.joint.dealing import DEALT, order, require_dealer
from reticent.joint.intersecting import common_count, common_keys
from reticent.joint.joining import key_counts, look_up
from reticent.joint.keys import Words
from reticent.joint.party import Party
from reticent.joint.rings import NARROW, Ring
from reticent.joint.shares import Shares, words
from reticent.joint.sums import SumProtocol, add_up


def secure_sum(
    party: Party, values: ArrayLike, *, decimals: int = 8, protocol: SumProtocol = "masks"
) -> Floats | Ints:
    """The total of three or more holders' arrays, place by place.

    Values are rounded to `decimals`. With 0 they must be whole, and the totals are integers.
    """
    require_choice("protocol", protocol, ("masks", "ring"))
    own = fixed_point(values, decimals)
    total = add_up(party, own.ravel(), f"sum to {decimals} by {protocol}", protocol=protocol)
    party.note("totals", own.size)
    if decimals:
        # In two parts, so that whole totals stay exact.
        rest = np.fmod(total, scale := 10 ** int(decimals))
        total = (total - rest) // scale + rest / scale
    return total.reshape(own.shape)


def scalar_product(party: Party, values: ArrayLike, *, decimals: int = 0) -> int | float:
    """The sum of the products of two holders' vectors. It needs a dealer."""
    own = fixed_point(values, decimals).ravel()
    if np.einsum("i,i", own, own, dtype=np.float64) >= 2**63 * (1 - 1e-6):
        raise InputError(
            "The values are too large: their scalar product could overflow. Use a larger unit or "
            "fewer decimals."
        )
    total = dot(party, own, f"product to {decimals}", NARROW)
    return total / 100**decimals if decimals else total


def compare(party: Party, values: ArrayLike, *, decimals: int = 8) -> Mask:
    """Whether the first holder's value is above the second's, in each place. It needs a dealer."""
    own = fixed_point(values, decimals)
    _require_two(party)
    if party.announce(party.holders[0], "decimals", decimals) != decimals:
        raise InputError("The two holders give different decimals. Agree on one number.")
    sizes = [party.announce(holder, "size", own.size) for holder in party.holders]
    if sizes[0] != sizes[1]:
        raise InputError("The two holders have different numbers of values to compare.")
    shares = Shares(party)
    signs = shares.sign_bits(words(-own if party.first else own).ravel())
    party.note("outcomes of comparisons", own.size)
    return shares.open_bits(signs, own.size).reshape(own.shape)


def intersection(party: Party, keys: Iterable[str | int]) -> list[str]:
    """The keys that every holder has, sorted, as this holder spells them."""
    spelled = distinct_keys(keys)
    own = list(spelled)
    if party.dealer is None:
        _require_two(party)
        common = common_keys(party, own)
    else:
        shares = Shares(party)
        held = held_by_all(shares, own)
        # Only the first holder, whose rows these are, may see where the matches stand.
        if party.first:
            theirs = (party.receive(peer, "matches", held.shape) for peer in party.others)
            own = sorted(own[at] for at in np.flatnonzero(reduce(np.add, theirs, held)))
        else:
            party.send(party.holders[0], "matches", held)
        common = party.announce(party.holders[0], "common", own)
    party.note("the common keys", len(common))
    return [spelled[key] for key in common]


def intersection_size(party: Party, keys: Iterable[str | int]) -> int:
    """The number of keys that every holder has. A dealer makes it faster, and allows many."""
    own = list(distinct_keys(keys))
    if party.dealer is None:
        _require_two(party)
        size = common_count(party, own)
    else:
        shares = Shares(party)
        size = int(shares.open(held_by_all(shares, own).sum(keepdims=True))[0])
    party.note("the number of common keys", 1)
    return size


def held_by_all(shares: Shares, keys: Sequence[str]) -> Words:
    """For each key of the first holder, shares of whether every holder has it."""
    first, *others = shares.party.holders
    counts, nothing = key_counts(shares, len(keys)), np.zeros((len(keys), 0), np.uint64)
    found = [
        look_up(shares, keys, nothing, counts=counts, asker=first, keeper=keeper)[0]
        for keeper in others
    ]
    return reduce(shares.times, found)


def dot(party: Party, values: np.ndarray, step: str, ring: Ring) -> int:
    """With masks a and b, x.y = (x + a).y - a.(y + b) + a.b, and the dealer shares a.b."""
    _require_two(party)
    (peer,), dealer, own = party.others, require_dealer(party), ring.of(values)
    stream = party.channels[dealer].stream
    order(party, "dot", len(own), ring.width)
    mask = ring.draw(stream, len(own))
    ring.send(party, peer, step, own + mask)
    theirs = ring.receive(party, peer, step, len(own))
    if party.first:
        share = ring.draw(stream, 1) - mask[None] @ theirs
    else:
        share = own[None] @ theirs + ring.receive(party, dealer, DEALT, 1)
    ring.send(party, peer, step, share)
    party.note("a scalar product", 1)
    return int(ring.signed(share + ring.receive(party, peer, step, 1))[0])


def fixed_point(values: ArrayLike, decimals: int) -> Ints:
    require_number("decimals", decimals, least=0, most=18, whole=True)
    try:
        numbers = np.asarray(values)
    except ValueError:
        numbers = np.array(None)
    if numbers.dtype.kind not in "biuf" or not np.isfinite(numbers).all():
        raise InputError("The values must be an array of finite numbers, with none missing.")
    scale = 10 ** int(decimals)
    if max(numbers.max(initial=0).item(), -numbers.min(initial=0).item()) * scale >= 2**62:
        raise InputError("A value is too large to be held. Use a larger unit or fewer decimals.")
    if numbers.dtype.kind != "f":
        return np.asarray(np.multiply(numbers, scale, dtype=np.int64, casting="unsafe"))
    rounded = np.rint(numbers.astype(np.float64) * scale)
    if not decimals and (rounded != numbers).any():
        raise InputError("A value is not whole. Give `decimals`, the same at every party.")
    return np.asarray(rounded, np.int64)


def distinct_keys(keys: Iterable[str | int]) -> dict[str, str]:
    """Each key in the spelling that all holders share, and as it is written here."""
    if isinstance(keys, str | bytes) or not isinstance(keys, Iterable):
        raise InputError("The keys must be a list of texts or whole numbers.")
    cells = keys if isinstance(keys, pl.Series) else pl.Series(list(keys), strict=False)
    texts = as_text(cells).drop_nulls()
    return dict(zip(key_spelling(texts).to_list(), texts.to_list(), strict=True))


def _require_two(party: Party) -> None:
    if len(party.holders) != 2:
        raise InputError(f"This takes two holders, and the job has {len(party.holders)}.")
