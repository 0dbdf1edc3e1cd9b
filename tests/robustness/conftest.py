import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.robustness.places import ROOT, STORED


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of the stored files, as the working folder."""
    folder = shutil.copytree(STORED, tmp_path / "a clone é")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def in_child():
    """Make attempts in turn in one child. The status of one that dies is minus the signal."""
    if sys.platform != "linux":
        pytest.skip("Children are forked and limited as on Linux")
    # Each thread has a stack, so a cap on memory must not depend on the number of cores.
    threads = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")
    with subprocess.Popen(
        [sys.executable, "-m", "tests.robustness.children"],
        cwd=ROOT,
        env=os.environ | threads,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as warm:

        def attempted(*attempts):
            print(json.dumps(attempts, default=str), file=warm.stdin, flush=True)
            outcomes = []
            while isinstance(answer := json.loads(warm.stdout.readline()), dict):
                outcomes.append(SimpleNamespace(**answer))
            if len(outcomes) < len(attempts):
                outcomes.append(SimpleNamespace(status=answer, said="The child died."))
            return outcomes

        yield attempted
