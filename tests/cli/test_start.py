"""Starting in a new process: nothing heavy for help, little compiling, no need to write."""

import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import reticent

HEAVY = {"matplotlib", "numba", "numpy", "polars", "pydantic", "scipy", "sklearn"}
ANNOUNCEMENT = "First run: compiling"
# The smallest job with a kernel.
JOB = "import reticent as rt; print(rt.mine.read_baskets(iter([[1, 2], [2]])).counts.tolist())"
UNSET = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "PYTHONPYCACHEPREFIX")


def on_a_terminal(code, **variables):
    """What the code prints, and what it tells a terminal."""
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k not in UNSET} | variables
    with os.fdopen(ours, "rb", 0) as screen, os.fdopen(theirs, "wb", 0) as terminal:
        command = [sys.executable, "-c", code]
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=terminal)
        terminal.write(b".")  # Something to read, even if nothing was told.
        told = screen.read(2**16).decode()
    assert done.returncode == 0, told
    return done.stdout.decode(), told


def test_no_help_loads_anything_heavy():
    code = """
import contextlib, io, sys
from reticent.cli.app import COMMANDS, run
with contextlib.redirect_stdout(io.StringIO()):
    for words in ([], ["mine", "rules"], *([name] for name in COMMANDS)):
        assert run([*words, "--help"]) == 0
print(*sys.modules)
"""
    assert not HEAVY.intersection(on_a_terminal(code)[0].split())


def test_a_first_run_compiles_only_what_it_uses_and_says_so(tmp_path):
    code = f"from reticent.cli.reference import exports; exports(); {JOB}"
    _, told = on_a_terminal(code, NUMBA_CACHE_DIR=str(tmp_path))
    assert told.count(ANNOUNCEMENT) == 1
    kernels = {index.name.partition("-")[0] for index in tmp_path.rglob("*.nbi")}
    assert kernels == {"_baskets.mark_used", "_baskets.tidy"}
    assert ANNOUNCEMENT not in on_a_terminal(JOB, NUMBA_CACHE_DIR=str(tmp_path))[1]


@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_works(tmp_path, has_home):
    package, home = tmp_path / "site" / "reticent", tmp_path / "home"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(reticent.__file__).parent, package, ignore=ignored)
    # Permissions do not stop root; a file where a folder is wanted stops everyone.
    for folder in {file.parent for file in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    home.mkdir() if has_home else home.touch()
    before = set(package.rglob("*"))

    code = f"{JOB}; print(rt.__file__)"
    printed, _ = on_a_terminal(code, PYTHONPATH=str(package.parent), HOME=str(home))
    assert printed.splitlines() == ["[1, 2]", str(package / "__init__.py")]
    assert set(package.rglob("*")) == before
    assert any(home.rglob("*.nbi")) == has_home
