"""What a job can ask for: each task's keys, parties and openings."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from reticent.core.arguments import require_choice
from reticent.core.errors import InputError, listed
from reticent.dp.cost import Cost
from reticent.joint.job import Job
from reticent.joint.reading import Holding
from reticent.joint.results import Play
from reticent.joint.sums import require_three

_ALWAYS = "version name task parties dealer protocol k missing"
_NOISE = "noise person one_row_per_person max_rows_per_person"
_SPLIT = "key holds"
_MODEL = f"columns {_NOISE}"
_PATTERNS = f"columns variables items basket item min_count min_support {_NOISE}"
_COUNTS = "the number of baskets, and the count of every candidate set, frequent or not"
_MOMENTS = "each group's count, sum and sum of squares"
_KEYS = "each holder's number of keys"
_WEIGHTS = "the model, and in each round whether to go on or to shorten a step"


@dataclass(frozen=True)
class Task:
    function: str
    """As module.name; the module loads only if the task is run."""
    needs: str
    takes: str
    opens: str
    method: Literal["sums", "dealer", "either"] = "sums"
    """With `holds`, a task that runs on sums runs with a dealer instead."""
    pair: bool = False
    """Whether it is for exactly two holders."""
    opens_with_dealer: str | None = None
    """Set if a dealer lets it open less, also where rows are split."""
    exposes: str | None = None
    """Set if exact totals could show a row, so that it needs a dealer or noise: how they could."""

    @property
    def prepare(self) -> Callable[[Holding], Play]:
        module, name = self.function.split(".")
        prepare: Callable[[Holding], Play] = getattr(
            import_module(f"reticent.joint.{module}"), name
        )
        return prepare


TASKS = {
    "sum": Task("statistics.total", "columns", f"variables {_NOISE}", "each column's total"),
    "count": Task("statistics.count", "", f"by variables {_NOISE}", "each group's count"),
    "statistics": Task("statistics.describe", "columns", "by variables", _MOMENTS),
    "t-test": Task("statistics.t_test", "columns by variables", "", _MOMENTS),
    "linear-regression": Task(
        "learning.linear_regression",
        "target variables",
        f"{_MODEL} {_SPLIT}",
        "how many rows stand out in each column, and the sum of the products of every two terms, "
        "the target among them",
        opens_with_dealer=_WEIGHTS,
    ),
    "logistic-regression": Task(
        "learning.logistic_regression",
        "target variables",
        f"rounds {_MODEL} {_SPLIT}",
        "the slope and curvature of the likelihood, in each round",
        opens_with_dealer=_WEIGHTS,
        exposes="the rounds' totals could show the rows that lie nearest to the boundary",
    ),
    "naive-bayes": Task(
        "learning.naive_bayes",
        "target variables",
        f"{_MODEL} {_SPLIT}",
        "the count of each value by class",
    ),
    "decision-tree": Task(
        "learning.decision_tree",
        "target variables",
        f"max_depth min_count {_MODEL} {_SPLIT}",
        "the count of each value by class in every node that was tried, also of unused columns",
        opens_with_dealer="the tree, with the count of each class in each node",
        exposes="a node's counts would show a row that is alone of its class there",
    ),
    "k-means": Task(
        "learning.kmeans",
        "clusters variables",
        f"start scale rounds seed {_MODEL} {_SPLIT}",
        "each cluster's size and sums in each round",
        opens_with_dealer="each cluster's size in each round, whether any row moved, and the "
        "clusters' sums in the last round",
        exposes="two rounds' totals would show the values of a row that changes cluster alone",
    ),
    "svm": Task(
        "svm.svm",
        "target variables",
        f"columns c kernel gamma random_features seed rounds {_SPLIT}",
        _WEIGHTS,
        opens_with_dealer=_WEIGHTS,
        exposes="two rounds' totals could show a row that crosses the margin alone",
    ),
    "itemsets": Task("patterns.itemsets", "", f"max_length {_PATTERNS} {_SPLIT}", _COUNTS),
    "rules": Task("patterns.rules", "", f"max_length min_confidence {_PATTERNS} {_SPLIT}", _COUNTS),
    "recommendations": Task("patterns.recommendations", "", f"top {_PATTERNS}", _COUNTS),
    "pool": Task("pooling.pool", "variables noise", _MODEL, "the perturbed records, sorted"),
    "intersection": Task("matching.intersection", "key", "", f"the common keys; {_KEYS}", "either"),
    "intersection-size": Task(
        "matching.intersection_size", "key", "", f"the number of common keys; {_KEYS}", "either"
    ),
    "scalar-product": Task(
        "matching.scalar_product", "columns", "", "the product; the number of rows", "dealer", True
    ),
    "comparison": Task(
        "matching.comparison", "columns", "", "whose total is the larger", "dealer", True
    ),
    "alerts": Task(
        "matching.alerts",
        "key columns threshold",
        "",
        f"the keys that reach the threshold; {_KEYS}",
        "dealer",
        True,
    ),
    "overlap": Task(
        "matching.overlap",
        "key threshold",
        "",
        f"whether the number of common keys reaches the threshold; {_KEYS}",
        "dealer",
    ),
}


def task_of(job: Job) -> Task:
    """The job's task, once the job is known to suit it."""
    require_choice("task", job.task, TASKS)
    task = TASKS[job.task]
    given = job.model_dump(exclude_defaults=True)
    needs = [*task.needs.split(), *(_SPLIT.split() if job.holds else [])]
    known = f"{_ALWAYS} {task.needs} {task.takes}".split()
    if unused := [key for key in given if key not in known]:
        raise InputError(f"The task {job.task!r} does not take {listed(unused)}. Remove it.")
    if absent := [key for key in needs if key not in given]:
        raise InputError(f"The task {job.task!r} needs {listed(absent)}. Add it to the job.")
    _check_parties(job, task)
    _check_noise(job)
    return task


def _check_parties(job: Job, task: Task) -> None:
    if task.method == "sums" and not job.holds:
        if job.key:
            raise InputError("With a `key`, say in `[holds]` which columns each party has.")
        require_three(len(job.holders))
        if job.dealer is None:
            if task.exposes and job.noise is None:
                noise = " or `[noise]`" * ("noise" in task.takes.split())
                raise InputError(
                    f"{job.task} needs a `dealer`{noise}. Otherwise {task.exposes}. A dealer is a "
                    'further party with no data: add it to `[parties]`, and set `dealer = "NAME"`.'
                )
            return
        if task.opens_with_dealer is None:
            raise InputError("Rows are added up without a dealer. Remove `dealer`.")
    if job.dealer is None and (task.method != "either" or len(job.holders) > 2):
        raise InputError(
            "This job needs a dealer: a further party that has no data and sees none. Add it to "
            '`[parties]`, and name it with `dealer = "NAME"`.'
        )
    if task.pair and len(job.holders) != 2:
        raise InputError(f"The task {job.task!r} is for two parties with data, and a dealer.")
    if job.noise or job.protocol != "masks" or job.basket:
        raise InputError("`noise`, `protocol` and `basket` are only for jobs with no dealer.")
    if job.holds and job.kernel != "linear":
        raise InputError("Over columns that are split, the `kernel` must be linear.")


def _check_noise(job: Job) -> None:
    if job.noise is None:
        if job.person or job.one_row_per_person or job.max_rows_per_person:
            raise InputError("People are capped only with `[noise]`. Add it, or remove the unit.")
        return
    Cost.of(job.noise.epsilon, job.noise.delta)
    if job.task == "pool":
        return
    if not job.noise.delta:
        raise InputError("Noise in shares is Gaussian, and needs a `delta`, such as 1e-9.")
    if job.noise.honest >= len(job.holders):
        raise InputError("`honest` must be below the number of parties: each knows its own noise.")
    if job.task == "count" and not job.by:
        raise InputError("With `noise`, a count needs `by`.")
