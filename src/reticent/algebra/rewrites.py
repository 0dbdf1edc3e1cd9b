"""The optimizer. It moves only steps that it knows by name, so never across a protecting one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import filterfalse
from numbers import Real
from operator import and_
from typing import Any

from reticent.algebra.conditions import Condition
from reticent.algebra.library import operator_of
from reticent.algebra.ops.patterns import SUPPORTS, at_least, select_patterns
from reticent.algebra.ops.relational import aggregate, difference, join, project, select, union
from reticent.algebra.steps import Step, rewritten, walk
from reticent.algebra.units import among
from reticent.core.errors import listed


def optimized(roots: Sequence[Step]) -> tuple[list[Step], list[str]]:
    """Steps that give the same values, and what was done to them."""
    notes: list[str] = []
    steps = list(roots)
    for rule in (_Pass.selection, _Pass.projection, _Pass.constraints):
        steps = _Pass(steps, notes).apply(rule)
    steps = _shared_supports(steps, notes)
    uses = _uses(steps)
    shared = [s.operator.name for s in walk(steps) if uses[s.key] > 1 and s.inputs]
    notes += [f"{name} runs once for all the steps that need it" for name in shared]
    return steps, list(dict.fromkeys(notes))


def _uses(roots: Sequence[Step]) -> Counter[str]:
    inputs = (earlier.key for step in walk(roots) for earlier in step.inputs)
    return Counter([*inputs, *{root.key for root in roots}])


@dataclass(frozen=True)
class _Pass:
    roots: list[Step]
    notes: list[str]
    shared: set[str] = field(default_factory=set)
    """Steps that several others need. Changing one for some of them would repeat its work."""

    def apply(self, rule: Any) -> list[Step]:
        uses = _uses(self.roots)

        def one(written: Step, step: Step) -> Step:
            changed: Step = rule(self, step)
            if uses[written.key] > 1:
                self.shared.add(changed.key)
            return changed

        return rewritten(self.roots, one)

    def selection(self, step: Step) -> Step:
        if not step.calls(select) or (below := step.data).key in self.shared:
            return step

        def on(data: Step, parts: Sequence[Condition]) -> Step:
            return self.selection(step.but(data=data, where=reduce(and_, parts))) if parts else data

        parts, left, right = step["where"].parts(), [], []
        if below.calls(project) or below.calls(difference):
            left = list(parts)
        elif below.calls(union):
            left = right = list(parts)
        elif below.calls(aggregate):
            left = _about(parts, below.named("by"))
        elif below.calls(join) and (ours := below.data.columns) is not None:
            left = _about(parts, ours)
            if below["how"] == "inner":
                theirs = list(filterfalse(among(ours), below["other"].columns or ()))
                right = _about(parts, theirs)
        if not (left or right):
            return step
        self.notes.append(f"select runs before {below.operator.name}")
        sides = {"other": on(below["other"], right)} if right else {}
        moved = below.but(data=on(below.data, left), **sides)
        rest = [part for part in parts if not any(part is gone for gone in (*left, *right))]
        return step.but(data=moved, where=reduce(and_, rest)) if rest else moved

    def projection(self, step: Step) -> Step:
        if not (step.calls(aggregate) or (step.calls(project) and step["columns"] is not None)):
            return step
        narrow = self._through(step.data, step.named())
        return step if narrow is step.data else step.but(data=narrow)

    def _through(self, step: Step, needed: list[str]) -> Step:
        """A step that gives at least the needed columns, from narrower inputs where it can."""
        if step.key in self.shared or not needed:
            return step
        if step.calls(select):
            sides = {"data": self._narrow(step.data, [*needed, *step.named()], step)}
        elif step.calls(union):
            sides = {side: self._narrow(step[side], needed, step) for side in ("data", "other")}
        elif step.calls(join) and step.columns is not None and not _clashes(step):
            wanted = [*needed, *step.named("on")]
            sides = {side: self._narrow(step[side], wanted, step) for side in ("data", "other")}
        else:
            return step
        if step.calls(union) and any(side.columns is None for side in sides.values()):
            return step
        return step if all(step[k] is side for k, side in sides.items()) else step.but(**sides)

    def _narrow(self, step: Step, needed: list[str], before: Step) -> Step:
        kept = list(filter(among(needed), step.columns or ()))
        if not kept or len(kept) == len(step.columns or ()):
            return step
        self.notes.append(f"unused columns are left out before {before.operator.name}")
        return Step(operator_of(project), {"data": self._through(step, kept), "columns": kept})

    def constraints(self, step: Step) -> Step:
        if not step.calls(select_patterns) or step.data.key in self.shared:
            return step
        miner = step.data
        if not is_monotone(miner):
            return step
        tighter: dict[str, Any] = {}
        for part in step["where"].parts():
            for name, bound in _bounds(miner, part):
                now = tighter.get(name, miner[name])
                if name == "containing":
                    tighter[name] = [*([now] if isinstance(now, str | int) else now), bound]
                elif now is None or (bound < now if name.startswith("max") else bound > now):
                    tighter[name] = bound
        if not tighter:
            return step
        self.notes.append(f"{miner.operator.name} is given {listed(tighter)} by select_patterns")
        written = {name: miner[name] for name in tighter}
        return step.but(patterns=replace(miner.but(**tighter), written=written))


def _about(parts: Sequence[Condition], columns: Sequence[str]) -> list[Condition]:
    return [part for part in parts if all(map(among(columns), part.columns()))]


def _clashes(step: Step) -> bool:
    """Whether leaving a column out of a join could change another's name."""
    ours, theirs, keys = list(step.data.columns or ()), step["other"].columns, step.named("on")
    return theirs is None or any(map(among(ours), filterfalse(among(keys), theirs)))


def is_monotone(step: Step) -> bool:
    """Whether this miner, given a higher support, finds a part of what it finds now."""
    mining = step.operator.mining
    if mining is None or len(step.inputs) > 1 or step["kind"] == "maximal":
        return False
    bounds = [step[name] for name in (*SUPPORTS, *mining.size[1:])]
    numbers = all(bound is None or _is_number(bound) for bound in bounds)
    given = any(step[name] is not None for name in SUPPORTS)
    return numbers and given and all(step[name] is None for name in mining.unless)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _bounds(miner: Step, part: Condition) -> Iterator[tuple[str, Any]]:
    """Settings under which the miner still finds all patterns that meet the condition."""
    mining, test, value = miner.operator.mining, part.test, part.value
    assert mining is not None
    size, least, most = mining.size
    if test == "has" and part.column == mining.items and isinstance(value, str):
        yield "containing", value
    if not _is_number(value):
        return
    lowest = math.floor(value) + 1 if test == ">" else math.ceil(value)
    if part.column == "count" and test in (">", ">=", "=="):
        yield "min_count", max(lowest, 1)
    if part.column == "support" and test in (">", ">=", "==") and 1e-8 < value <= 1:
        # The table's shares are rounded, and the miner's are exact.
        yield "min_support", round(value - 2e-9, 9)
    if part.column == size and miner["kind"] in (None, "frequent"):
        if test in (">", ">=", "=="):
            yield least, lowest
        if test in ("<", "<=", "=="):
            yield most, math.ceil(value) - 1 if test == "<" else math.floor(value)


def support_of(step: Step) -> tuple[str, Step] | None:
    """A miner's one parameter of support, and the miner without it."""
    given = [name for name in SUPPORTS if step[name] is not None]
    if not is_monotone(step) or len(given) != 1:
        return None
    value = step[given[0]]
    valid = value >= 1 and value == int(value) if given == ["min_count"] else 0 < value <= 1
    return (given[0], step.but(**{given[0]: None})) if valid else None


def _shared_supports(roots: list[Step], notes: list[str]) -> list[Step]:
    families = defaultdict(list)
    for step in walk(roots):
        if not step.written and (support := support_of(step)):
            families[support[0], support[1].key].append(step)
    lowest = {
        step.key: (name, min(each[name] for each in family))
        for (name, _), family in families.items()
        for step in family
    }

    def answered(written: Step, step: Step) -> Step:
        name, low = lowest.get(written.key, ("", None))
        if low is None or low == step[name]:
            return step
        notes.append(f"{step.operator.name} runs at its lowest {name} only, which answers the rest")
        return Step(operator_of(at_least), {"patterns": step.but(**{name: low}), name: step[name]})

    return rewritten(roots, answered)
