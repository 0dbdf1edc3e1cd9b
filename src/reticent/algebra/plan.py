"""`rt.source` and `rt.Plan`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reticent.algebra.building import build, followers
from reticent.algebra.flow import standings
from reticent.algebra.rewrites import optimized
from reticent.algebra.running import require_runnable, runner_for
from reticent.algebra.sources import source_step
from reticent.algebra.steps import Step, mapped
from reticent.core.errors import InputError, SignatureError

if TYPE_CHECKING:
    from reticent.algebra.sharing import Shared
    from reticent.algebra.store import Store
    from reticent.handover.policy import PolicyLike
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Steps that are checked when they are added, and run when asked. Start with `rt.source`."""

    step: Step

    def pipe(self, operator: Callable[..., Any], /, *values: Any, **named: Any) -> "Plan":
        """This plan, then `operator(result, *values, **named)`. Any argument may be a plan.

        Raises:
            SignatureError: The step cannot follow. The message says what could.
        """
        values, named = mapped(((self, *values), named), Plan, lambda plan: plan.step)
        return Plan(build(operator, values, named, _traced))

    @property
    def protected(self) -> bool:
        """Whether a guarantee, formal or not, covers the result."""
        return standings(self.step)[self.step.key].protected

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The result's columns, where they are known without running."""
        return self.step.columns

    def followers(self) -> list[str]:
        """The names of the operators that can take this plan's result."""
        return followers(self.step.gives)

    def explain(self, *, optimize: bool = True) -> str:
        """Each step with its signature and guarantee, and what the optimizer did."""
        from reticent.algebra.explaining import as_text

        if not optimize:
            return as_text(self.step)
        (step,), notes = optimized([self.step])
        done = ["Optimized:", *(f"  - {note}" for note in notes)] if notes else []
        return "\n".join([as_text(step), *done])

    def plot(self, *, optimize: bool = True) -> "Chart":
        """The steps as a figure, coloured by what may be shared."""
        from reticent.algebra.drawing import drawn

        return drawn(self._to_run(optimize))

    def run(self, *, optimize: bool = True, store: "Store | None" = None) -> Any:
        """The result, for the data's holder. A `store` keeps results, and gives them back."""
        require_runnable(self.step)
        step = self._to_run(optimize)
        return runner_for([step], store).table(step)

    def share(
        self,
        out_dir: str | PathLike[str],
        *,
        accept: str | None = None,
        policy: "PolicyLike | None" = None,
        recipient: str | None = None,
        purpose: str | None = None,
        format: str = "csv",
        force: bool = False,
        store: "Store | None" = None,
    ) -> "Shared":
        """Write the result to `share/`, and the evidence to `internal/`, if it is protected.

        Args:
            out_dir: The folder to write to.
            accept: The reason to share a result that has no formal guarantee.
            policy: One or more policies that must allow it.
            recipient: Who gets it, for the policy.
            purpose: Why, for the policy.
            format: "csv", "tsv", "csv.gz", "tsv.gz", "parquet" or "xlsx".
            force: Replace what is already in `out_dir`.
            store: As for `run`.

        Raises:
            PrivacyError: The result is private (the message names the step at fault), or the
                policy refuses it.
        """
        from reticent.algebra.sharing import Request, share

        request = Request(Path(out_dir), accept, policy, recipient, purpose, format, force)
        return share(self.step, request, store)

    def _to_run(self, optimize: bool) -> Step:
        return optimized([self.step])[0][0] if optimize else self.step

    def __repr__(self) -> str:
        return self.explain(optimize=False)


def _traced(function: Callable[..., Any], variables: Sequence[Step]) -> Step:
    return step_of(function(*map(Plan, variables)), "The function that a loop repeats")


def step_of(plan: object, maker: str) -> Step:
    if not isinstance(plan, Plan):
        raise SignatureError(f"{maker} must return a plan, not {type(plan).__name__}.")
    return plan.step


def source(
    data: Any,
    *,
    person: str | None = None,
    one_row_per_person: bool = False,
    public: str | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> Plan:
    """Start a plan. The data is private.

    Args:
        data: A file, a folder of graphs, a frame, or lists such as baskets.
        person: The column that identifies a person. Later steps are told of it.
        one_row_per_person: State this instead if nobody has two rows.
        public: The reason why anyone may see this data, such as a published list of codes.
        missing: Texts that mean a missing value, besides the empty one.
        sheet: The sheet of a workbook to read.
    """
    if person is not None and (one_row_per_person or not isinstance(person, str)):
        raise InputError("Give person, the name of a column, or one_row_per_person, not both.")
    if public is not None and not (isinstance(public, str) and public.strip()):
        raise InputError('public must give a reason in words, such as "a published code list".')
    step = source_step(
        data,
        person=person,
        one_row_per_person=one_row_per_person is True,
        public=public,
        missing=missing,
        sheet=sheet,
    )
    step.require_columns(step, step.named())
    return Plan(step)
