"""Working out steps: each once, and a protecting one never twice over the same data."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import TYPE_CHECKING, Any

import polars as pl

from reticent.algebra import kinds
from reticent.algebra.flow import standings
from reticent.algebra.large_steps import on_large
from reticent.algebra.sources import SOURCE, as_frame, stamp
from reticent.algebra.steps import Body, Step, mapped, walk
from reticent.core.errors import InputError, PrivacyError, SignatureError
from reticent.engine.large import Large
from reticent.io.load import Frame

if TYPE_CHECKING:
    from reticent.algebra.store import Keeper, Store


@dataclass(frozen=True, eq=False)
class Runner:
    keeper: "Keeper | None" = None
    values: dict[str, Any] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    """What each step took, without the steps before it."""
    outer: "Runner | None" = None
    variables: frozenset[str] = frozenset()
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    locks: dict[str, Lock] = field(default_factory=dict)

    def value(self, step: Step) -> Any:
        if self.outer and not step.free & self.variables:
            return self.outer.value(step)
        with self._lock(step.key):
            if step.key not in self.values:
                work = self._recalled if step.operator.protects else self._got
                self.values[step.key] = work(step)
            return self.values[step.key]

    def _lock(self, key: str) -> Lock:
        return self.locks.setdefault(key, Lock())

    def table(self, step: Step) -> Any:
        """A step's value as a user gets it: a source is read."""
        return self._frame(step) if step.operator is SOURCE else self.value(step)

    def _recalled(self, step: Step) -> Any:
        before = walk([step])
        if any(each.operator.flow == "private" for each in before):
            return self._got(step)
        state = stamp(before)
        if step.memory.get("stamp") != state:
            step.memory.update(value=self._got(step), stamp=state)
        elif self.keeper:
            self.keeper.keep(step, step.memory["value"], 0.0)
        return step.memory["value"]

    def _got(self, step: Step) -> Any:
        if self.keeper and (stored := self.keeper.recall(step)) is not None:
            return stored
        arguments = {
            name: self._argument(step.operator.hints.get(name), given)
            for name, given in step.arguments.items()
            if name not in step.operator.unread
        }
        start = time.perf_counter()
        try:
            value = _called(step, arguments)
        except InputError:
            if not step.written:
                raise
            value = _called(step, arguments | dict(step.written))
            step = replace(step, arguments={**step.arguments, **step.written}, written={})
        self.seconds[step.key] = time.perf_counter() - start
        if self.keeper:
            self.keeper.keep(step, value, self.seconds[step.key])
        return value

    def _argument(self, hint: Any, given: Any) -> Any:
        if isinstance(given, Body):
            return self._function(given)
        if not isinstance(given, Step):
            return mapped(given, Step, self._plain)
        if given.operator is SOURCE:
            return self.value(given) if Frame in kinds.members(hint) else self._frame(given)
        value = self.value(given)
        whole = kinds.wants_whole(hint, given.gives)
        return value if whole or kinds.kind_of(given.gives) != kinds.TABLE else _table_of(value)

    def _plain(self, step: Step) -> Any:
        value = self.table(step)
        return _table_of(value) if kinds.kind_of(step.gives) == kinds.TABLE else value

    def _frame(self, source: Step) -> pl.DataFrame:
        data = self.value(source)
        with self._lock(source.key):
            if source.key not in self.frames:
                self.frames[source.key] = as_frame(data)
        return self.frames[source.key]

    def _function(self, body: Body) -> Callable[..., Any]:
        def call(*values: Any) -> Any:
            bound = {
                variable.key: _table_of(value) if variable.gives is pl.DataFrame else value
                for variable, value in zip(body.variables, values, strict=True)
            }
            inner = Runner(None, bound, {}, self, frozenset(bound), self.frames)
            return inner._plain(body.result)

        return call


def runner_for(roots: Sequence[Step], store: "Store | None") -> Runner:
    if store is None:
        return Runner()
    from reticent.algebra.store import Keeper, Store

    if not isinstance(store, Store):
        raise InputError('store must be an rt.Store, such as rt.Store("results").')
    runner: Runner = Runner(Keeper(store, roots, lambda step: runner.value(step)))
    return runner


def _called(step: Step, arguments: dict[str, Any]) -> Any:
    if step.operator is not SOURCE and any(isinstance(at, Large) for at in arguments.values()):
        return on_large(step.operator, arguments)
    return step.operator.function(**arguments)


def _table_of(value: Any) -> Any:
    return value if isinstance(value, pl.DataFrame | Large) else value.table


def require_runnable(*roots: Step) -> None:
    """Refuse, before any budget is spent, noise that would not mean what its guarantee says."""
    if any(root.free for root in roots):
        raise SignatureError("A plan that a loop hands to its steps cannot be run outside it.")
    noisy = [step for step in walk(roots) if step.operator.flow == "differential"]
    known = standings(*noisy)
    for step in noisy:
        if (standing := known[step.key]).fault:
            raise PrivacyError(
                f"Nothing was spent: the step {standing.fault.operator.name} {standing.why}. "
                "Before a differentially private step, use only steps that act within one "
                "person's rows, with public settings."
            )
