"""Arithmetic on numbers that no holder knows: each has a share, and the shares add up to them.

Whatever a step opens is hidden by a fresh mask from the dealer, who sees none of it.
"""

from functools import partial, reduce

import numpy as np

from reticent.core.arrays import Ints
from reticent.joint import longs
from reticent.joint.dealing import (
    ADDED,
    DEALT,
    LONG,
    PRODUCTS,
    XORED,
    Sharing,
    bit_planes,
    order,
    packed_width,
    require_dealer,
    unpacked,
)
from reticent.joint.keys import Shape, Words
from reticent.joint.longs import Longs
from reticent.joint.party import Party


def words(numbers: object) -> Words:
    return np.asarray(numbers, np.int64).view(np.uint64)


class Shares:
    def __init__(self, party: Party) -> None:
        self.party, self._dealer = party, require_dealer(party)
        self._draw = party.channels[self._dealer].stream.words

    def known(self, numbers: object) -> Words:
        """Shares of what every holder knows."""
        return words(numbers) * np.uint64(self.party.first)

    def open(self, own: Words, sharing: Sharing = ADDED) -> Words:
        for peer in self.party.others:
            self.party.send(peer, "open", own)
        theirs = (
            sharing.taken(partial(self.party.receive, peer, "open"), own.shape)
            for peer in self.party.others
        )
        return reduce(sharing.add, theirs, own)

    def open_numbers(self, own: Words) -> Ints:
        return self.open(own).view(np.int64)

    def open_bits(self, bits: Words, count: int) -> np.ndarray:
        # The last word's spare bits are no part of the answer.
        spare = np.full(len(bits), ~np.uint64(0))
        spare[-1:] >>= np.uint64(-count % 64)
        return unpacked(self.open(bits & spare, XORED), count).astype(np.bool_)

    def times(self, left: Words, right: Words) -> Words:
        return self.product("times", left, right)

    def cross(self, left: Words, right: Words) -> Words:
        """For each column of `left` and of `right`, the sum of their products over the rows."""
        return self.product("cross", left, right)

    def sign_bits(self, own: Words) -> Words:
        """Packed shares, under xor, of whether each number of a vector is below 0."""
        masked, mask = self._masked_bits(own)
        equal = mask ^ ~masked if self.party.first else mask.copy()
        borrow, top = mask & ~masked, equal[63] ^ self.known(-1)
        borrow[63], equal[63] = 0, self.known(-1)
        # Taking the mask off borrows from the top bit if the highest difference below it does.
        while len(borrow) > 1:
            passed, equal = self.product("and", equal[1::2], np.stack([borrow[::2], equal[::2]]))
            borrow = borrow[1::2] ^ passed
        return np.asarray(top ^ borrow[0])

    def negative(self, own: Words) -> Words:
        """Shares of 1 where a number is below 0, else of 0."""
        return self._as_numbers(self.sign_bits(own.ravel()), own.size).reshape(own.shape)

    def zero(self, own: Words) -> Words:
        """Shares of 1 where a number is 0, else of 0."""
        masked, mask = self._masked_bits(own.ravel())
        equal = mask ^ ~masked if self.party.first else mask
        while len(equal) > 1:
            equal = self.product("and", equal[::2], equal[1::2])
        return self._as_numbers(equal[0], own.size).reshape(own.shape)

    def shifted(self, own: Words, bits: int) -> Words:
        """Numbers below 2**62 in size, divided by 2**bits and rounded up or down."""
        order(self.party, "shift", own.shape, bits)
        masked = self.open(own + self.known(2**62) + self._draw(own.shape))
        high, top = self._dealt((2, *own.shape))
        wrapped = (top * (1 - (masked >> 63))) << (64 - bits)
        offset = self.known((masked >> bits).view(np.int64) - 2 ** (62 - bits))
        return np.asarray(offset - high + wrapped)

    def long_shifted(self, own: Longs, bits: int) -> Longs:
        """As `shifted`, for long numbers below 2**126 in size."""
        order(self.party, "long_shift", own.shape, bits)
        mask = LONG.taken(self._draw, own.shape)
        mask["high"] += self.known(2**62)
        masked: Longs = self.open(longs.add(own, mask), LONG)
        return self._unmasked(longs.lowered(masked, bits), 2 ** (126 - bits), masked["high"])

    def lengthened(self, own: Words) -> Longs:
        """Long shares of the same numbers, which must be below 2**62 in size."""
        order(self.party, "lengthen", own.shape)
        masked = self.open(own + self.known(2**62) + self._draw(own.shape))
        return self._unmasked(longs.of(masked), 2**62, masked)

    def _unmasked(self, masked: Longs, offset: int, top: Words) -> Longs:
        own = longs.subtract(longs.constant(0), self._dealt(masked.shape, LONG))
        own["high"] += self._dealt(masked.shape) * (1 - (top >> 63))
        if self.party.first:
            return longs.add(own, longs.subtract(masked, longs.constant(offset)))
        return own

    def least(self, scores: Words, counted: Words) -> Words:
        """Row j holds `counted[j]` at the place of column j's first least score, and else 0."""
        (best, *rivals), wins = scores, []
        for score in rivals:
            wins.append(self.negative(score - best))
            best = best + self.times(wins[-1], score - best)
        # The last to beat all before it is the least.
        places = []
        for won in reversed(wins):
            places.append(self.times(won, counted))
            counted = counted - places[-1]
        return np.stack([counted, *places[::-1]], 1)

    def permuted(self, own: Words, chooser: str, wanted: Ints | None) -> Words:
        """Rows in the order that one holder wants, and that the others do not learn."""
        party = self.party
        order(party, "shuffle", own.shape, party.holders.index(chooser))
        if wanted is None:
            party.send(chooser, "rows", own - self._draw(own.shape))
            rest = party.receive(chooser, "rest", (len(own),)).view(np.int64)
            return np.asarray(self._dealt(own.shape)[rest])
        random = np.argsort(self._draw((len(own),)), kind="stable")
        rest = inverse(random)[wanted]
        for peer in party.others:
            party.send(peer, "rest", rest)
            own = own + party.receive(peer, "rows", own.shape)
        return np.asarray(own[wanted] + self._dealt(own.shape)[rest])

    def _dealt(self, shape: Shape, sharing: Sharing = ADDED) -> Words:
        if self.party.name == self.party.holders[-1]:
            return sharing.taken(partial(self.party.receive, self._dealer, DEALT), shape)
        return sharing.taken(self._draw, shape)

    def product(self, kind: str, left: Words, right: Words) -> Words:
        """Beaver's method, for any product that distributes over the sharing."""
        multiply, sharing = PRODUCTS[kind]
        add, subtract, _ = sharing
        order(self.party, "product", kind, left.shape, right.shape)
        left_mask, right_mask = (sharing.taken(self._draw, x.shape) for x in (left, right))
        both = np.concatenate([subtract(left, left_mask), subtract(right, right_mask)], axis=None)
        both = self.open(both, sharing)
        left, right = both[: left.size].reshape(left.shape), both[left.size :].reshape(right.shape)
        factor = add(right_mask, right) if self.party.first else right_mask
        own = add(multiply(left, factor), multiply(left_mask, right))
        return np.asarray(add(own, self._dealt(own.shape, sharing)))

    def _masked_bits(self, own: Words) -> tuple[Words, Words]:
        """The bits of the numbers plus a mask, and shares of the mask's bits."""
        order(self.party, "bits", len(own))
        masked = bit_planes(self.open(own + self._draw(own.shape)))
        return masked, self._dealt(masked.shape)

    def _as_numbers(self, bits: Words, count: int) -> Words:
        order(self.party, "coins", count)
        flipped = unpacked(self.open(bits ^ self._draw((packed_width(count),)), XORED), count)
        return self.known(flipped) + (1 - 2 * flipped) * self._dealt((count,))


def inverse(permutation: Ints) -> Ints:
    places = np.empty_like(permutation)
    places[permutation] = np.arange(len(permutation))
    return places
