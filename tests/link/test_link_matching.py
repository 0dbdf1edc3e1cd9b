from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from benchmarks.cases.people import FIELDS, people, two_files, with_errors
from reticent.io.load import load
from reticent.link import duplicates, neighbours
from reticent.link.encodings import LEVELS

SHORT = ["given_name", "surname", "postcode:code"]


def same_ids(left, right):
    return {(str(id), str(id)) for id in set(left["id"]) & set(right["id"])}


def table(*rows):
    columns = ["id", "given_name", "surname", "date_of_birth", "postcode", "suburb"]
    return pl.DataFrame([row.split(",") for row in rows], columns, orient="row")


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([1, 7, 512, 513, 1300]), st.sampled_from([0, 0.5]))
def test_all_pairs_agrees_with_brute_force(seed, count, least):
    random = np.random.default_rng(seed)
    left, right = (
        random.random((rows, 1024)) < random.choice([0, 0.01, 0.3, 0.5, 1], (rows, 1))
        for rows in (20, count)
    )
    packed = [np.packbits(bits, axis=1).view(np.uint64) for bits in (left, right)]
    found = neighbours.from_all_pairs(*packed, 5, least).pairs()
    shared = left.astype(float) @ right.T
    dice = 2 * shared / np.maximum(left.sum(1)[:, None] + right.sum(1), 1)
    expected = [
        (query, other)
        for query, scores in enumerate(dice)
        for other in np.argsort(-scores, kind="stable")[:5]
        if scores[other] > 0 and scores[other] >= least
    ]
    assert list(zip(found.queries, found.references, strict=True)) == expected
    assert found.scores == pytest.approx(dice[found.queries, found.references], abs=1e-8)


def test_peter_scores_as_in_the_protocol(encode):
    sides = {"id": [1], "x": ["peter"]}, {"id": [1, 2, 3], "x": ["pete", "Peter", "anna"]}
    both = [encode(side, "x", level="blindfold") for side in sides]
    hits = rt.link.resolve(rt.link.screen(*both, min_score=0.01), *both).table
    assert hits.select("right_id", "score").rows() == [("2", 1), ("1", round(6 / 7, 6))]


@given(*[st.lists(st.text("abn", min_size=2, max_size=7), min_size=1, max_size=4)] * 2)
def test_blindfolded_scores_are_exact(encode, left, right):
    def dice(a, b):
        x, y = (Counter(zip(word, word[1:], strict=False)) for word in (a, b))  # noqa: RUF007
        return 2 * (x & y).total() / (x.total() + y.total())

    both = [encode({"id": range(len(s)), "x": s}, "x", level="blindfold") for s in (left, right)]
    hits = rt.link.resolve(rt.link.screen(*both, min_score=0.4), *both).table
    expected = {
        (str(i), str(j)): dice(a, b)
        for i, a in enumerate(left)
        for j, b in enumerate(right)
        if dice(a, b) >= 0.4
    }
    found = {(i, j): score for i, j, score in hits.select("left_id", "right_id", "score").rows()}
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("level", LEVELS)
def test_empty_records_do_not_match(linked, level):
    empty, ann = "e,,,,,", "a,ann,lee,19700102,4000,ryde"
    assert linked(table(empty), table(empty), level=level) == set()
    assert linked(table(empty, ann), table(ann, empty), level=level) == {("a", "a")}


@pytest.mark.parametrize("level", ["record", "field", "blindfold"])
def test_the_better_of_two_rivals_wins(linked, level):
    one = table("x,katherine,oneill,19700102,4000,ryde", "y,tom,hall,19550607,2913,perth")
    rivals = table(
        "worse,catherine,oneil,19700102,4000,ryde",
        "better,katherine,oneil,19700102,4000,ryde",
        "other,li,wang,19881130,7250,hobart",
    )
    for _ in range(4):
        assert linked(one, rivals, level=level) == {("x", "better")}
        assert linked(rivals, one, level=level) == {("better", "x")}
    assert linked(rivals, one, level=level, mode="many-to-one") == {("better", "x"), ("worse", "x")}


@pytest.mark.parametrize("blocking", [False, True])
def test_chunks_and_threads_change_nothing(encode, monkeypatch, blocking):
    left, right = two_files(400)
    twice = pl.concat([right, right.with_columns(pl.col("id") + 1000)])
    both = encode(left), encode(twice)
    usual = rt.link.match(*both, blocking=blocking).table
    assert usual["left"].is_unique().all()
    assert len(usual) > 170
    for threads, step in ((1, 1000), (3, 7)):
        monkeypatch.setattr(pl, "thread_pool_size", lambda threads=threads: threads)
        monkeypatch.setattr(neighbours, "_QUERIES_A_TASK", step)
        assert rt.link.match(*both, blocking=blocking).table.equals(usual)


def test_other_keys_and_schemas_are_refused(encode):
    data = two_files(5).left
    first = encode(data, SHORT)
    others = [
        ("different keys", encode(data, SHORT, key=rt.link.new_key())),
        ("different schemas", encode(data, SHORT[::-1])),
        ("different schemas", encode(data, SHORT, level="field")),
        ("twice", first),
    ]
    for message, other in others:
        for job in (rt.link.match, rt.link.screen):
            with pytest.raises(rt.InputError, match=message):
                job(first, other)
    renamed = encode(data.rename({"surname": "family"}), ["given_name", "family", "postcode:code"])
    assert len(rt.link.match(first, renamed).table) == 5


@pytest.mark.parametrize("level", ["record", "field"])
@pytest.mark.parametrize("overlap", [0, 0.05, 0.5, 1])
def test_generated_people_with_housemates(linked, level, overlap):
    files = two_files(1500, overlap=overlap, seed=7)
    truth = same_ids(*files)
    assert len(linked(*files, level=level) ^ truth) <= 10 + 0.06 * len(truth)


def test_files_of_unequal_size_and_the_blindfold(linked):
    left, right = two_files(1500, seed=8)
    few = right.head(60)
    assert len(linked(left, few) ^ same_ids(left, few)) <= 5
    left, right = two_files(150, seed=9)
    assert len(linked(left, right, level="blindfold") ^ same_ids(left, right)) <= 10


@pytest.mark.parametrize("level", ["record", "field"])
def test_a_file_that_holds_everyone_three_times(linked, level):
    random = np.random.default_rng(2)
    everyone = people(900, random)
    thrice = with_errors(pl.concat([everyone[300:]] * 3), 0.1, random)
    thrice = thrice.with_columns(id=pl.format("{}/{}", "id", pl.int_range(pl.len())))
    pairs = linked(everyone[:600], thrice, level=level)
    right = sum(one == other.partition("/")[0] for one, other in pairs)
    assert right >= max(285, len(pairs) - 10)


def test_the_estimates_are_of_the_right_size(encode):
    files = two_files(2000, errors=0.3, seed=3)
    both = [encode(file) for file in files]
    links = rt.link.match(*both, min_score=0.7)
    pairs = rt.link.resolve(links, *both).table
    false = (pairs["left_id"] != pairs["right_id"]).sum()
    assert pairs["score"].min() >= 0.7
    assert false / 2 < links.false_links < 2 * false
    strict = rt.link.match(*both, min_score=0.9)
    assert strict.missed_links == pytest.approx(1000 - len(strict.table), rel=0.3)


@pytest.mark.parametrize("level", ["record", "field"])
def test_links_lost_among_strangers_are_estimated(encode, level):
    both = [encode(file, level=level) for file in two_files(2000, errors=0.4, seed=11)]
    links = rt.link.match(*both)
    pairs = rt.link.resolve(links, both).table
    missed = 1000 - (pairs["left_id"] == pairs["right_id"]).sum()
    assert missed / 4 < links.missed_links < 4 * missed + 100


def test_blocking_keeps_the_links(linked):
    files = two_files(6000, seed=4)
    every = linked(*files, blocking=False)
    assert len(every - linked(*files, blocking=True)) < 0.01 * len(every)


def test_exact_digests(linked):
    left = table("1,Ann,Lee,19700102,4000,x", "2,ann,lee,19700102,4000,x", "3,a,nnlee,,4000,x")
    right = table("4,ANN,LEE,1970-01-02,4000,x", "5,a,nnlee,,4000,x", "6,an,nlee,19700102,4000,x")
    assert linked(left, right, level="exact") in ({("1", "4")}, {("2", "4")})
    assert linked(left, right, level="exact", mode="many-to-one") == {("1", "4"), ("2", "4")}


@pytest.mark.parametrize(
    ("copies", "level", "most_false"),
    # In a record's filter, housemates with like names cannot be told from a mistyped copy.
    [(0, "record", 4), (300, "record", 16), (0, "field", 2), (300, "field", 5)],
)
def test_deduplication(encode, copies, level, most_false):
    random = np.random.default_rng(5)
    clean = people(1500, random)
    again = [with_errors(clean.head(copies), 0.08, random), *[clean.tail(1)] * 25]
    data = pl.concat([clean, *again]).rename({"id": "person"}).with_row_index("id")
    encoding = encode(data, level=level)
    pairs = rt.link.resolve(rt.link.deduplicate(encoding), encoding).table
    left, right = (data["person"][pairs[side].cast(int)] for side in ("left_id", "right_id"))
    missed = copies + 1 - left.filter(left == right).n_unique()
    assert (left != right).sum() <= most_false
    assert missed <= 0.05 * copies
    crowd = pairs.filter(left == 1499)
    assert crowd["group"].n_unique() == 1
    assert len({*crowd["left"], *crowd["right"]}) == 26


def duplicates_among(encoding, persons):
    """The numbers of true and of false pairs."""
    pairs = rt.link.resolve(rt.link.deduplicate(encoding), encoding).table
    left, right = (persons[pairs[side].cast(int)] for side in ("left_id", "right_id"))
    return (left == right).sum(), (left != right).sum()


def test_sure_duplicates_lead_to_weaker_ones(encode, monkeypatch):
    data = pl.concat(two_files(1500, errors=0.35, overlap=0.8, seed=12))
    encoding = encode(data.with_columns(id=pl.int_range(pl.len())), level="field")
    true, false = duplicates_among(encoding, data["id"])
    monkeypatch.setattr(duplicates, "_FEWEST_DECOYS", 10**6)
    assert true - false > duplicates_among(encoding, data["id"])[0] + 20


@pytest.mark.parametrize("level", ["record", "field"])
def test_copies_of_people_who_live_alone_do_not_merge_couples(encode, level):
    everyone = people(1400, np.random.default_rng(13))
    own = everyone.select("id", "given_name", "date_of_birth")
    spouses = everyone[:600].with_columns(own[600:1200])
    alone = everyone[1200:].with_columns(pl.col("postcode", "suburb").shuffle(1))
    data = pl.concat([everyone[:600], spouses, alone, alone])
    encoding = encode(data.with_columns(id=pl.int_range(pl.len())), level=level)
    true, false = duplicates_among(encoding, data["id"])
    assert true == 200
    assert false < 15


def test_three_holders(encode):
    random = np.random.default_rng(6)
    everyone = people(600, random)
    files = [encode(with_errors(everyone[at : at + 400], 0.05, random)) for at in (0, 100, 200)]
    pairs = rt.link.resolve(rt.link.match(*files), files).table
    assert (pairs["left_id"] == pairs["right_id"]).sum() >= 780
    assert (pairs["left_id"] != pairs["right_id"]).sum() <= 10
    members = pairs.unpivot(["left", "right"], index="group").unique(["group", "value"])
    for file in files:
        own = members.filter(pl.col("value").is_in(file.table["token"].to_list()))
        assert own["group"].is_unique().all()


def test_resolving_in_a_plan(encode, tmp_path):
    both = [encode(file) for file in two_files(40, errors=0)]
    both[0].share(tmp_path / "a")
    pairs = rt.link.match(*both).table
    plan = rt.source(pairs, public="random tokens").pipe(rt.link.resolve, tmp_path / "a")
    assert plan.run().table.equals(rt.link.resolve(pairs, both[0]).table)
    with pytest.raises(rt.PrivacyError, match="only for the holder"):
        plan.share(tmp_path / "out")
    with pytest.raises(rt.InputError, match="Give what"):
        rt.link.resolve(pairs, [])


def test_a_watchlist_reports_only_what_scores_enough(encode):
    records = encode({"id": [1, 2], "x": ["Viktor Petrenko", "Mary Jones"]}, "x")
    entries = encode({"id": [7, 8, 9], "x": ["Victor Petrenko", "Viktor Petrenko", "Li Na"]}, "x")
    hits = rt.link.resolve(rt.link.screen(records, entries), records, entries).table
    assert hits.select("left_id", "right_id").rows() == [("1", "8"), ("1", "7")]
    best = rt.link.screen(records, entries, top=1)
    assert (len(best.table), best.cut_short) == (1, 1)


@pytest.mark.parametrize(
    ("name", "level", "most"),
    [
        ("febrl_hard", "record", 48),
        ("historical", "record", 520),
        ("febrl_hard", "field", 10),
        ("historical", "field", 330),
    ],
)
def test_public_sets(linked, public_data, name, level, most):
    left, right, truth = (
        load(public_data / "linkage" / name / f"{part}.csv").frame.cast(pl.String)
        for part in ("left", "right", "truth")
    )
    assert len(linked(left, right, level=level) ^ set(truth.rows())) <= most
    strangers = left.filter(~pl.col("id").is_in(truth["left"].to_list()))
    assert len(linked(strangers, right, level=level)) <= 8


def test_the_commands(reticent, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = two_files(80, errors=0)
    assert reticent("link", "key", "-o", "key").status == 0
    for name, file in zip("ab", files, strict=True):
        file.with_columns(id="=00" + pl.col("id").cast(pl.String)).write_csv(f"{name}.csv")
        options = "--key", "key", "--id", "id", "--fields", ",".join(FIELDS), "-o", name
        assert "pseudonymous" in reticent("link", "encode", f"{name}.csv", *options).out
    done = reticent("link", "match", "a/share", "b/share", "-o", "p.csv", "--figure", "p.svg")
    assert "Estimated" in done.out
    assert pl.read_csv("p.csv").columns == ["left", "right", "score"]
    assert (tmp_path / "p.svg").stat().st_size
    assert reticent("link", "resolve", "p.csv", "a", "-o", "ours.parquet").status == 0
    ours = pl.read_parquet("ours.parquet")
    assert ours.columns == ["left", "right", "score", "left_id"]
    assert {f"=00{n}" for n in range(40, 80)} <= set(ours["left_id"])
    assert reticent("link", "screen", "a", "b", "--min-score", "1", "-o", "h.csv").status == 0
    assert len(pl.read_csv("h.csv")) == 40
    assert reticent("link", "deduplicate", "a", "-o", "d.csv").status == 0
    assert reticent("link", "resolve", "d.csv", "a", "-o", "e.csv").status == 0
    refusals = {
        "exists": ("match", "a", "b", "-o", "p.csv"),
        "holds no encodings": ("match", "a/internal", "b", "-o", "q.csv"),
        "being read": ("resolve", "p.csv", "a", "-o", "a/internal/tokens.csv", "--force"),
    }
    for message, arguments in refusals.items():
        refused = reticent("link", *arguments)
        assert refused.status == 2
        assert message in refused.err
