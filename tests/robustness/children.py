"""Running commands in children that are killed, or lack disk or memory.

This module is the warm process: it imports the libraries once, and forks for each line of its
input. It never computes with Polars, whose threads would be missing in a child.
"""

import io
import json
import os
import resource
import shlex
import shutil
import signal
import sys
import threading
import traceback
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

import numba

import reticent as rt
from reticent.cli.app import COMMANDS, run
from tests.robustness import oversized

_WARM = [
    *(f"reticent.cli.{name}" for name in COMMANDS),
    *("reticent.publish.releasing", "reticent.dp.synthesis.sharing", "reticent.tables.writing"),
    *("reticent.algebra.sharing", "reticent.link.sharing", "reticent.joint.running"),
    *("matplotlib.backends.backend_svg", "matplotlib.figure", "xlsxwriter"),
]
_HANG_SECONDS = 1800
_STEPS = {"os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir", "os.chmod", "open"}
_STEPS |= {"sqlite3.connect"}


class _Watcher:
    """Acts before each step that a command takes in its working folder."""

    def __init__(self):
        self.attempt, self.steps, self.lock = None, 0, threading.Lock()

    def __call__(self, event, arguments):
        if event not in _STEPS or not (attempt := self.attempt):
            return
        path = str(arguments[0])
        if path.startswith("/") and not path.startswith(attempt["folder"]):
            return
        if not self.lock.acquire(blocking=False):
            return
        self.steps += 1
        if self.steps == attempt.get("kill_at"):
            os.kill(os.getpid(), signal.SIGKILL)
        if copies := attempt.get("copies"):
            # What is on disk now is what a kill would leave.
            shutil.copytree(".", Path(copies, str(self.steps)), ignore=shutil.ignore_patterns(".*"))
        self.lock.release()


def _status(command):
    """A command line, or Python."""
    if command.split()[0] in COMMANDS:
        return run(shlex.split(command))
    try:
        eval(command, dict(vars(oversized)))
    except rt.ReticentError as error:
        print(error)
        return error.exit_status
    return 0


def _data_bytes():
    return int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()


def _lower(name, value):
    """In every module that has it, and so in those that are yet to import it."""
    for module in [module for at, module in sys.modules.items() if at.startswith("reticent.")]:
        if name in vars(module):
            setattr(module, name, value)


def _try(attempt, watcher):
    os.chdir(attempt["folder"])
    for name, value in attempt.get("lowered", {}).items():
        _lower(name, value)
    limits = {}
    if "disk" in attempt:
        limits[resource.RLIMIT_FSIZE] = attempt["disk"]
        # Left to itself, this signal kills in the middle of the write that passes the limit.
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if attempt.get("fatal") else signal.SIG_IGN)
    if "memory" in attempt:
        limits[resource.RLIMIT_DATA] = _data_bytes() + attempt["memory"]
    before = {kind: resource.getrlimit(kind) for kind in limits}
    for kind, most in limits.items():
        resource.setrlimit(kind, (most, before[kind][1]))
    watcher.attempt, watcher.steps = attempt, 0
    with redirect_stdout(said := io.StringIO()), redirect_stderr(said):
        try:
            status = _status(attempt["command"])
        except BaseException:
            status = None
            traceback.print_exc()
    watcher.attempt = None
    for kind, limit in before.items():
        resource.setrlimit(kind, limit)
    return {"status": status, "said": said.getvalue(), "steps": watcher.steps}


def _serve():
    for name in _WARM:
        import_module(name)
    os.cpu_count = lambda: 2  # Each thread has a stack, which counts against a cap on memory.
    numba.njit(lambda: 0)()
    # A limit on the size of files must not cut a cached module short.
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for line in sys.stdin:
        if not (child := os.fork()):
            try:
                signal.alarm(_HANG_SECONDS)
                sys.addaudithook(watcher := _Watcher())
                for attempt in json.loads(line):
                    print(json.dumps(_try(attempt, watcher)), flush=True)
            finally:
                os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
