import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from reticent.cli.app import run

# No deadline: the first example pays for compiling a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets; a test that asks for it is skipped without one."""
    folder = os.environ.get("RETICENT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("RETICENT_DATA does not name the folder of public data")
    return Path(folder).resolve()


@pytest.fixture
def reticent(capsys):
    """Run the command in this process: `reticent("verify", folder).status`."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, err=printed.err)

    return call
