"""The recipe file: its keys, and which go together."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from reticent.core.errors import listed
from reticent.io.settings import read_toml, validated
from reticent.publish.perturbing_settings import Perturbation
from reticent.risk.findings_spec import Finding

MAIN_TABLE = "data"
Role = Literal["drop", "keep", "quasi", "sensitive", "pseudonym"]

_HIERARCHY_KEYS = {"hierarchy", "top", "bottom", "widths", "date_order"}
_MODEL_KEYS = {"distinct_l", "entropy_l", "probabilistic_l", "recursive_cl", "t", "distance"}
_KEYS_OF_ROLE: dict[Role, set[str]] = {
    "drop": {"accept"},
    "keep": {"accept", "shift_dates", "date_order"},
    "quasi": {*_HIERARCHY_KEYS, "importance", "min_level", "max_level", "max_dropped"},
    "sensitive": {*_HIERARCHY_KEYS, *_MODEL_KEYS, "max_gain", "prior", "accept"},
    "pseudonym": {"key"},
}

Word = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


def _texts(codes: Any) -> Any:
    """One code or a list, with numbers such as -99 typed bare."""
    listed_codes = codes if isinstance(codes, list) else [codes]
    return [str(code) if type(code) in (int, float) else code for code in listed_codes]


Texts = Annotated[list[str], BeforeValidator(_texts)]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class ColumnSettings(_Settings):
    role: Annotated[Role, Word]
    accept: str | None = None
    hierarchy: str | None = None
    top: int | float | date | str | None = None
    bottom: int | float | date | str | None = None
    widths: list[int | float] | None = None
    date_order: Annotated[Literal["dmy", "mdy"] | None, Word] = None
    importance: float = 1
    min_level: int = 0
    max_level: int | None = None
    max_dropped: float | None = None
    distinct_l: int | None = None
    entropy_l: float | None = None
    probabilistic_l: float | None = None
    recursive_cl: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    t: float | None = None
    distance: Annotated[Literal["equal", "ordered", "hierarchy"], Word] = "equal"
    max_gain: float | None = None
    prior: dict[str, float] | None = None
    key: str | None = None
    shift_dates: bool = False

    @model_validator(mode="before")
    @classmethod
    def _role_alone(cls, given: Any) -> Any:
        return {"role": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _keys_fit_role(self) -> Self:
        given = self.model_fields_set - {"role"}
        if misplaced := sorted(given - _KEYS_OF_ROLE[self.role]):
            roles = [role for role, keys in _KEYS_OF_ROLE.items() if misplaced[0] in keys]
            raise ValueError(
                f"{misplaced[0]} is a key of the role {listed(roles)}, not of {self.role!r}."
            )
        needs_t = given & {"distance", *_HIERARCHY_KEYS}
        if self.role == "sensitive" and self.t is None and needs_t:
            raise ValueError(f"{min(needs_t)} belongs to t-closeness. Add t, or remove it.")
        if self.prior is not None and self.max_gain is None:
            raise ValueError("prior belongs to max_gain. Add max_gain, or remove it.")
        return self


class Privacy(_Settings):
    k: int = 11
    max_dropped: float = 0.05
    method: Annotated[str, Word] = "global"
    objective: Annotated[str, Word] = "loss"
    time_limit: float = 60
    max_group_dropped: Annotated[float, Field(ge=0, le=1)] | None = None
    max_rows_per_person: int | None = None
    linkable: Annotated[Literal["rows", "person-columns"], Word] = "rows"
    accept: str | None = None
    series: bool = False
    max_shift_days: Annotated[int, Field(ge=1, le=36_500)] = 180
    preset: Annotated[Literal["safe-harbor"] | None, Word] = None
    blocked_zips: Texts | None = None

    @model_validator(mode="after")
    def _weaker_promise_is_accepted(self) -> Self:
        if self.linkable == "person-columns" and not (self.accept or "").strip():
            raise ValueError(
                'linkable = "person-columns" leaves histories unprotected, so it needs '
                'accept = "your reason" beside it.'
            )
        if self.blocked_zips is not None and self.preset is None:
            raise ValueError('blocked_zips belongs to preset = "safe-harbor".')
        return self


class Assessment(_Settings):
    """What only the steward can tell the privacy officer."""

    title: str | None = None
    purpose: str | None = None
    recipient: str | None = None
    controls: str | None = None
    threshold_reason: str | None = None
    review_date: date | str | None = None


class TableSettings(_Settings):
    data: str | None = None
    sheet: str | None = None
    person: str | None = None
    columns: dict[str, ColumnSettings]


class Recipe(TableSettings):
    format_version: Literal[1] = 1
    one_row_per_person: bool = False
    missing: Texts = []
    weight: str | None = None
    policy: Texts = []
    privacy: Privacy = Privacy()
    assessment: Assessment = Assessment()
    tables: dict[str, TableSettings] = {}
    findings: list[Finding] = []
    perturb: list[Perturbation] = []

    @model_validator(mode="after")
    def _tables_share_a_person(self) -> Self:
        if self.tables and self.person is None:
            raise ValueError("Several tables need `person`, the column that they share.")
        names = [MAIN_TABLE, "readme"]
        for name, table in self.tables.items():
            if not re.fullmatch(r"\w[\w-]{0,63}", name) or name.casefold() in names:
                raise ValueError(
                    f"[tables.{name}] becomes a file's name. Choose one of letters, digits, - and "
                    f"_ other than {listed(names)}."
                )
            if table.data is None:
                raise ValueError(f"[tables.{name}] needs `data`, its file.")
            names.append(name.casefold())
        for finding in self.findings:
            if finding.table not in self.all_tables:
                raise ValueError(f"A finding names the table {finding.table!r}, and there is none.")
        return self

    @property
    def all_tables(self) -> dict[str, TableSettings]:
        return {MAIN_TABLE: self, **self.tables}


def read_recipe(path: Path) -> Recipe:
    return validated(Recipe, read_toml(path), path.name)
