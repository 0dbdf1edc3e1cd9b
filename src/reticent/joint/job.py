"""The job file: what is computed and by whom. It is the same at every party."""

import json
import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_JOINT_PARTIES, MAX_JOINT_TERMS
from reticent.io.settings import read_toml, validated
from reticent.io.source import PathLike
from reticent.joint.identities import Identity, public_key
from reticent.joint.party import Roster

VERSION = 1
_VERSION_KEYS = ("format_version", "version")
_PROTOCOL = 1

Whole: TypeAlias = Annotated[int, Field(ge=1, strict=True)]
Number: TypeAlias = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Positive: TypeAlias = Annotated[Number, Field(gt=0)]
Flag: TypeAlias = Annotated[bool, Field(strict=True)]


def _distinct(names: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(map(str, names))) < len(names):
        raise ValueError("Name each only once")
    return names


Names: TypeAlias = Annotated[tuple[str, ...], AfterValidator(_distinct)]
Items: TypeAlias = Annotated[tuple[int, ...] | tuple[str, ...], AfterValidator(_distinct)]
Pinned: TypeAlias = Annotated[str, AfterValidator(lambda text: _pinned(text))]


def _pinned(text: str) -> str:
    """A key without the spaces and line ends that came with it. A trial may leave it empty."""
    if text:
        public_key(text)
    return "".join(text.split()).lstrip("\ufeff").lower()


class Noise(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    epsilon: Positive
    delta: Annotated[Number, Field(ge=0)] = 0.0
    honest: Whole = 2
    """The number of parties whose shares of the noise must be enough on their own."""


class Job(BaseModel):
    """`docs/joint-tasks.md` explains each key."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Whole = Field(VERSION, validation_alias=AliasChoices(*_VERSION_KEYS))
    name: Annotated[str, Field(min_length=1)]
    task: str
    parties: Annotated[dict[str, Pinned], Field(min_length=2, max_length=MAX_JOINT_PARTIES)]
    dealer: str | None = None
    protocol: Literal["masks", "ring"] = "masks"
    k: Whole = 11
    missing: tuple[str | int, ...] = ()

    columns: Names = ()
    by: Names = ()
    target: str | None = None
    variables: dict[str, dict[str, Any]] = {}
    key: str | None = None
    holds: dict[str, Items] = {}
    items: Items = ()
    basket: str | None = None
    item: str | None = None

    noise: Noise | None = None
    person: str | None = None
    one_row_per_person: Flag = False
    max_rows_per_person: Whole | None = None

    min_count: Whole | None = None
    min_support: Annotated[Positive, Field(le=1)] | None = None
    min_confidence: Annotated[Number, Field(ge=0, le=1)] = 0.5
    max_length: Whole | None = None
    top: Whole = 10
    max_depth: Whole = 3
    clusters: Whole | None = None
    start: tuple[tuple[Number, ...], ...] | None = None
    scale: Flag = True
    rounds: Whole | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32, strict=True)] = 0
    c: Annotated[Number, Field(ge=1e-6, le=100)] = 1.0
    kernel: Literal["linear", "rbf"] = "linear"
    gamma: Positive = 1.0
    random_features: Annotated[Whole, Field(lt=MAX_JOINT_TERMS)] = 100
    threshold: Annotated[Number, Field(ge=-1e12, le=1e12)] | None = None

    @classmethod
    def read(cls, source: "JobLike") -> "Job":
        """A job from a TOML file, or from a dict with the same keys."""
        if isinstance(source, Job):
            return source
        origin, raw = "The job", source
        if isinstance(source, str | os.PathLike):
            origin, raw = Path(source).name, read_toml(source)
        # A later version may have keys that are unknown here, and those are not the fault.
        if isinstance(raw, Mapping) and any(raw.get(k, VERSION) != VERSION for k in _VERSION_KEYS):
            raise InputError(f"{origin}: only format version {VERSION} is known. Upgrade Reticent.")
        return validated(cls, raw, origin)

    @field_validator("task")
    @classmethod
    def _spelled_alike(cls, task: str) -> str:
        return "-".join(task.lower().replace("_", " ").split())

    @model_validator(mode="after")
    def _has_distinct_parties(self) -> Self:
        keys = [key for key in self.parties.values() if key]
        if len(set(keys)) < len(keys):
            raise ValueError("Two parties have the same key. Each needs an identity of its own")
        if self.dealer is not None and self.dealer not in self.parties:
            raise ValueError(f"`dealer` must be one of the parties: {listed(self.parties)}")
        if len(self.holders) < 2:
            raise ValueError("Besides the dealer, a job needs two parties with data")
        return self

    @property
    def holders(self) -> tuple[str, ...]:
        return tuple(name for name in self.parties if name != self.dealer)

    @property
    def roster(self) -> Roster:
        if unpinned := [name for name, key in self.parties.items() if not key]:
            raise InputError(f"The job has no key for {listed(unpinned)}. Paste its public.txt.")
        # Comments, spacing and line ends may differ between copies; nothing that matters may.
        meaning = json.dumps([_PROTOCOL, self.model_dump()], default=str)
        keys = {name: public_key(key) for name, key in self.parties.items()}
        return Roster(self.name, sha256(meaning.encode()).digest(), keys, self.dealer)

    def name_of(self, identity: Identity) -> str:
        for name, key in self.parties.items():
            if key == identity.public:
                return name
        raise InputError(
            "This identity's public key is not among the job's parties. Check the identity's "
            "folder, or put its public.txt in the job."
        )


JobLike: TypeAlias = Job | PathLike | Mapping[str, Any]
