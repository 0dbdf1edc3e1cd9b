"""The form of a case: a call of one function or command on generated input of any size."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from io import StringIO
from operator import attrgetter
from typing import Any

import reticent as rt
from benchmarks.cases.inputs import Inputs
from benchmarks.harness.run import BenchmarkError

ONE = {"one_row_per_person": True}
QUICK, USUAL, SLOW = 100_000, 20_000, 2_000
SMALL = 500

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


def given(*positional: Any, **keywords: Any) -> Arguments:
    return positional, keywords


@dataclass(frozen=True)
class Case:
    """`usual` is the size of the large input; it is 0 where a job has no size."""

    usual: int
    arguments: Callable[[Inputs], Any]
    """What it takes to make these is not timed."""
    through: Callable[..., Any] | None = None
    """Is given the function and the arguments, where a plain call would not do the work."""

    @property
    def small(self) -> int:
        return min(SMALL, self.usual // 2 or SMALL)

    def call(self, name: str, inputs: Inputs) -> Callable[[], Any]:
        """Make the arguments, and return the work that is timed. It is to be run once."""
        positional, keywords = self.arguments(inputs)

        def work() -> Any:
            # Looking a function up is what imports it.
            typed = name.startswith("reticent ")
            function = partial(_command, name) if typed else attrgetter(name[3:])(rt)
            if self.through:
                function = partial(self.through, function)
            with redirect_stdout(StringIO()):
                return _finished(function(*positional, **keywords), inputs)

        return work


def _command(name: str, *words: Any) -> None:
    from reticent.cli.app import run

    if status := run([*name.split()[1:], *map(str, words)]):
        raise BenchmarkError(f"{name} ended with status {status}.")


def _finished(value: Any, inputs: Inputs) -> Any:
    """Do the work that a result has put off."""
    if isinstance(value, Iterator):
        return list(value)
    if type(value).__name__ == "Plan":
        return value.run()
    if type(value).__name__ == "Chart":
        value.save(inputs.new(".png"))
    else:
        getattr(value, "table", None)  # It may be worked out on first use.
    return value


def on(usual: int, source: str, /, *more: Any, **keywords: Any) -> Case:
    """The first argument is the input of that name."""
    return Case(usual, lambda d: given(getattr(d, source), *more, **keywords))


def side_by_side(function: Any, *parties: Any) -> list[Any]:
    with ThreadPoolExecutor(len(parties)) as pool:
        return list(pool.map(lambda party: function(*party[0], **party[1]), parties))


def entered(function: Any, *positional: Any, **keywords: Any) -> None:
    with function(*positional, **keywords):
        pass


def under(package: str, cases: dict[str, Case]) -> dict[str, Case]:
    return {f"{package}.{name}": case for name, case in cases.items()}
