"""Parties as real processes, over a folder and over a relay on 127.0.0.1."""

import asyncio
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import tomlkit

import reticent as rt
from reticent.core.limits import MAX_JOINT_MESSAGE_BYTES
from reticent.joint.relay_server import Store
from reticent.joint.tasks import TASKS
from tests.joint.samples import HOLDS, NAMES, VARIABLES, by_columns, by_rows, job, patients

# One process for each party runs all its commands, so that the imports are paid for once.
COMMANDS = """
import json, sys
from reticent.cli.app import run
for line in json.loads(sys.argv[1]):
    if status := run(line):
        sys.exit(status)
"""
DYING = """
import os, sys
from reticent.joint import connect, relay_client
print("ready", flush=True)
with connect(sys.argv[1], identity=sys.argv[2], via=sys.argv[3]):
    os._exit(1)
"""
PLACE = "0" * 32


@contextmanager
def started(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def relay():
    with started(COMMANDS, json.dumps([["joint", "relay", "--port", "0"]])) as process:
        url = process.stdout.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        yield url


@pytest.fixture
def pinned(tmp_path):
    """Writes a job with the parties' keys in it."""
    keys = {name: rt.joint.identity(tmp_path / name).public for name in [*NAMES, "dealer"]}

    def write(settings):
        path = tmp_path / f"{settings['name']}.toml"
        parties = {name: keys[name] for name in settings["parties"]}
        path.write_text(tomlkit.dumps(settings | {"parties": parties}))
        return path

    return write


def jobs():
    """Every task, with data. `test_tasks` checks a trial of each against the pooled data."""
    frame, known = patients(90), {"variables": VARIABLES}
    rows, columns = by_rows(frame), by_columns(frame)[0]
    two = {"north": frame[:60], "south": frame[30:]}
    learners = {
        "naive-bayes": {"target": "ill"},
        "decision-tree": {"target": "ill", "max_depth": 1},
        "k-means": {"columns": ["age", "sugar"], "clusters": 2, "rounds": 2},
        "rules": {"columns": ["ward", "ill"]},
        "svm": {"target": "ill", "columns": ["age"], "c": 0.001},
    }
    for task, keys in learners.items():
        yield job(task, dealer=task not in ("naive-bayes", "rules"), **known, **keys), rows
        yield job(task, dealer=True, key="id", holds=HOLDS, **known, **keys), columns
    for task in ("itemsets", "recommendations"):
        yield job(task, columns=["ward", "ill"], **known), rows
    for task in ("statistics", "t-test"):
        yield job(task, columns=["sugar"], by=["ill"], **known), rows
    yield job("sum", columns=["age", "sugar"]), rows
    yield job("count", by=["ward"], **known), rows
    yield job("linear-regression", target="sugar", **known), rows
    yield job("logistic-regression", dealer=True, target="ill", rounds=1, **known), rows
    yield job("pool", noise={"epsilon": 1000}, one_row_per_person=True, **known), rows
    for task in ("intersection", "intersection-size"):
        yield job(task, 2, key="id"), two
    for task in ("scalar-product", "comparison"):
        yield job(task, 2, dealer=True, columns=["sugar"]), two
    yield job("alerts", 2, dealer=True, key="id", columns=["age"], threshold=90), two
    yield job("overlap", 2, dealer=True, key="id", threshold=30), two


def test_every_task_over_both_transports(tmp_path, relay, pinned):
    assert {settings["task"] for settings, _ in jobs()} == set(TASKS)
    lines, expected = {name: [] for name in [*NAMES, "dealer"]}, {}
    for number, (settings, data) in enumerate(jobs()):
        path = pinned(settings | {"name": f"job-{number}"})
        answer = rt.joint.trial(settings, data).answer
        for name in settings["parties"]:
            for way, via in enumerate([tmp_path / "shared", relay]):
                line = ["joint", "run", path, "--as", tmp_path / name, "--via", via]
                if name in data:
                    data[name].write_csv(file := tmp_path / f"{name}-{number}.csv")
                    expected[output := tmp_path / f"{name}-{number}-{way}.json"] = answer
                    line += ["--data", file, "-o", output]
                lines[name].append([*map(str, line), "--timeout", "120"])
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        parties = [
            stack.enter_context(started(COMMANDS, json.dumps(own))) for own in lines.values()
        ]
        list(pool.map(lambda party: party.communicate(timeout=900), parties))
        assert [party.returncode for party in parties] == [0] * 4
    for output, answer in expected.items():
        found = json.loads(output.read_text())
        assert found.keys() == answer.keys()
        rows = (each.get("rows", [each]) for each in (found, answer))
        for row, wanted in zip(*rows, strict=True):
            assert row == {
                name: pytest.approx(cell, abs=1e-7) if isinstance(cell, float) else cell
                for name, cell in wanted.items()
            }
        assert json.loads(output.with_suffix(".opened.json").read_text())["opened"]
    assert list((tmp_path / "shared").iterdir()) == []


@pytest.mark.usefixtures("patient_meeting")
@pytest.mark.parametrize("way", ["folder", "relay"])
def test_a_party_that_dies_is_named_by_all(tmp_path, relay, pinned, way):
    path, via = pinned(job("sum", columns=["x"])), relay if way == "relay" else tmp_path / "shared"

    def play(name):
        with pytest.raises(rt.joint.RunError) as caught:
            rt.joint.run(path, {"x": [1]}, identity=tmp_path / name, via=via, timeout=2)
        return str(caught.value)

    with started(DYING, path, tmp_path / "west", via) as west, ThreadPoolExecutor(2) as pool:
        west.stdout.readline()
        assert all("'west' has been silent" in said for said in pool.map(play, NAMES[:2]))


def test_the_command_leaves_no_result_when_a_run_fails(tmp_path, pinned, reticent):
    (tmp_path / "x.csv").write_text("x\n1\n")
    line = ["joint", "run", pinned(job("sum", columns=["x"])), "--as", tmp_path / "north"]
    line += ["--via", tmp_path / "shared", "-o", tmp_path / "r.json", "--timeout", "0.1"]
    assert "Name its file" in reticent(*line).err
    failed = reticent(*line, "--data", tmp_path / "x.csv")
    assert failed.status == 1
    assert "'south', 'west' did not come" in failed.err
    assert not list(tmp_path.glob("r.*"))


def test_noise_is_charged_to_a_ledger(tmp_path, pinned):
    unit, columns = {"one_row_per_person": True}, {"x": {"bounds": [0, 9]}}
    noise = {"epsilon": 1.0, "delta": 1e-9}
    path = pinned(job("sum", columns=["x"], variables=columns, noise=noise, **unit))
    schema = {"columns": columns, **unit}
    ledger = rt.dp.Ledger.create(tmp_path / "ledger", schema=schema, epsilon=1.5, delta=1e-6)

    def play(name):
        own = {"identity": tmp_path / name, "ledger": ledger if name == "north" else None}
        return rt.joint.run(path, {"x": [1]}, via=tmp_path / "shared", timeout=60, **own).answer

    good, stray = path, {"columns": ["x"], "clusters": 2, "start": [[1]], "name": "stray"}
    path = pinned(job("k-means", variables=columns, noise=noise, **stray, **unit))
    with ThreadPoolExecutor(3) as pool:
        refused = [pool.submit(play, name) for name in NAMES]
    assert all(each.exception() for each in refused)
    assert ledger.statement().table.is_empty()
    path = good
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(play, NAMES)
    assert others == [first, first]
    with pytest.raises(rt.PrivacyError, match="epsilon"):
        play("north")


def test_the_relay_refuses_what_it_should(relay):
    with httpx.Client(base_url=f"{relay}/v1/", trust_env=False, timeout=120) as client:
        assert client.put(PLACE, content=bytes(MAX_JOINT_MESSAGE_BYTES + 1)).status_code == 413
        assert client.put(PLACE, content=iter([b"x"])).status_code == 411
        assert client.get("short").status_code == 400
        assert client.delete(f"{PLACE}?wait=soon").status_code == 400
        assert client.put(PLACE, content=b"x").status_code == 204
        assert [client.delete(PLACE).content for _ in range(2)] == [b"x", b""]


def test_a_relay_that_is_not_there(tmp_path, pinned, relay):
    path = pinned(job("custom"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for via, message in [
            (f"http://127.0.0.1:{deaf.getsockname()[1]}", "cannot be reached"),
            (f"{relay}/elsewhere", "status 404"),
            ("ftp://127.0.0.1", "looks like http"),
        ]:
            meeting = rt.joint.connect(path, identity=tmp_path / "north", via=via, timeout=0.3)
            with pytest.raises(rt.ReticentError, match=message), meeting:
                pass


def test_the_relay_limits_rate_and_room_and_forgets():
    now = [0]
    transport = httpx.ASGITransport(Store(capacity=10, rate=3, clock=lambda: now[0]).app())

    async def statuses(*digits):
        async with httpx.AsyncClient(
            transport=transport, base_url="http://127.0.0.1/v1/"
        ) as client:
            return [(await client.put(d * 32, content=b"12345")).status_code for d in digits]

    assert asyncio.run(statuses(*"abcd")) == [204, 204, 507, 429]
    now[0] = 4000
    assert asyncio.run(statuses(*"cd")) == [204, 204]
