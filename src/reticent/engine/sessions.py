"""Starting Spark for one job, and stopping it afterwards."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from reticent.core.errors import InputError
from reticent.core.extras import importing

SparkLike: TypeAlias = Any
"""A master's address such as "spark://host:7077" or "local[4]", or a `SparkSession`."""

_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    # Spark runs a task on every core, so a task takes one.
    "spark.executorEnv.POLARS_MAX_THREADS": "1",
    "spark.executorEnv.NUMBA_NUM_THREADS": "1",
}


@contextmanager
def spark_session(spark: SparkLike | None) -> Iterator[Any]:
    """A session on the named master. One that is given or already running is left running.

    Its web page is off, and a local master listens on 127.0.0.1 alone.
    """
    if not isinstance(spark, str):
        yield spark
        return
    with importing("spark", "Running on Spark"):
        from pyspark.sql import SparkSession

        import reticent.engine.cluster  # noqa: F401
    if (running := SparkSession.getActiveSession()) is not None:
        if (master := running.conf.get("spark.master")) != spark:
            raise InputError(f"Spark is already running on {master}. Name that, or stop it first.")
        yield running
        return
    session = None
    try:
        yield (session := _started(spark))
    finally:
        if session is not None:
            session.stop()
        _end_java()


def _started(master: str) -> Any:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.find_spark_home import _find_spark_home
    from pyspark.sql import SparkSession

    settings = dict(_SETTINGS)
    if master.startswith("local"):
        settings |= {"spark.driver.host": _LOOPBACK, "spark.driver.bindAddress": _LOOPBACK}
        os.environ["SPARK_LOCAL_IP"] = _LOOPBACK
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_HOME", _find_spark_home())
    builder = SparkSession.Builder().master(master).appName("reticent")
    try:
        return builder.config(map=dict(settings)).getOrCreate()
    except (PySparkException, Py4JError, OSError):
        raise InputError(
            f"Spark did not start on {master!r}. It needs Java 17 or later, and a master such as "
            "local[4], spark://HOST:7077 or yarn."
        ) from None


def _end_java() -> None:
    """A stopped session's Java process would live as long as Python, unless its input closes."""
    from pyspark import SparkContext

    gateway = SparkContext._gateway
    if process := getattr(gateway, "proc", None):
        gateway.shutdown()  # type: ignore[union-attr]
        process.stdin.close()
        process.wait()
        SparkContext._gateway = SparkContext._jvm = None
