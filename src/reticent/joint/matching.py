"""Tasks about what holders have in common, and about whose figure is the larger."""

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.limits import MAX_JOINT_KEY_BYTES, MAX_JOINT_TOTAL
from reticent.core.randomness import permutation
from reticent.joint import primitives
from reticent.joint.joining import key_counts, look_up
from reticent.joint.keys import Words
from reticent.joint.party import Party
from reticent.joint.reading import UNIT, Holding, keys_of
from reticent.joint.results import Outcome, Play
from reticent.joint.rings import WIDE
from reticent.joint.shares import Shares, words
from reticent.joint.statistics import own_totals, plain

_MILLIONTHS = 10**6
_MOST_COMPARED = 10**12


def _own_keys(holding: Holding) -> pl.Series:
    key = str(holding.job.key)
    return holding.table(key).column(key).values


def intersection(holding: Holding) -> Play:
    keys = _own_keys(holding)
    return lambda party: _listing(holding, primitives.intersection(party, keys))


def _listing(holding: Holding, keys: list[str]) -> Outcome:
    name = str(holding.job.key)
    return Outcome(pl.DataFrame({name: keys}, {name: pl.String}), {name: keys})


def intersection_size(holding: Holding) -> Play:
    keys = _own_keys(holding)

    def play(party: Party) -> Outcome:
        size = primitives.intersection_size(party, keys)
        party.opened[-1] = party.opened[-1]._replace(small_counts=int(0 < size < holding.job.k))
        return Outcome.row({"size": size})

    return play


def overlap(holding: Holding) -> Play:
    keys = list(primitives.distinct_keys(_own_keys(holding)))
    least = int(np.ceil(holding.job.threshold or 0))

    def play(party: Party) -> Outcome:
        shares = Shares(party)
        size = primitives.held_by_all(shares, keys).sum(keepdims=True)
        (below,) = shares.open_bits(shares.sign_bits(size - shares.known(least)), 1)
        party.note("whether the overlap reaches the threshold", 1)
        return Outcome.row({"reached": not below})

    return play


def scalar_product(holding: Holding) -> Play:
    name = _only_column(holding)
    own = holding.exact(holding.table(name), name).fill_null(0).to_list()
    if sum(value * value for value in own) > MAX_JOINT_TOTAL * UNIT**2:
        raise InputError(f"The squares of {name!r} add up to too much. Use a larger unit.")

    def play(party: Party) -> Outcome:
        total = primitives.dot(party, np.array(own, object), "product", WIDE)
        return Outcome.row({name: plain(total, UNIT**2)})

    return play


def comparison(holding: Holding) -> Play:
    own = _comparable(own_totals(holding))

    def play(party: Party) -> Outcome:
        above, below = primitives.compare(party, np.stack([own, -own]), decimals=0)
        first, second = party.holders
        larger = [first if a else second if b else None for a, b in zip(above, below, strict=True)]
        return Outcome.row(dict(zip(holding.job.columns, larger, strict=True)))

    return play


def _comparable(totals: list[int]) -> np.ndarray:
    """Totals in `UNIT`s as millionths, small enough for any two to be added or subtracted."""
    if max(map(abs, totals), default=0) > _MOST_COMPARED * UNIT:
        raise InputError(f"A total is above {_MOST_COMPARED:,}. Use a larger unit.")
    step = UNIT // _MILLIONTHS
    return np.array([(total + step // 2) // step for total in totals], np.int64)


def _only_column(holding: Holding) -> str:
    if len(holding.job.columns) != 1:
        raise InputError("For this task, `columns` must name exactly one column.")
    return holding.job.columns[0]


def alerts(holding: Holding) -> Play:
    """The keys whose evidence, over both holders, reaches the threshold; not who holds them."""
    key, name = str(holding.job.key), _only_column(holding)
    table = holding.table(key, name)
    entities = keys_of(table, key, unique=False)
    keys, totals = entities.values.to_list(), [0] * len(entities.values)
    for code, value in zip(entities.codes.tolist(), holding.exact(table, name), strict=True):
        totals[code] += value or 0
    if (long := entities.values.str.len_bytes() > MAX_JOINT_KEY_BYTES).any():
        raise InputError(
            f"{entities.where(long.arg_true()[0])} is longer than {MAX_JOINT_KEY_BYTES} bytes. "
            "Use a shorter key."
        )
    evidence = words(_comparable(totals))[:, None]
    texts = np.array([key.encode() for key in keys], f"S{MAX_JOINT_KEY_BYTES}")
    own = np.hstack([evidence, texts.view(np.uint64).reshape(-1, MAX_JOINT_KEY_BYTES // 8)])
    least = round((holding.job.threshold or 0) * _MILLIONTHS)
    spelled = primitives.distinct_keys(table.column(key).values)

    def play(party: Party) -> Outcome:
        shares = Shares(party)
        rows = _flagged(shares, keys, own, least)
        # After each holder's own shuffle, neither knows whose row stands where.
        for holder in party.holders:
            wanted = permutation(len(rows)) if holder == party.name else None
            rows = shares.permuted(rows, holder, wanted)
        passed = shares.open(rows[shares.open(rows[:, 0]) == 1, 1:])
        party.note("the keys that reach the threshold", len(passed))
        found = sorted(row.tobytes().rstrip(b"\0").decode() for row in passed)
        return _listing(holding, [spelled.get(key, key) for key in found])

    return play


def _flagged(shares: Shares, keys: list[str], own: Words, least: int) -> Words:
    """Shares of each holder's keys, each after a flag. A key of both is flagged once at most."""
    party, counts = shares.party, key_counts(shares, len(keys))
    first, second = party.holders
    left, right = (
        own if holder == party.name else np.zeros((counts[holder], own.shape[1]), np.uint64)
        for holder in party.holders
    )
    _, more = look_up(shares, keys, own[:, :1], counts=counts, asker=first, keeper=second)
    common, _ = look_up(shares, keys, own[:, :0], counts=counts, asker=second, keeper=first)
    totals = np.concatenate([left[:, 0] + more[:, 0], right[:, 0]])
    flags = shares.negative(shares.known(least - 1) - totals)
    flags[len(left) :] -= shares.times(flags[len(left) :], common)
    return np.column_stack([flags, np.vstack([left, right])[:, 1:]])
