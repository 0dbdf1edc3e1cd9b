import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from reticent.core.errors import InputError

M = TypeVar("M", bound=BaseModel)


def read_toml(path: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None


def validated(model: type[M], raw: object, origin: str) -> M:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        raise InputError(f"{origin}: {error}") from None
