"""The hardware and versions that figures were taken on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path


def describe_machine() -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    libraries = (f"{name} {version(name)}" for name in ("reticent", "polars", "numba", "numpy"))
    return (
        f"{_processor()}, {cores} cores, {memory:.0f} GB, {platform.system()}. "
        f"Python {platform.python_version()}, {', '.join(libraries)}."
    )


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text() if info.exists() else "")
    return model[1] if model else platform.machine()
