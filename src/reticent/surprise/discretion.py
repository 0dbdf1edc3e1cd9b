"""Releasing the most informative true patterns that leave a secret within a limit."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from reticent.core.arguments import require_choice
from reticent.core.arrays import Ints
from reticent.core.errors import PrivacyError
from reticent.core.guarantee import Guarantee
from reticent.report.words import count
from reticent.surprise.beliefs import Beliefs
from reticent.surprise.drawable import Drawable
from reticent.surprise.exposure import WORDS, Exposure, Limit, Secret

if TYPE_CHECKING:
    from reticent.report.figures import Chart

Strategy: TypeAlias = Literal["conceal", "offset", "both", "withhold"]
Pattern = TypeVar("Pattern")

_LEVELS = 16
_TRADEOFF = {
    "action": pl.String,
    "information": pl.Float64,
    "measure": pl.Float64,
    "information_if_open": pl.Float64,
    "measure_if_open": pl.Float64,
}


@dataclass(frozen=True, eq=False, repr=False)
class Discreet(Drawable):
    """`table` has the patterns to release, all true. The other fields are for the holder alone."""

    table: pl.DataFrame
    guarantee: Guarantee
    limit: Limit
    tradeoff: pl.DataFrame
    """A row for the prior and for each pattern considered: what was done, the bits released so
    far and the secret's measure; and the same two had every pattern been released as found."""
    beliefs: Beliefs[Any, Any]
    """The reader's, after the release."""

    @property
    def measure(self) -> float:
        return float(self.tradeoff["measure"][-1])

    def plot(self) -> "Chart":
        """The secret's measure against the information released. It is for the holder alone."""
        from reticent.report.figures import Chart
        from reticent.surprise.plotting import draw_tradeoff

        draw_tradeoff((chart := Chart()).panel(), self)
        return chart

    def summary(self) -> str:
        last = self.tradeoff.row(-1, named=True)
        return (
            f"{count(self.table.height, 'pattern')}, telling {last['information']:,.0f} bits. The "
            f"reader's {WORDS[self.limit.measure]} the secret is {self.measure:.3g}; with nothing "
            f"held back, it would be {last['measure_if_open']:.3g}.\n{self.guarantee}"
        )


@dataclass(frozen=True)
class Tactics(Generic[Pattern]):
    """What can be done with one type of pattern."""

    length: Callable[[Pattern], float]
    is_secret: Callable[[Pattern], bool]
    """Whether merely naming it, however weakly, would point at the secret."""
    weaker: Callable[[Any, Pattern], Iterable[Pattern]]
    offsets: Callable[[Any, Pattern], Iterable[Pattern]]
    """Given the beliefs after a pattern, true patterns that may lead away from the secret."""
    meaning: str
    """What a row of the table says, in words for the reader."""


class _Option(NamedTuple):
    action: str
    patterns: tuple[Any, ...]
    information: float
    beliefs: Beliefs[Any, Any]


def levels(low: int, high: int) -> list[int]:
    """Some whole numbers from `low` to `high`, evenly apart; all, if they are few."""
    return sorted({round(at) for at in np.linspace(low, high, _LEVELS)}) if low <= high else []


def mostly_in(members: Ints, secret: Ints) -> bool:
    return bool(2 * np.isin(members, secret).sum() > len(members))


def release(
    candidates: Iterable[Pattern],
    prior: Beliefs[Any, Any],
    readers: Sequence[Secret],
    tactics: Tactics[Pattern],
    describe: Callable[[Sequence[Pattern]], pl.DataFrame],
    *,
    limit: Limit,
    strategy: Strategy,
    top: int,
    aspect: str,
) -> Discreet:
    """Take each candidate as it is, or else in the most interesting form that keeps the limit.

    The limit holds for each of the `readers`, of whom the quickest to work out comes first.
    """
    require_choice("strategy", strategy, ("conceal", "offset", "both", "withhold"))
    before = [reader(prior) for reader in readers]

    @lru_cache(2 * len(readers))
    def exposed(at: int, beliefs: Beliefs[Any, Any]) -> Exposure:
        return readers[at](beliefs)

    def reading(beliefs: Beliefs[Any, Any]) -> float:
        return limit.worst(
            limit.reading(was, exposed(at, beliefs)) for at, was in enumerate(before)
        )

    def forms(pattern: Pattern) -> Iterable[_Option]:
        yield (whole := _told("released", _Option("", (), 0, beliefs), pattern))
        others = []
        if strategy in ("conceal", "both"):
            nothing = _Option("", (), 0, beliefs)
            others += [_told("concealed", nothing, one) for one in tactics.weaker(beliefs, pattern)]
        if strategy in ("offset", "both"):
            others += [
                _told("offset", whole, one) for one in tactics.offsets(whole.beliefs, pattern)
            ]
        yield from sorted(
            others, key=lambda o: -o.information / sum(map(tactics.length, o.patterns))
        )

    def acceptable(option: _Option) -> bool:
        if option.information <= 1 or any(map(tactics.is_secret, option.patterns)):
            return False
        for at, was in enumerate(before):
            now = exposed(at, option.beliefs)
            # A loose bound would let what was merely likely become certain.
            if np.greater(now.settled, was.settled).any():
                return False
            if not limit.allows(limit.reading(was, now)):
                return False
        return True

    if any(np.all(was.settled) for was in before):
        raise PrivacyError(f"The secret follows from the beliefs of {prior!r}.")
    if not limit.allows(level := reading(prior)):
        raise PrivacyError(
            f"The reader's {WORDS[limit.measure]} the secret is {level:.3g} before anything is "
            "released, which breaks the bound. Loosen it, or bound the gain."
        )
    beliefs, bits, taken = prior, 0.0, 0
    openly = _Option("", (), 0, prior)
    released: list[Pattern] = []
    rows = [("prior", 0.0, level, 0.0, level)]
    # The products are many and small: threads would only wait for each other.
    with threadpool_limits(1, "blas"):
        for pattern in islice(candidates, 2 * top + 3):
            chosen = (
                None
                if tactics.is_secret(pattern)
                else next(filter(acceptable, forms(pattern)), None)
            )
            action, all_told = chosen.action if chosen else "withheld", openly.beliefs is beliefs
            openly = _told("", openly, pattern)
            if chosen is not None:
                beliefs, bits, taken = chosen.beliefs, bits + chosen.information, taken + 1
                released += chosen.patterns
                level = reading(beliefs)
            if all_told and action == "released":
                openly = openly._replace(beliefs=beliefs)
            rows.append((action, bits, level, openly.information, reading(openly.beliefs)))
            if taken == top:
                break
    tradeoff = pl.DataFrame(rows, _TRADEOFF, orient="row")
    return Discreet(
        describe(released),
        _guarantee(limit, aspect, prior, tactics.meaning),
        limit,
        tradeoff,
        beliefs,
    )


def _told(action: str, earlier: _Option, pattern: Any) -> _Option:
    bits = earlier.information + earlier.beliefs.information(pattern)
    return _Option(action, (*earlier.patterns, pattern), bits, earlier.beliefs.update(pattern))


def _guarantee(limit: Limit, aspect: str, prior: Beliefs[Any, Any], meaning: str) -> Guarantee:
    """It travels with the patterns, so it does not say what the secret is about."""
    return Guarantee(
        ("Every pattern is true, and none settles the secret.", meaning, limit.promise(aspect)),
        unit="the holder's secret; nothing else that the patterns tell of people is limited",
        against=f"{prior!r}, and nothing else",
        assumptions=(
            "The reader takes patterns at face value, and adopts the nearest beliefs that fit, "
            "whether or not they work out what the patterns leave of the totals that they knew.",
            "The reader does not reason from how patterns were chosen. The choice depends on the "
            "secret, so what is missing may hint at it. This is not differential privacy.",
        ),
        formal=False,
    )
