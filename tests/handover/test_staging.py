import signal
import subprocess
import sys

import pytest

from reticent import InputError
from reticent.handover.staging import staged
from reticent.io.drafts import _LOCK


def test_an_error_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), staged(tmp_path / "out") as stage:  # noqa: PT012
        (stage.share / "data.csv").write_text("x")
        raise KeyError
    assert not (tmp_path / "out").exists()


def test_a_killed_run_leaves_no_share_and_the_next_one_works(tmp_path):
    script = """
import os, pathlib, signal, sys
from reticent.handover.staging import staged
with staged(pathlib.Path(sys.argv[1])) as stage:
    (stage.share / "data.csv").write_text("x")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    killed = subprocess.run([sys.executable, "-c", script, tmp_path])
    assert killed.returncode == -signal.SIGKILL
    assert not list(tmp_path.rglob("share"))
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.iterdir())
    with staged(tmp_path) as stage:
        (stage.share / "data.csv").write_text("y")
    assert (tmp_path / "share/data.csv").read_text() == "y"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["internal", "share"]


def test_a_live_draft_and_a_users_folder_are_not_cleared(tmp_path):
    script = """
import pathlib, sys
from reticent.handover.staging import staged
with staged(pathlib.Path(sys.argv[1]), force=True):
    pass
"""
    (users := tmp_path / ".unfinished-novel" / "draft").mkdir(parents=True)
    (users.parent / "lock").touch()
    with staged(tmp_path, force=True) as stage:
        (stage.share / "data.csv").write_text("slow")
        with staged(tmp_path, force=True):
            pass
        subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert (tmp_path / "share/data.csv").read_text() == "slow"
    assert users.is_dir()


def test_a_draft_of_another_machine_or_with_added_files_is_not_cleared(tmp_path):
    for name in ("ours", "elsewhere", "added"):
        (tmp_path / f".unfinished-{name}" / "draft").mkdir(parents=True)
        (tmp_path / f".unfinished-{name}" / ("lock-0" if name == "elsewhere" else _LOCK)).touch()
    (tmp_path / ".unfinished-added" / "notes.txt").touch()
    with staged(tmp_path):
        pass
    left = {path.parent.name for path in tmp_path.glob(".unfinished-*/draft")}
    assert left == {".unfinished-elsewhere", ".unfinished-added"}


def test_a_run_that_finishes_second_does_not_replace_the_first(tmp_path):
    with pytest.raises(InputError, match="already exists"), staged(tmp_path):  # noqa: SIM117
        with staged(tmp_path) as quicker:
            (quicker.share / "data.csv").write_text("first")
    assert (tmp_path / "share/data.csv").read_text() == "first"


def test_force_leaves_a_foreign_folder_alone(tmp_path):
    (tmp_path / "share/fonts").mkdir(parents=True)
    with pytest.raises(InputError, match="not made by Reticent"), staged(tmp_path, force=True):
        pass
    assert (tmp_path / "share/fonts").is_dir()
