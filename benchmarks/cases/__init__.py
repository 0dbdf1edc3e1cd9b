"""A case for every public function and command, by area."""

from importlib import import_module

from benchmarks.cases.case import Case

AREAS = (
    "files",
    "steward",
    "risk",
    "perturb",
    "dp",
    "tables",
    "link",
    "joint",
    "mine",
    "explore",
    "surprise",
    "plans",
)


def cases_of(area: str) -> dict[str, Case]:
    return import_module(f"benchmarks.cases.{area}").CASES
