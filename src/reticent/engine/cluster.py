"""Blocks on Spark, which schedules them, moves them between executors and retries lost ones."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from itertools import groupby
from typing import Any, TypeAlias, cast

import polars as pl
import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from reticent.core.errors import InputError, PrivacyError, ReticentError
from reticent.engine.blocks import Blocks, Numbered, Routing, packed, routed, stepped, unpacked

Reader: TypeAlias = Callable[[Iterable[Any]], Iterator[Numbered]]
"""From a task's Arrow batches to blocks."""

_REFUSAL = -1
_MESSAGES = pa.schema([("target", pa.int64()), ("share", pa.binary())])


@dataclass(frozen=True, eq=False)
class Distributed(Blocks):
    frame: DataFrame
    read: Reader

    def exchanged(self, routing: Routing) -> Blocks:
        count = self.count
        shares = self._sent(lambda blocks: routed(blocks, routing, count))
        ordered = shares.repartition(count, "target").sortWithinPartitions("target")
        return Distributed(count, ordered, _received)

    def followed_by(self, other: "Distributed") -> Blocks:
        def sent(side: int, blocks: Distributed) -> DataFrame:
            return blocks._sent(lambda own: ((2 * n + side, packed(b)) for n, b in own))

        return Distributed(self.count + other.count, sent(0, self).union(sent(1, other)), _received)

    def results(self) -> Iterator[pl.DataFrame]:
        with reported():
            rows = self._sent(lambda blocks: ((n, packed(b)) for n, b in blocks)).collect()
        return (block for _, block in _blocks_of(sorted(rows, key=lambda row: row[0])))

    def _sent(self, send: Callable[[Iterator[Numbered]], Iterator[tuple[int, bytes]]]) -> DataFrame:
        read, steps, expected = self.read, self.steps, _versions()

        def messages(batches: Iterable[Any]) -> Iterator[tuple[int, bytes]]:
            try:
                # Polars hashes differently from one version to the next.
                if _versions() != expected:
                    raise InputError(
                        f"The driver has {expected} and an executor has {_versions()}. Install "
                        "the same on all machines."
                    )
                yield from send(stepped(read(batches), steps))
            except ReticentError as error:
                # Sent as a result, since Spark would retry a task that raises.
                yield _REFUSAL, json.dumps([error.exit_status, str(error)]).encode()

        def task(batches: Iterable[Any]) -> Iterator[Any]:
            for target, share in messages(batches):
                yield pa.record_batch([[target], [share]], schema=_MESSAGES)

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            return self.frame.mapInArrow(task, "target long, share binary")


def from_pieces(
    spark: SparkSession, pieces: int, read: Callable[[int], pl.DataFrame], count: int
) -> Blocks:
    """Blocks that the executors read for themselves."""

    def blocks(batches: Iterable[Any]) -> Iterator[Numbered]:
        return ((at, read(at)) for batch in batches for at in batch["id"].to_pylist())

    return Distributed(count, spark.range(pieces, numPartitions=max(min(pieces, count), 1)), blocks)


def from_frame(frame: DataFrame, columns: Sequence[str], block_rows: int, count: int) -> Blocks:
    def blocks(batches: Iterable[Any]) -> Iterator[Numbered]:
        number = cast("TaskContext", TaskContext.get()).partitionId() << 24
        held, rows = [], 0
        for batch in batches:
            held.append(batch)
            if (rows := rows + len(batch)) >= block_rows:
                yield number, pl.DataFrame(pa.Table.from_batches(held))
                held, rows, number = [], 0, number + 1
        if held:
            yield number, pl.DataFrame(pa.Table.from_batches(held))

    quoted = ["`" + name.replace("`", "``") + "`" for name in columns]
    return Distributed(count, frame.select(quoted), blocks)


def shape_of(frame: DataFrame) -> tuple[pl.DataFrame, int]:
    """The columns with no rows, and the number of rows."""
    with reported():
        return pl.DataFrame(frame.limit(0).toArrow()), frame.count()


@contextmanager
def reported() -> Iterator[None]:
    """Spark's errors are pages long, and may quote cells."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        causes = {
            "ModuleNotFoundError": "An executor lacks reticent[spark]. Install it on all machines.",
            "maxResultSize": "The totals outgrew spark.driver.maxResultSize. Raise it.",
            "OutOfMemory": "It ran out of memory. Give the driver and the executors more.",
        }
        found = (fix for sign, fix in causes.items() if sign in str(error))
        fix = next(found, "The executors' logs say why.")
        raise InputError(f"Spark could not finish the job. {fix}") from None


def _versions() -> str:
    return f"Reticent {version('reticent')} with Polars {pl.__version__}"


def _received(batches: Iterable[Any]) -> Iterator[Numbered]:
    return _blocks_of(
        message
        for batch in batches
        for message in zip(batch["target"].to_pylist(), batch["share"].to_pylist(), strict=True)
    )


def _blocks_of(messages: Iterable[Sequence[Any]]) -> Iterator[Numbered]:
    for target, own in groupby(messages, lambda message: message[0]):
        shares = (bytes(share) for _, share in own)
        if target == _REFUSAL:
            status, text = json.loads(next(shares))
            raise (PrivacyError if status == PrivacyError.exit_status else InputError)(text)
        yield target, unpacked(shares)
