"""Policies: which recipient may get which columns, for which purpose, under which guarantee."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.limits import MAX_POLICY_RULES
from reticent.core.text import folded_name
from reticent.io.settings import read_toml, validated

ANY = "*"
_ROUNDING = 1 + 1e-12
"""Budgets of 0.1 and 0.2 are within a limit of 0.3."""

Names: TypeAlias = Annotated[
    list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


@dataclass(frozen=True)
class Protection:
    """How strong a guarantee is. With none of k, epsilon and min_count, it is not formal."""

    k: int | None = None
    quasi: tuple[str, ...] = ()
    distinct_l: Mapping[str, float] = field(default_factory=dict)
    t: Mapping[str, float] = field(default_factory=dict)
    exceptions: bool = False
    """Whether an objection to the release was overruled with `accept`."""
    epsilon: float | None = None
    delta: float = 0.0
    min_count: int | None = None

    @classmethod
    def of_classes(
        cls, k: int, quasi: Iterable[str], rules: Iterable[tuple[str, str, float]], exceptions: bool
    ) -> Self:
        """`rules` are a column, a model and its l or t. Every l model implies as many values."""
        distinct_l: dict[str, float] = {}
        t: dict[str, float] = {}
        for column, model, bound in rules:
            if model == "t":
                t[column] = min(bound, t.get(column, 1))
            else:
                distinct_l[column] = max(bound, distinct_l.get(column, 1))
        return cls(k, tuple(quasi), distinct_l, t, exceptions)

    def __str__(self) -> str:
        if self.k is not None:
            parts = [f"k = {self.k}" + (f" on {listed(self.quasi)}" if self.quasi else "")]
            parts += [f"distinct_l = {l:g} on {name!r}" for name, l in self.distinct_l.items()]
            parts += [f"t = {t:g} on {name!r}" for name, t in self.t.items()]
            return ", ".join(parts + ["with accepted exceptions"] * self.exceptions)
        if self.epsilon is not None:
            return f"epsilon = {self.epsilon:g}, delta = {self.delta:g}"
        if self.min_count is not None:
            return f"cells of at least {self.min_count} people"
        return "no formal guarantee"


@dataclass(frozen=True)
class Action:
    """Giving something to someone."""

    recipient: str
    purpose: str
    columns: tuple[str, ...]
    protection: Protection

    def __str__(self) -> str:
        return (
            f"{self.recipient!r} gets {listed(self.columns) or 'a count'} for {self.purpose!r} "
            f"with {self.protection}"
        )


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Allow(_Settings):
    """One `[[allow]]`. Its guarantees are alternatives: meeting one is enough."""

    recipients: Annotated[Names, Field(min_length=1)]
    purposes: Annotated[Names, Field(min_length=1)]
    columns: Names
    k: Annotated[int, Field(ge=1)] | None = None
    quasi: Names = []
    distinct_l: dict[str, Annotated[int, Field(ge=2)]] = {}
    t: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    exceptions: bool = False
    epsilon: Annotated[float, Field(gt=0)] | None = None
    delta: Annotated[float, Field(ge=0, lt=1)] = 0.0
    min_count: Annotated[int, Field(ge=1)] | None = None
    informal: bool = False

    @model_validator(mode="after")
    def _states_a_guarantee(self) -> Self:
        formal = (self.k, self.epsilon, self.min_count) != (None, None, None)
        if formal == self.informal:
            raise ValueError("Give one or more of k, epsilon and min_count, or informal = true.")
        if self.k is None and (self.quasi or self.distinct_l or self.t or self.exceptions):
            raise ValueError("quasi, distinct_l, t and exceptions belong to k. Add k.")
        if self.epsilon is None and self.delta:
            raise ValueError("delta belongs to epsilon. Add epsilon.")
        if ANY in [*self.distinct_l, *self.t]:
            raise ValueError("distinct_l and t take the names of columns, not *.")
        named = [name for name in (*self.quasi, *self.distinct_l, *self.t) if name != ANY]
        if unknown := outside(named, self.columns):
            raise ValueError(f"{listed(unknown)} is not among this rule's columns.")
        return self

    def objections(self, action: Action) -> list[str]:
        """What keeps this rule from covering the action's columns and guarantee."""
        extra = outside(action.columns, self.columns)
        found = [f"it does not list {listed(extra)}"] if extra else []
        return found if self.informal else found + self._shortfalls(action)

    def _shortfalls(self, action: Action) -> list[str]:
        has = action.protection
        if has.k is not None and self.k is not None:
            short = has.k < self.k
            return [f"k must be at least {self.k}"] * short + self._class_shortfalls(action)
        if has.epsilon is not None and self.epsilon is not None:
            limits = (("epsilon", has.epsilon, self.epsilon), ("delta", has.delta, self.delta))
            return [
                f"{n} must be at most {most:g}" for n, x, most in limits if x > most * _ROUNDING
            ]
        if has.min_count is not None and self.min_count is not None:
            short = has.min_count < self.min_count
            return [f"min_count must be at least {self.min_count}"] * short
        least = {"k": self.k, "epsilon": self.epsilon, "min_count": self.min_count}
        return ["it needs " + " or ".join(f"{n} = {at:g}" for n, at in least.items() if at)]

    def _class_shortfalls(self, action: Action) -> list[str]:
        has = action.protection
        found = ["it allows no exception by `accept`"] * (has.exceptions and not self.exceptions)
        quasi = set(map(folded_name, has.quasi))
        has_l, has_t, least_l, most_t = map(
            _folded, (has.distinct_l, has.t, self.distinct_l, self.t)
        )
        for column in action.columns:
            name = folded_name(column)
            if name not in quasi and not outside([column], self.quasi):
                found.append(f"{column!r} must be a quasi-identifier")
            if has_l.get(name, 1) < least_l.get(name, 1):
                found.append(f"{column!r} needs distinct_l = {least_l[name]:g}")
            if has_t.get(name, 1) > most_t.get(name, 1):
                found.append(f"{column!r} needs t = {most_t[name]:g}")
        return found


class Policy(_Settings):
    """What is not allowed is refused. `a & b` allows just what both allow."""

    format_version: Literal[1] = 1
    never: Names = []
    allow: Annotated[list[Allow], Field(max_length=MAX_POLICY_RULES)] = []

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        return validated(cls, read_toml(path), Path(path).name)

    def __and__(self, other: "Policy") -> "Policy":
        pairs = (_stricter(a, b) for a in self.allow for b in other.allow)
        rules = list(islice(filter(None, pairs), MAX_POLICY_RULES + 1))
        if len(rules) > MAX_POLICY_RULES:
            raise InputError(f"Together the policies have more than {MAX_POLICY_RULES:,} rules.")
        return Policy(never=[*self.never, *outside(other.never, self.never)], allow=rules)

    def objections(self, action: Action) -> list[str]:
        """Why the action is refused; nothing if it is allowed."""
        if barred := [name for name in action.columns if not outside([name], self.never)]:
            return [f"{listed(barred)} may never be used"]
        theirs = {
            number: rule
            for number, rule in enumerate(self.allow, 1)
            if not outside([action.recipient], rule.recipients)
        }
        if not theirs:
            return [f"no rule names the recipient {action.recipient!r}"]
        found = {
            number: rule.objections(action)
            for number, rule in theirs.items()
            if not outside([action.purpose], rule.purposes)
        }
        if not found:
            return [f"no rule for this recipient names the purpose {action.purpose!r}"]
        if not all(found.values()):
            return []
        return [f"rule {number}: {'; '.join(reasons)}" for number, reasons in found.items()]


PolicyLike: TypeAlias = Policy | str | PathLike[str] | Sequence[Policy | str | PathLike[str]]


def policy_of(given: PolicyLike) -> Policy:
    """One policy from one or several, each a `Policy` or its file."""
    several: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if not several or not all(isinstance(one, Policy | str | PathLike) for one in several):
        raise InputError("A policy is a TOML file or an rt.Policy, or a list of them.")
    return reduce(Policy.__and__, (p if isinstance(p, Policy) else Policy.read(p) for p in several))


def enforce(
    policy: PolicyLike,
    recipient: str | None,
    purpose: str | None,
    columns: Iterable[str],
    protection: Protection,
) -> dict[str, Any]:
    """Refuse what the policy does not allow; otherwise give the facts for a manifest."""
    rules = policy_of(policy)
    if not all(isinstance(word, str) and word.strip() for word in (recipient, purpose)):
        raise InputError(
            "A policy needs to know who gets this and why: give recipient and purpose."
        )
    action = Action(str(recipient), str(purpose), tuple(dict.fromkeys(columns)), protection)
    if objections := rules.objections(action):
        raise PrivacyError("\n  - ".join([f"The policy refuses that {action}:", *objections]))
    return {"allowed": str(action), **rules.model_dump(exclude_defaults=True)}


def outside(names: Iterable[str], allowed: Sequence[str]) -> list[str]:
    """The names that a list does not cover, whatever their case or spacing."""
    known = set(map(folded_name, allowed))
    return [] if ANY in allowed else [name for name in names if folded_name(name) not in known]


def _folded(bounds: Mapping[str, float]) -> dict[str, float]:
    return {folded_name(name): bound for name, bound in bounds.items()}


def _stricter(a: Allow, b: Allow) -> Allow | None:
    """The rule that allows just what both do, unless that is nothing."""

    def common(ours: list[str], theirs: list[str]) -> list[str]:
        return theirs if ANY in ours else [name for name in ours if not outside([name], theirs)]

    scope = {
        key: common(getattr(a, key), getattr(b, key))
        for key in ("recipients", "purposes", "columns")
    }
    if not (scope["recipients"] and scope["purposes"]):
        return None
    a, b = (b if a.informal else a), (a if b.informal else b)
    least: dict[str, Any] = {"informal": True} if a.informal else {}
    if a.k and b.k:
        quasi = [*a.quasi, *outside(b.quasi, a.quasi)]
        least |= {"k": max(a.k, b.k), "exceptions": a.exceptions and b.exceptions}
        least["quasi"] = common(quasi, scope["columns"])
        for key, stricter in (("distinct_l", max), ("t", min)):
            bounds = [*getattr(a, key).items(), *getattr(b, key).items()]
            least[key] = {
                name: stricter(at for other, at in bounds if not outside([other], [name]))
                for name, _ in bounds
                if not outside([name], scope["columns"])
            }
    if a.epsilon and b.epsilon:
        least |= {"epsilon": min(a.epsilon, b.epsilon), "delta": min(a.delta, b.delta)}
    if a.min_count and b.min_count:
        least["min_count"] = max(a.min_count, b.min_count)
    return Allow.model_validate(scope | least) if least else None
