"""The command in a process of its own, where the locale is ASCII or the disk is full."""

import os
import subprocess
import sys
import tomllib

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Locales and limits are Linux's")

_MAIN = "from reticent.cli.app import main; main()"
_NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
_ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
_POLICY = '[[allow]]\nrecipients = "Zürich 大学"\npurposes = "*"\ncolumns = "*"\nk = 5\n'


def _python(*arguments, stdout=subprocess.PIPE, **variables):
    return subprocess.run(
        [sys.executable, "-B", *arguments],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | variables,
    )


@pytest.fixture
def combine(tmp_path):
    (policy := tmp_path / "policy.toml").write_text(_POLICY, "utf-8")
    return "policy", "combine", policy, policy


def test_any_text_is_printed_under_an_ascii_locale(combine):
    ran = _python("-c", _MAIN, *combine, **_ASCII)
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert tomllib.loads(ran.stdout.decode())["allow"][0]["recipients"] == ["Zürich 大学"]


def test_a_name_that_the_locale_cannot_spell_is_an_error_of_ours(tmp_path):
    (table := tmp_path / "é.csv").write_text("age,sex\n30,F\n40,M\n")
    ran = _python("-c", _MAIN, "scan", table, "-o", tmp_path / "recipe.toml", **_ASCII)
    assert ran.returncode == 2
    assert ran.stderr.startswith(b"reticent: A name is not in this system's encoding.")


def test_output_sent_to_a_full_disk_is_an_error_of_ours(combine, tmp_path):
    with (tmp_path / "both.toml").open("wb") as file:
        ran = _python("-c", _NO_ROOM + _MAIN, *combine, stdout=file)
    assert (ran.returncode, ran.stderr) == (2, b"reticent: File too large.\n")


def test_a_kernel_runs_though_there_is_no_room_to_keep_it(tmp_path):
    script = tmp_path / "script.py"
    kernel = "from reticent.core.jit import kernel\n@kernel\ndef twice(n):\n    return 2 * n\n"
    script.write_text(f"{kernel}{_NO_ROOM}print(twice(21))")
    ran = _python(script)
    assert (ran.returncode, ran.stdout) == (0, b"42\n"), ran.stderr
