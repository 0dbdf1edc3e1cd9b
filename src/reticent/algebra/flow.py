"""Which results may be shared. Whatever no rule here vouches for is private."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from reticent.algebra.kinds import has_guarantee, wants_whole
from reticent.algebra.outside import outside_data
from reticent.algebra.settings import unsettled
from reticent.algebra.sources import SOURCE
from reticent.algebra.steps import GIVEN, Body, Step, found, walk
from reticent.algebra.units import obstacle, unit_of


@dataclass(frozen=True)
class Standing:
    """Private if a step is at fault; else protected if it has origins; else public."""

    origins: Mapping[str, Step] = field(default_factory=dict)
    """The protecting steps that the value was computed from."""
    fault: Step | None = None
    why: str = ""

    @property
    def public(self) -> bool:
        return self.fault is None and not self.origins

    @property
    def protected(self) -> bool:
        return self.fault is None and bool(self.origins)

    @property
    def raw(self) -> bool:
        """Private for the plain reason that nothing has protected it yet."""
        return self.fault is not None and not self.origins


def standings(*roots: Step) -> dict[str, Standing]:
    known: dict[str, Standing] = {}
    for step in walk(roots):
        known[step.key] = _standing(step, known)
    return known


def _standing(step: Step, known: Mapping[str, Standing]) -> Standing:
    if step.operator is GIVEN:
        # The loop answers for its variables: what fills them is among its own inputs.
        return Standing()
    if step.operator is SOURCE:
        why = "is private, and no step protects it"
        return Standing() if step["public"] else Standing({}, step, why)
    inputs = [known[earlier.key] for earlier in step.inputs]
    origins = {key: origin for each in inputs for key, origin in each.origins.items()}
    if step.operator.protects and known[step.data.key].raw:
        return _protecting(step, known)
    faulty = [each for each in inputs if each.fault]
    if earlier := next((each for each in faulty if not each.raw), None):
        return Standing(origins, earlier.fault, earlier.why)
    if faulty and origins:
        return Standing(origins, step, "mixes a protected result with private data")
    if faulty:
        return faulty[0]
    if len(origins) > 1 and any(o.operator.flow != "differential" for o in origins.values()):
        why = "combines different protected versions, which together can undo each other"
        return Standing(origins, step, why)
    if doubt := next(_doubts(step, known), None):
        return Standing(origins, step, doubt)
    return Standing(origins)


def _protecting(step: Step, known: Mapping[str, Standing]) -> Standing:
    own = {step.key: step}
    if not all(known[other.key].public for other in step.inputs[1:]):
        return Standing(own, step, "has a setting that was computed from data")
    # The matrices of a mask are its method, and the attacks are run on what they produce.
    if step.operator.flow != "informal" and (doubt := next(_opaque(step), None)):
        return Standing(own, step, doubt)
    # The only files that the library's protecting steps take are hierarchies and ledgers.
    if not step.operator.ours and (doubt := next(outside_data(step), None)):
        return Standing(own, step, doubt)
    alone = step.operator.flow == "differential"
    role = partial(_role, known=known)
    if blocked := obstacle(step.data, unit_of(step), role, alone=alone, shown=True):
        return Standing(
            own, blocked[0], f"{blocked[1]}, so it cannot come before {step.operator.name}"
        )
    return Standing(own)


def _role(step: Step, known: Mapping[str, Standing]) -> str:
    standing = known[step.key]
    if standing.public:
        return "public"
    return "raw" if standing.raw and not any(_doubts(step, known)) else "doubtful"


def _doubts(step: Step, known: Mapping[str, Standing]) -> Iterator[str]:
    """Ways in which a step may know more than its inputs show."""
    if step.operator is SOURCE:
        return
    if step.operator.flow == "private":
        yield (
            "reads what is only for the holder"
            if step.operator.ours
            else 'may read anything; if it uses only its arguments, declare flow="derives"'
        )
    yield from _opaque(step)
    yield from outside_data(step)
    trusted = step.operator.ours and not step.operator.reads_evidence
    for name, value in step.arguments.items():
        hint = step.operator.hints.get(name)
        for earlier in () if trusted else found(value, Step):
            noisy = all(
                o.operator.flow == "differential" for o in known[earlier.key].origins.values()
            )
            whole = earlier is not value or wants_whole(hint, earlier.gives)
            if has_guarantee(earlier.gives) and whole and not noisy:
                yield f"takes the whole {earlier.gives.__name__}, of which only the table may leave"


def _opaque(step: Step) -> Iterator[str]:
    for name, value in step.arguments.items():
        for other in unsettled(value):
            if not isinstance(other, Step | Body):
                yield f"is given a {type(other).__name__} as {name}, which may hold private data"
