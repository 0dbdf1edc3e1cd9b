"""What the mailbox and the other parties see, and what happens when delivery goes wrong."""

import stat
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from reticent.core.limits import MAX_JOINT_MESSAGE_BYTES
from reticent.joint import Identity, Job, RunError, rehearse, secure_sum
from reticent.joint.channel import Channel
from reticent.joint.connecting import in_threads
from reticent.joint.identities import public_key
from reticent.joint.mailboxes import Folder, Memory
from tests.joint.samples import HOLDS, NAMES, VARIABLES, by_columns, job, patients

SECRET = 0x0123_4567_89AB_CDE
CUSTOM = Job.read(job("custom"))
VALUES = 40
SEALED_VALUES = 8 * VALUES + 24


def total(party, value=SECRET):
    return secure_sum(party, [value] * VALUES, decimals=0)[0]


class Faulty(Memory):
    """Passes each message of a sum through a function."""

    def __init__(self, fault):
        super().__init__()
        self.fault, self.seen = fault, []

    def put(self, address, message):
        self.seen.append(message)
        if len(message) != SEALED_VALUES or (message := self.fault(message)):
            super().put(address, message)


@pytest.fixture
def heard(monkeypatch):
    """What each party's peers sent it, after decryption, by receiving thread's peer and step."""
    payloads, receive = defaultdict(list), Channel.receive

    def listening(channel, step):
        payload = receive(channel, step)
        payloads[channel._peer, step].append(bytes(payload))
        return payload

    monkeypatch.setattr(Channel, "receive", listening)
    return payloads


def test_no_transcript_holds_an_input_and_no_two_are_alike(heard):
    mailboxes = Faulty(bytes), Faulty(bytes)
    for mailbox in mailboxes:
        assert in_threads(CUSTOM, total, mailbox)["west"] == 3 * SECRET
    assert not set(mailboxes[0].seen) & set(mailboxes[1].seen)
    sealed = b"".join(mailboxes[0].seen)
    for plain in (SECRET.to_bytes(8, "little"), (3 * SECRET).to_bytes(8, "little"), b"north"):
        assert plain not in sealed
    masked = np.frombuffer(b"".join(heard["south", "sum to 0 by masks"]), np.uint64)
    assert len(set(masked.tolist()) - {SECRET}) == 2 * VALUES


def test_what_holders_and_the_dealer_see_of_joined_columns(heard):
    parts, _ = by_columns(patients(200))
    keys = {"key": "id", "holds": HOLDS, "variables": VARIABLES, "columns": ["age", "sugar"]}
    rt.joint.trial(job("k-means", dealer=True, clusters=2, rounds=2, **keys), parts)
    assert b"patient-" not in b"".join(payload for each in heard.values() for payload in each)
    # Whatever has a value for each row is uniform noise, even once all shares of it are added.
    opened = zip(*(heard[name, "open"] for name in NAMES), strict=True)
    sent = [np.frombuffer(p, np.int64) for (_, s), e in heard.items() if s == "rows" for p in e]
    whole = [np.frombuffer(each[0], np.int64) for each in opened]
    for values in (values for values in sent + whole if len(values) >= 100):
        assert (np.abs(values) < 2**40).sum() <= 2
    assert sent
    assert max(len(order) for order in heard["west", "order"]) < 60, "orders hold shapes alone"


@pytest.mark.parametrize(("protocol", "broken"), [("ring", True), ("masks", False)])
def test_two_neighbours_break_the_ring_but_not_the_masks(heard, protocol, broken):
    inputs = {"a": [5], "b": [7], "c": [SECRET], "d": [11], "e": [13]}
    rehearse(lambda p, v: secure_sum(p, v, decimals=0, protocol=protocol), inputs)
    before, after = (np.frombuffer(heard[n, f"sum to 0 by {protocol}"][0], np.uint64) for n in "bc")
    assert (int((after - before)[0]) == SECRET) is broken


def test_an_altered_message_stops_the_run():
    with pytest.raises(RunError, match="altered or replayed"):
        in_threads(CUSTOM, total, Faulty(lambda m: bytes([m[0] ^ 1]) + m[1:]))


def test_a_message_replayed_from_this_run_or_an_earlier_one_stops_the_run():
    first = []
    for _ in range(2):
        with pytest.raises(RunError, match="altered or replayed"):
            in_threads(CUSTOM, total, Faulty(lambda message: first.append(message) or first[0]))


@pytest.mark.usefixtures("patient_meeting")
def test_a_lost_message_stops_the_run():
    with pytest.raises(RunError, match="was lost"):
        in_threads(CUSTOM, total, Faulty(lambda message: None), timeout=1)


def test_an_oversized_message_stops_the_run(tmp_path):
    class Padding(Folder):
        def put(self, address, message):
            padding = MAX_JOINT_MESSAGE_BYTES * (len(message) == SEALED_VALUES)
            super().put(address, message + bytes(padding))

    with pytest.raises(RunError, match="larger than any party would send"):
        in_threads(CUSTOM, total, Padding(tmp_path))


def test_long_payloads_travel_in_pieces():
    values = np.arange(MAX_JOINT_MESSAGE_BYTES // 4)
    assert (rehearse(secure_sum, dict.fromkeys("abc", values))["c"] == 3 * values).all()


@pytest.mark.usefixtures("patient_meeting")
def test_a_busy_party_is_waited_for():
    def slowly(party):
        time.sleep(2 * (party.name == "west"))
        return total(party)

    assert in_threads(CUSTOM, slowly, timeout=1.2)["south"] == 3 * SECRET


def test_a_stall_of_ones_own_is_not_the_peers_silence():
    class Stalling(Memory):
        def take(self, address, wait):
            if (message := super().take(address, 0)) is None:
                time.sleep(0.2)
                south.send("step", b"late")
            return message

    mailbox = Stalling()
    north = Channel(mailbox, bytes(32), "north", "south", 0.1)
    south = Channel(mailbox, bytes(32), "south", "north", 0.1)
    assert north.receive("step") == b"late"


def test_a_partys_own_error_is_not_told_to_the_others():
    told = []

    def failing(party):
        if party.name == "west":
            raise ValueError("row 7 is odd")
        try:
            total(party)
        except RunError as error:
            told.append(str(error))
            raise

    with pytest.raises(ValueError, match="row 7"):
        in_threads(CUSTOM, failing)
    assert told == ["'west' stopped the run. Its own screen says why."] * 2


@pytest.fixture
def meeting(tmp_path):
    """Runs the named parties over one folder, each with its own changes to the job."""
    identities = {name: Identity() for name in NAMES}
    common = job("custom") | {"parties": {name: identities[name].public for name in NAMES}}

    def play(name, changes, work, timeout):
        settings = common | changes
        with rt.joint.connect(
            settings, identity=identities[name], via=tmp_path, timeout=timeout
        ) as p:
            return work(p)

    def meet(changes=None, names=NAMES, work=total, timeout=120):
        with ThreadPoolExecutor(3) as pool:
            parts = [pool.submit(play, n, (changes or {}).get(n, {}), work, timeout) for n in names]
        return [str(error) if (error := part.exception()) else part.result() for part in parts]

    meet.parties = common["parties"]
    return meet


def test_a_party_that_never_comes_is_named(meeting):
    assert all("'west' did not come" in said for said in meeting(names=NAMES[:2], timeout=1))


def test_a_different_job_is_named_and_does_not_spoil_the_next_run(meeting):
    north, west = meeting({"west": {"k": 5}}, names=["north", "west"])
    assert "'north' differs" in west
    assert "'west' differs" in north
    assert meeting() == [3 * SECRET] * 3


def test_a_wrong_key_stops_the_run(meeting):
    wrong = {"parties": meeting.parties | {"west": Identity().public}}
    north, south, west = meeting(dict.fromkeys(NAMES, wrong), timeout=1)
    assert "not among the job's parties" in west
    assert "'west' did not come" in north
    assert "'west' did not come" in south
    assert all(isinstance(said, str) for said in meeting({"north": wrong}, timeout=1))


def test_a_folder_used_again_does_not_mix_runs(meeting, tmp_path, monkeypatch):
    left, put = {}, Folder.put
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "put", lambda f, at, m: left.update({at: m}) or put(f, at, m))
        assert meeting() == [3 * SECRET] * 3
    assert list(tmp_path.iterdir()) == []
    for address, message in left.items():
        (tmp_path / address).write_bytes(message)
    assert "did not come" in meeting(names=["north"], timeout=0.2)[0]
    assert meeting(work=lambda party: total(party, 5)) == [15] * 3


def test_identities(tmp_path):
    made = rt.joint.identity(tmp_path / "north")
    assert Identity.read(tmp_path / "north").public == made.public
    assert (tmp_path / "north/public.txt").read_text().strip() == made.public
    secret = tmp_path / "north/secret.txt"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert secret.read_text().split(":")[1][:20] not in repr(made)
    with pytest.raises(rt.InputError, match="not empty"):
        rt.joint.identity(tmp_path / "north")
    for pinned, message in [
        (secret.read_text(), "This is a secret key"),
        (made.public[:-2], "cut short"),
        (made.public.replace("-1:", "-2:"), "another version"),
    ]:
        with pytest.raises(rt.InputError, match=message) as caught:
            Job.read(job("sum") | {"parties": {"north": pinned, "south": ""}})
        assert pinned[20:50] not in str(caught.value)
    with pytest.raises(rt.InputError, match="same key"):
        Job.read(job("sum") | {"parties": {"north": made.public, "south": made.public + "\r\n"}})


PINNED = Identity().public


@given(st.integers(0, len(PINNED) - 1), st.characters(exclude_categories=["Lu"]))
def test_a_mistyped_key_is_refused(place, character):
    typed = PINNED[:place] + character + PINNED[place + 1 :]
    if typed != PINNED:
        with pytest.raises(ValueError, match="key"):
            public_key(typed)
