"""What a run gives back."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from reticent.core.guarantee import Guarantee
from reticent.core.result import Result
from reticent.io.output import check_target, drafted
from reticent.io.source import PathLike
from reticent.joint.party import Party

_VERSION = 1
_JSON = (".json",)


class Outcome(NamedTuple):
    table: pl.DataFrame
    answer: dict[str, Any] | None = None
    """What the result file holds, if not the table's rows."""
    model: Result | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Result, warnings: tuple[str, ...] = ()) -> "Outcome":
        return cls(model.table, model=model, warnings=warnings)

    @classmethod
    def row(cls, answer: dict[str, Any]) -> "Outcome":
        return cls(pl.DataFrame({name: [value] for name, value in answer.items()}), answer)


Play: TypeAlias = Callable[[Party], Outcome]
"""A holder's part in a run, once its data has been read and checked."""


@dataclass(frozen=True, eq=False, repr=False)
class JointResult(Result):
    """What a party learns from a job, with the guarantee and all that was opened."""

    table: pl.DataFrame
    answer: dict[str, Any]
    """What the result file holds. The dealer's is empty."""
    model: Result | None
    """The model, clusters or patterns, for tasks that learn them."""
    guarantee: Guarantee
    opened: pl.DataFrame
    """A row for each opening: `what`, its number of `values`, and its `small_counts`."""
    warnings: tuple[str, ...]
    title: str

    def summary(self) -> str:
        return "\n".join([self.title, str(self.guarantee), *self.warnings])

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the answer to NAME.json, and the guarantee and openings to NAME.opened.json."""
        path = Path(path)
        check_output(path, force=force)
        record = {
            "format_version": _VERSION,
            "title": self.title,
            "guarantee": asdict(self.guarantee),
            "warnings": self.warnings,
            "opened": self.opened.to_dicts(),
        }
        for target, content in ((_record_of(path), record), (path, self.answer)):
            with drafted(target, force=force, endings=_JSON) as draft:
                draft.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


def check_output(path: Path, *, force: bool) -> None:
    check_target(path, force=force, endings=_JSON)
    check_target(_record_of(path), force=force, endings=_JSON)


def rows_of(table: pl.DataFrame) -> list[dict[str, Any]]:
    """JSON has no infinity, such as the conviction of a rule that never fails: it reads null."""
    columns = (
        c.set(~c.is_finite().fill_null(True), None) if c.dtype.is_float() else c for c in table
    )
    return pl.DataFrame(list(columns)).to_dicts()


def _record_of(path: Path) -> Path:
    return path.with_suffix(".opened.json")
