"""Telling a large table from an ordinary one. Every job asks, so this loads nothing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reticent.core.errors import InputError


class NeedsMemoryError(InputError):
    """A table cannot be worked through in blocks, though it might be loaded whole."""


def is_spark_frame(data: object) -> bool:
    return type(data).__module__.startswith("pyspark.sql")


def is_large(data: object) -> bool:
    """Whether `data` is a folder, a Spark frame, or what `streamed` gave."""
    if isinstance(data, str | os.PathLike):
        return bool(os.fspath(data)) and os.path.isdir(os.path.expanduser(data))  # noqa: PTH111, PTH112
    return is_spark_frame(data) or type(data).__module__ == "reticent.engine.large"


@contextmanager
def opened(data: Path, spark: str | None, stream: bool) -> Iterator[Any]:
    """A command's table, as its `--spark` and `--stream` ask."""
    if spark is None and not stream:
        yield data
        return
    from reticent.engine.large import streamed
    from reticent.engine.sessions import spark_session

    with spark_session(spark) as session:
        yield streamed(data, spark=session)


def refuse(asked: Mapping[str, object]) -> None:
    """Refuse, by their names, those that are asked for."""
    if found := [name for name, given in asked.items() if given]:
        raise NeedsMemoryError(
            f"Not available on Spark or on a streamed table: {'; '.join(found)}. Leave that out, "
            "or run the job in memory, on one file and without --spark or --stream."
        )
