"""Trying many variants of a plan, with shared work done once."""

import math
import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from reticent.algebra.flow import standings
from reticent.algebra.kinds import NUMBER, kind_of
from reticent.algebra.library import operator_of
from reticent.algebra.operators import operator
from reticent.algebra.ops.control import average, fold, shuffle
from reticent.algebra.plan import Plan, step_of
from reticent.algebra.rewrites import optimized
from reticent.algebra.running import Runner, require_runnable
from reticent.algebra.steps import Step, rewritten, walk
from reticent.core.arguments import names, require_number
from reticent.core.errors import InputError, PrivacyError, ReticentError, SignatureError
from reticent.core.limits import MAX_SEARCH_VARIANTS
from reticent.core.native_threads import one_native_thread
from reticent.core.progress import progress
from reticent.core.result import Result

Anything = TypeVar("Anything")
_MEASURES = ("quality", "seconds", "efficient", "error")


@dataclass(frozen=True, eq=False, repr=False)
class Search(Result):
    """`table` has each variant's settings, its `quality` and its cost in `seconds`, best first.

    A variant is `efficient` if none is both better and cheaper. One that failed has its `error`.
    """

    table: pl.DataFrame
    plans: tuple[Plan, ...]
    """In the order of `table`. Each knows on which data it was ranked."""
    settings: Mapping[str, Any]
    """The winner's."""
    variants: int
    p_value: float | None
    """The share of searches on permuted data, and this one, whose winner was at least as good."""
    permutations: int

    @property
    def best(self) -> Plan:
        return self.plans[0]

    def summary(self) -> str:
        tried = f"Tried {self.table.height:,} of {self.variants:,} variants."
        if self.p_value is None:
            return tried
        return f"{tried} p = {self.p_value:.3g} over {self.permutations:,} permuted searches."


@operator(flow="derives", unread=("among",), columns=lambda step: step.data.columns)
def chosen_by_search(winner: Anything, among: Sequence[Any] = ()) -> Anything:
    """Which variant won tells something of all the data that the variants were judged on."""
    return winner


class _Trial(NamedTuple):
    quality: float
    seconds: float
    error: ReticentError | None = None


def search(
    data: Plan,
    build: Callable[..., Plan | tuple[Plan, Plan]],
    *,
    over: Mapping[str, Iterable[Any]],
    quality: Callable[[Plan], Plan] | None = None,
    lowest: bool = False,
    time_limit: float | None = None,
    permute: Sequence[str] = (),
    permutations: int = 99,
    seed: int = 0,
) -> Search:
    """Rank the plans `build(data, **settings)` for every combination of some settings.

    Args:
        data: The plan that all variants start from.
        build: Gives a variant. Without `quality`, that is a plan of a number, or a pair: the plan
            and the plan of its quality.
        over: The alternatives for each parameter of `build`: values, ranges or operators.
        quality: From a variant, gives the plan of its quality.
        lowest: Whether a lower quality is better, as for an error.
        time_limit: Seconds after which no variant starts. They are then tried in random order, and
            a permutation test has the second half of the time.
        permute: Columns of `data` to shuffle, for a test that repeats the whole search.
        permutations: How often.
        seed: Fixes the shuffles, and the order under a time limit.
    """
    start = time.monotonic()
    if not isinstance(data, Plan):
        raise InputError("A search starts from a plan, such as rt.source(table).")
    require_number("permutations", permutations, least=1, most=10**6, whole=True)
    require_number("seed", seed, least=0, whole=True)
    generator, permute = np.random.default_rng(int(seed)), names(permute)
    grid = _grid(over)
    if time_limit is not None:
        require_number("time_limit", time_limit, above=0)
        grid = [grid[at] for at in generator.permutation(len(grid))]
    limit, sign = time_limit or math.inf, -1 if lowest else 1

    def variants(source: Plan, settings: Sequence[Mapping[str, Any]]) -> list[Step]:
        pairs = [_variant(build(source, **each), quality) for each in settings]
        steps = [step for pair in pairs for step in pair]
        require_runnable(*steps)
        # Equal steps become one object, so that all variants remember one draw of a protection.
        return rewritten(steps, lambda _, step: step)

    def permuted(settings: Sequence[Mapping[str, Any]]) -> list[Step]:
        return variants(data.pipe(shuffle, permute, seed=int(generator.integers(2**63))), settings)

    steps = variants(data, grid)
    if permute:
        permuted(grid)  # What it would refuse is refused before the work.
    runner, lasting = Runner(), {step.key for step in walk([data.step])}
    with progress("Searching") as show:
        trials = _tried(steps[1::2], runner, lasting, start + limit / (2 if permute else 1), show)
        order = _ranked(trials, sign)
        best, as_good, done = sign * trials[order[0]].quality, 0, 0
        while permute and done < permutations and time.monotonic() < start + limit:
            show(f"permutation {done + 1:,} of {permutations:,}")
            again = _tried(permuted(grid[: len(trials)])[1::2], runner, lasting, start + limit, str)
            if len(again) < len(trials):
                break
            # A search that found nothing is no evidence for the winner.
            scores = [sign * each.quality for each in again if not math.isnan(each.quality)]
            as_good += max(scores, default=math.inf) >= best - 1e-12 * abs(best)
            done += 1
    among = _witnesses(steps[1 : 2 * len(trials) : 2])
    mark = operator_of(chosen_by_search)
    return Search(
        _table([grid[at] for at in order], [trials[at] for at in order]),
        tuple(Plan(Step(mark, {"winner": steps[2 * at], "among": among})) for at in order),
        grid[order[0]],
        len(grid),
        (as_good + 1) / (done + 1) if done else None,
        done,
    )


def cross_validated(
    data: Plan, judge: Callable[[Plan, Plan], Plan], *, folds: int = 5, seed: int = 0
) -> Plan:
    """The plan of the mean of `judge(training rows, held-out rows)` over the folds."""
    require_number("folds", folds, least=2, most=MAX_SEARCH_VARIANTS, whole=True)
    scores = [
        judge(
            *(
                data.pipe(fold, index=at, folds=folds, held_out=held, seed=seed)
                for held in (False, True)
            )
        )
        for at in range(int(folds))
    ]
    return Plan(step_of(scores[0], "judge")).pipe(average, scores[1:])


def _grid(over: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(over, Mapping) or not over or set(over) & set(_MEASURES):
        raise InputError(
            f"over must map names, other than {', '.join(_MEASURES)}, to alternatives."
        )
    choices = []
    for name, values in over.items():
        several = isinstance(values, Iterable) and not isinstance(values, str)
        choices.append(list(islice(values, MAX_SEARCH_VARIANTS + 1)) if several else [])
        if not choices[-1]:
            raise InputError(f"Give the alternatives for {name!r} as a list or a range.")
    if math.prod(map(len, choices)) > MAX_SEARCH_VARIANTS:
        raise InputError(f"A search has at most {MAX_SEARCH_VARIANTS:,} variants. Give fewer.")
    return [dict(zip(over, values, strict=True)) for values in product(*choices)]


def _variant(built: Any, quality: Callable[[Plan], Plan] | None) -> tuple[Step, Step]:
    plan, judged = built if isinstance(built, tuple) and len(built) == 2 else (built, built)
    step = step_of(plan, "build")
    number = step_of(quality(plan) if quality else judged, "quality")
    if kind_of(number.gives) != NUMBER:
        raise SignatureError(
            f"A variant's quality must be a number, not {kind_of(number.gives)}. End it in a step "
            "such as rt.ops.score."
        )
    return step, number


def _tried(
    qualities: list[Step], runner: Runner, lasting: set[str], end: float, show: Callable[[str], Any]
) -> list[_Trial]:
    qualities, _ = optimized(qualities)
    needs = [walk([step]) for step in qualities]
    last_use = {step.key: at for at, steps in enumerate(needs) for step in steps}
    trials: list[_Trial] = []
    # Nothing is known of how a user's operator bears threads.
    threads = os.cpu_count() if all(s.operator.ours for s in walk(qualities)) else 1
    with ThreadPoolExecutor(threads) as pool:
        for at, (step, steps) in enumerate(zip(qualities, needs, strict=True)):
            if trials and time.monotonic() > end:
                break
            show(f"variant {at + 1:,} of {len(qualities):,}")
            try:
                if step.calls(average) and threads != 1:
                    _side_by_side(step.inputs, runner, pool)
                value, error = float(runner.value(step)), None
            except (InputError, PrivacyError) as failure:
                if any(each.operator.flow == "differential" for each in steps):
                    raise
                value, error = math.nan, failure
            trials.append(_Trial(value, sum(runner.seconds.get(s.key, 0) for s in steps), error))
            for each in steps:
                if last_use[each.key] == at and each.key not in lasting:
                    runner.values.pop(each.key, None)
    return trials


def _side_by_side(folds: Sequence[Step], runner: Runner, pool: ThreadPoolExecutor) -> None:
    """A fold to a core does more than all cores on each fold's small matrices."""
    with one_native_thread(), warnings.catch_warnings():
        wait(started := [pool.submit(runner.value, each) for each in folds])
    for each in started:
        each.result()


def _ranked(trials: list[_Trial], sign: int) -> list[int]:
    def rank(at: int) -> tuple[float, float]:
        quality, seconds, _ = trials[at]
        return math.inf if math.isnan(quality) else -sign * quality, seconds

    order = sorted(range(len(trials)), key=rank)
    if math.isnan(trials[order[0]].quality):
        raise trials[0].error or InputError("No variant has a quality: each is missing.")
    return order


def _witnesses(qualities: list[Step]) -> list[Step]:
    """The few steps that stand for everything that the ranking depends on."""
    known = standings(*qualities)
    of_each = [known[step.key] for step in qualities]
    for step, standing in zip(qualities, of_each, strict=True):
        if standing.fault:
            # A step can be at fault for where it stands, and be public itself.
            return [standing.fault if known[standing.fault.key].fault else step]
    return list({key: step for each in of_each for key, step in each.origins.items()}.values())


def _table(grid: list[dict[str, Any]], trials: list[_Trial]) -> pl.DataFrame:
    def column(name: str) -> pl.Series:
        values = [
            each[name].item() if isinstance(each[name], np.generic) else each[name] for each in grid
        ]
        if set(map(type, values)) - {type(None)} <= {int, float}:
            return pl.Series(name, values, strict=False)
        spelt = (
            getattr(v, "__name__", None) or ("a plan" if isinstance(v, Plan) else str(v))
            for v in values
        )
        return pl.Series(name, spelt, pl.String)

    quality = pl.Series("quality", [trial.quality for trial in trials]).fill_nan(None)
    seconds = pl.Series("seconds", [trial.seconds for trial in trials], pl.Float64)
    efficient = ((seconds == seconds.cum_min()) & quality.is_not_null()).alias("efficient")
    errors = pl.Series("error", [trial.error and str(trial.error) for trial in trials], pl.String)
    return pl.DataFrame([*map(column, grid[0]), quality, seconds, efficient, errors])
