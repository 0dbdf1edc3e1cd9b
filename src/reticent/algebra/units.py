"""Following the person through a plan, so that a protecting step counts people and not copies."""

from collections.abc import Callable, Iterable

from reticent.algebra.operators import Reach
from reticent.algebra.sources import SOURCE
from reticent.algebra.steps import Step
from reticent.core.text import folded_name


def among(columns: Iterable[str]) -> Callable[[str], bool]:
    """A test for these names, whatever their case or spacing."""
    known = set(map(folded_name, columns))
    return lambda name: folded_name(name) in known


def is_among(person: str | None, columns: Iterable[str]) -> bool:
    return person is not None and among(columns)(person)


def unit_of(step: Step) -> str | None:
    """The column by which a protecting step counts people; None for one row each."""
    person = step["ledger"].schema.person if step["ledger"] else step["person"]
    return person if isinstance(person, str) else None


def declared(step: Step) -> dict[str, object]:
    """What the source that a step's rows come from says of people, as arguments."""
    while step.operator is not SOURCE:
        if step.operator.protects or not isinstance(step.data, Step):
            return {}
        step = step.data
    return {key: step[key] for key in ("person", "one_row_per_person") if step[key]}


def reach(step: Step, person: str | None) -> Reach:
    rows = step.operator.rows
    return rows(step, person) if callable(rows) else rows


def obstacle(
    last: Step, person: str | None, role: Callable[[Step], str], *, alone: bool, shown: bool
) -> tuple[Step, str] | None:
    """The step that keeps these rows from being people's own, each once, and why.

    `role` calls a step "public", "raw" or "doubtful". With `alone`, no person's rows may even
    depend on another's. With `shown`, their labels are to be shared.
    """
    waiting, seen = [(last, False)], set()
    while waiting:
        step, whole = waiting.pop()
        if (step.key, whole) in seen:
            continue
        seen.add((step.key, whole))
        if role(step) != "raw":
            return step, "adds rows or values that are not known to be each person's own"
        if step.operator is SOURCE:
            if step["person"] and not is_among(person, [step["person"]]):
                return step, f"says that people are told apart by {step['person']!r} instead"
            continue
        if (how := reach(step, person)) == "carried":
            how = "own" if whole else "mixed"
        if how == "mixed" or not isinstance(step.data, Step):
            return step, "may repeat a person's rows, or mix those of different people"
        if shown and how == "extremes":
            return step, "has edges that give away the extreme values unless you set `edges`"
        if alone and how not in ("own", "both"):
            return step, "lets one person's rows depend on other people's"
        waiting.append((step.data, step.operator.hints[step.operator.first] is step.data.gives))
        for other in () if how == "drops" else step.inputs[1:]:
            if how == "both" and other is step["other"]:
                if role(other) == "public":
                    return step, "adds public rows, which would be counted as people"
                waiting.append((other, False))
            elif role(other) != "public":
                return step, "uses a table, a setting or a model that is not public"
    return None
