"""A kill or a full disk leaves each output whole or absent, and ledgers and stores sound.

Moments are counted in steps and bytes, never in seconds, so a busy machine changes nothing.
"""

import hashlib
import json
import random
import re
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
from matplotlib.image import imread

import reticent as rt
from reticent.cli.reference import commands
from tests.robustness.places import STORED

# `@` is the folder of stored files. Those under _KEPT are copied to the working folder.
_VISITS = "@/visits-1.csv"
_PLAN = f"rt.source('{_VISITS}', person='id').pipe(rt.anonymize, quasi=['age', 'region'], k=5)"
WRITERS = {
    "example": "example -o demo",
    "scan": f"scan {_VISITS} -o draft.toml",
    "release": "release @/recipe.toml -o out --format xlsx",
    "release again": "release @/plain.toml -o tables --force --format parquet",
    "release in parts": "release @/plain.toml --stream -o out",
    "risk": f"risk {_VISITS} --quasi age,region --person id -o risk.json",
    "tabulate": f"tabulate {_VISITS} --by region,job --sum cost --person id -o out",
    "budget": "budget create new.ledger --schema @/schema.toml --epsilon 1",
    "query": f"query {_VISITS} --ledger visits.ledger --by job --count --epsilon 1 -o answer.csv",
    "synthesize": f"synthesize {_VISITS} --ledger visits.ledger --epsilon 1 --delta 1e-9 -o out",
    "audit create": f"audit create new.audit --data {_VISITS} --sum cost --public job --person id",
    "audit sum": "audit sum cost.audit --where job=nurse",
    "audit tables": "audit tables @/tables/share/table.csv --amounts -o intervals.csv",
    "link key": "link key -o new.key",
    "link encode": "link encode @/names.csv --key @/test.key --id id --fields name -o out",
    "link deduplicate": "link deduplicate @/encoded-record -o pairs.parquet --figure scores.png",
    "joint identity": "joint identity -o east",
    "joint result": "rt.joint.trial({'name': 'n', 'task': 'sum', 'columns': ['cost'], 'parties': "
    f"dict.fromkeys('abc', '')}}, dict.fromkeys('abc', '{_VISITS}')).save('result.json')",
    "mine": "mine itemsets @/baskets.txt --min-count 2 -o itemsets.xlsx",
    "mine process": f"mine process {_VISITS} --case region --activity job --time day -o steps.csv"
    " --figure steps.svg",
    "surprise": "surprise tiles @/baskets.txt --top 1 -o tiles.csv.gz --save-beliefs seen.json",
    "hide": "rt.hide('@/baskets.txt', itemsets=[['tea', 'ham']], min_count=2, "
    "one_row_per_person=True).share('out', accept='The baskets are made up.')",
    "cube": f"cube {_VISITS} --by region,job --sum cost -o names.csv --force",
    "summarize": f"summarize {_VISITS} --columns region,job -o summary.json",
    "plot": f"plot histogram {_VISITS} --columns age -o age.svg",
    "plan": f"{_PLAN}.share('out')",
    "store": "rt.source([[1, 2], [1]]).pipe(rt.mine.itemsets, min_count=1)"
    ".run(store=rt.Store('store'))",
}
_KEPT = {
    "release again": "tables",
    "query": "visits.ledger",
    "synthesize": "visits.ledger",
    "audit sum": "cost.audit",
    "cube": "names.csv",
    "store": "store",
}


def test_no_command_is_left_out():
    only_print = {"compare", "verify", "policy", "budget show", "budget check", "audit history"}
    only_print |= {"joint relay"}
    # Each of these writes through the same code as the writer that it names.
    alike = {
        **dict.fromkeys(["mine rules", "mine sequences", "mine subgroups"], "mine"),
        **dict.fromkeys(["surprise communities", "surprise subgroups"], "surprise"),
        **dict.fromkeys(["link match", "link screen", "link resolve"], "link deduplicate"),
        **dict.fromkeys(["joint run", "joint trial"], "joint result"),
    }
    assert set(alike.values()) <= WRITERS.keys()
    covered = (*WRITERS.values(), *only_print, *alike)
    typed = [p.removeprefix("reticent ") for p, app in commands().items() if app.default_command]
    assert [
        name
        for name in typed
        if name.split()[0] not in only_print and not any(c.startswith(name) for c in covered)
    ] == []


@pytest.mark.parametrize("name", WRITERS)
def test_a_writer(name, in_child, tmp_path):
    chance, numbers = random.Random(name), count()
    (tmp_path / "stored").symlink_to(STORED)
    command = WRITERS[name].replace("@", "../stored")

    def attempt(**trouble):
        (folder := tmp_path / f"attempt-{next(numbers)}").mkdir()
        if kept := _KEPT.get(name):
            (shutil.copytree if (STORED / kept).is_dir() else shutil.copy)(
                STORED / kept, folder / kept
            )
        return {"command": command, "folder": folder, **trouble}

    whole = attempt(copies=tmp_path / "moments")
    rooms = [0, chance.randint(1, 300), chance.randint(300, 5000), chance.randint(5000, 15000)]
    cramped = [attempt(disk=room) for room in rooms]
    done, *outcomes = in_child(whole, *cramped)
    assert done.status == 0, done.said
    sound = _Soundness(whole["folder"])
    sound.require(whole["folder"])
    for moment in (tmp_path / "moments").iterdir():
        sound.require(moment)

    assert outcomes[0].status == 2, outcomes[0].said
    for tried, outcome in zip(cramped, outcomes, strict=True):
        assert outcome.status in (0, 2), outcome.said
        assert outcome.status == 0 or re.search("too large|disk", outcome.said), outcome.said
        assert "Traceback" not in outcome.said
        sound.require(tried["folder"])
        assert not list(tried["folder"].rglob(".*")), "A draft was left behind."
        if outcome.status == 0:
            assert _names(tried["folder"]) == _names(whole["folder"])
        elif name in _KEPT:
            assert _names(tried["folder"]) >= {_KEPT[name]}

    largest = max(f.stat().st_size for f in whole["folder"].rglob("*") if f.is_file())
    for trouble, cause in (
        ({"kill_at": chance.randint(1, done.steps)}, signal.SIGKILL),
        ({"disk": chance.randint(1, largest // 2), "fatal": True}, signal.SIGXFSZ),
    ):
        (outcome,) = in_child(tried := attempt(**trouble))
        # Protection is random, so this run may take fewer steps than the first.
        assert outcome.status in (-cause, 0), outcome.said
        sound.require(tried["folder"])


def _names(folder):
    return {entry.name for entry in folder.iterdir()}


class _Soundness:
    """Judges what is left in a folder, given the folder of a run that nothing disturbed."""

    def __init__(self, whole):
        self._whole, self._judged = whole, set()

    def require(self, folder):
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        state = tuple(
            (f.relative_to(folder), hashlib.sha256(f.read_bytes()).digest()) for f in files
        )
        if state not in self._judged:
            self._judged.add(state)
            self._require_all(folder)

    def _require_all(self, folder):
        for path in sorted(folder.iterdir()):
            # Drafts are hidden, and opening a database plays its journal back.
            if not path.name.startswith(".") and not path.name.endswith("-journal"):
                self._require_one(path, self._whole / path.name)

    def _require_one(self, path, whole):
        if path.name in ("out", "tables"):
            _require_handover(path)
        elif path.name == "store":
            store = rt.Store(path)
            assert all(store.get(id).table.height == 3 for id in store.find()["id"])
            _require_integrity(path / "index.sqlite")
        elif path.suffix == ".ledger":
            spent = rt.dp.Ledger.open(path).statement().spent.epsilon
            answered = any((path.parent / name).exists() for name in ("answer.csv", "out/share"))
            assert spent in ((11.5,) if answered else (0,) if path.stem == "new" else (10.5, 11.5))
            _require_integrity(path)
        elif path.suffix == ".audit":
            assert len(rt.tables.Auditor.open(path).history().table) in (
                (0,) if path.stem == "new" else (1, 2)
            )
            _require_integrity(path)
        elif path.name == "east":
            if (path / "secret.txt").exists() or (path / "public.txt").exists():
                line = rt.joint.Identity.read(path).public + "\n"
                assert all(file.read_text() == line for file in path.glob("public.txt"))
        elif path.is_dir():
            for file in path.glob("[!.]*"):
                self._require_one(file, whole / file.name)
        elif path.suffix == ".key":
            rt.link.Key.read(path)
        elif path.suffix == ".svg":
            ElementTree.parse(path)
        elif path.suffix == ".png":
            assert imread(path).size
        elif path.name == "answer.csv":
            assert pl.read_csv(path).drop_nulls().shape == pl.read_csv(whole).shape
        else:
            before = (STORED / "names.csv").read_bytes()
            assert path.read_bytes() in (whole.read_bytes(), before), path


def _require_handover(folder):
    if (folder / "share").exists():
        assert json.loads((folder / "internal" / "manifest.json").read_bytes())["sha256"]
        assert "No file in share/ was changed" in rt.verify(folder).summary()


def _require_integrity(path: Path):
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
