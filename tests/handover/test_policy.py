import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from reticent import col, ops
from reticent.handover.policy import Action, Protection

POLICY = """
never = ["name"]

[[allow]]
recipients = "University"
purposes = ["research"]
columns = ["age", "sex", "illness"]
k = 5
quasi = ["age"]
distinct_l = { illness = 2 }
"""
RECIPE = """
data = "people.csv"
one_row_per_person = true
[privacy]
k = {k}
[assessment]
recipient = "university"
[columns]
name = "drop"
age = "quasi"
sex = "{sex}"
illness = "{illness}"
"""
COLUMNS = ["a", "b", "c"]
NAMES = st.lists(st.sampled_from([*COLUMNS, "A", "*"]), min_size=1, max_size=3)


@st.composite
def rules(draw):
    rule = {key: draw(NAMES | st.just(["*"])) for key in ("recipients", "purposes", "columns")}
    own = st.sampled_from(COLUMNS if "*" in rule["columns"] else rule["columns"])
    kinds = draw(st.sets(st.sampled_from(["k", "epsilon", "min_count"])))
    rule |= {kind: draw(st.integers(1, 3)) for kind in sorted(kinds)} or {"informal": True}
    if "k" in kinds:
        rule["quasi"] = draw(st.lists(own, max_size=1) | st.just(["*"]))
        rule["distinct_l"] = draw(st.dictionaries(own, st.integers(2, 3), max_size=1))
        rule["t"] = draw(st.dictionaries(own, st.sampled_from([0.1, 0.5]), max_size=1))
        rule["exceptions"] = draw(st.booleans())
    return rule


POLICIES = st.builds(
    rt.Policy,
    never=st.lists(st.sampled_from(COLUMNS), max_size=1),
    allow=st.lists(rules(), min_size=1, max_size=3),
)
PROTECTIONS = [
    Protection(),
    *(Protection(epsilon=n, delta=delta) for n in (1, 2, 3) for delta in (0, 1e-6)),
    *(Protection(min_count=n) for n in (1, 2, 3)),
    *(
        Protection(k, quasi, dict.fromkeys(COLUMNS, l), dict.fromkeys(COLUMNS, t), k == 3)
        for k in (1, 2, 3)
        for quasi in ((), ("a", "b"))
        for l, t in ((1, 1), (2, 0.5), (3, 0.1))
    ),
]


@given(POLICIES, POLICIES)
def test_two_policies_allow_just_what_both_allow(first, second):
    both = first & second
    for who, why in ("aa", "ab", "cz"):
        for columns in ((), ("a",), ("b",), ("a", "c"), ("z",)):
            for protection in PROTECTIONS:
                action = Action(who, why, columns, protection)
                refused = first.objections(action) or second.objections(action)
                assert bool(both.objections(action)) == bool(refused), action


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.toml").write_text(POLICY)
    rows = [f"N{n},{20 + n % 4},{'fm'[n % 2]},{'xyz'[n % 3]}" for n in range(120)]
    (tmp_path / "people.csv").write_text("\n".join(["name,age,sex,illness", *rows]))
    return tmp_path


def test_share_enforces_a_policy(folder):
    people = rt.source("people.csv", one_row_per_person=True)
    use = {"policy": "policy.toml", "recipient": "university", "purpose": "Research"}

    def share(start=people, settings=(), **changes):
        standard = {"quasi": ["age"], "sensitive": ["illness"], "k": 5, **dict(settings)}
        return start.pipe(rt.anonymize, **standard).share("out", **use | changes)

    for message, attempt in {
        "k must be at least 5": lambda: share(settings={"k": 4}),
        "'age' must be a quasi": lambda: share(settings={"quasi": ["sex"], "keep": ["age"]}),
        "needs distinct_l = 2": lambda: share(settings={"sensitive": [], "keep": ["illness"]}),
        "no exception": lambda: share(settings={"keep": ["sex"], "accept": {"sex": "why not"}}),
        "'name' may never": lambda: share(people.pipe(ops.select, col("Name") != "N1")),
        "recipient 'insurer'": lambda: share(recipient="insurer"),
        "purpose 'marketing'": lambda: share(purpose="marketing"),
        "no rule": lambda: share(policy=["policy.toml", rt.Policy()]),
    }.items():
        with pytest.raises(rt.PrivacyError, match=message):
            attempt()
        assert not (folder / "out").exists()
    with pytest.raises(rt.InputError, match="recipient and purpose"):
        share(purpose=None)
    assert share().table.columns == ["age", "illness"]


def test_release_enforces_a_policy(folder, reticent):
    def release(*options, top="", k=5, sex="quasi", illness="sensitive"):
        (folder / "recipe.toml").write_text(top + RECIPE.format(k=k, sex=sex, illness=illness))
        return reticent("release", "recipe.toml", "-o", "out", *options)

    use = ("--policy", "policy.toml", "--purpose", "research")
    (folder / "lax.toml").write_text("[[allow]]\nrecipients='*'\npurposes='*'\ncolumns='*'\nk=1")
    in_recipe = 'policy = "policy.toml"\n'
    for run, message in [
        (release(*use, k=3), "k must be at least 5"),
        (release(*use, illness="keep"), "needs distinct_l = 2"),
        (release(*use, "--recipient", "insurer"), "recipient 'insurer'"),
        (release("--policy", "lax.toml", *use[2:], top=in_recipe, k=3), "at least 5"),
    ]:
        assert (run.status, message in run.err) == (1, True), run.err
    assert release(top=in_recipe).status == 2
    assert not (folder / "out").exists()
    assert release(*use).status == 0
    manifest = json.loads((folder / "out/internal/manifest.json").read_text())
    assert "'university' gets" in manifest["policy"]["allowed"]
    assert reticent("verify", "out").status == 0


def test_explain_and_combine(folder, reticent):
    allowed, refused = reticent("policy", "explain", "policy.toml").out.split("Refused:")
    assert "'University' gets 'age', 'sex', 'illness' for 'research' with k = 5" in allowed
    for words in ("k = 4", "someone else", "another purpose", "'name' may never", "no formal"):
        assert words in refused
        assert words not in allowed
    (folder / "other.toml").write_text(POLICY.replace("k = 5", "k = 9").replace('"sex", ', ""))
    (folder / "both.toml").write_text(
        reticent("policy", "combine", "policy.toml", "other.toml").out
    )
    (rule,) = rt.Policy.read("both.toml").allow
    assert (rule.k, rule.columns) == (9, ["age", "illness"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("k = 5", "kk = 5", "not a known key"),
        ("k = 5", "epsilon = 1", "belong to k"),
        ("k = 5", "k = 5\ninformal = true", "or informal"),
        ("{ illness", "{ ilness", "not among"),
        ("never", "format_version = 2\nnever", "format_version"),
        ("[[allow]]", "[allow]", "allow"),
    ],
)
def test_a_mistyped_policy_is_refused(folder, reticent, old, new, message):
    (folder / "policy.toml").write_text(POLICY.replace(old, new))
    run = reticent("policy", "explain", "policy.toml")
    assert (run.status, message in run.err) == (2, True), run.err
