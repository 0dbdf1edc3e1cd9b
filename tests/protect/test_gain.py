"""The bound on a reader's gain: in the search, in the checker and in recipes."""

import itertools
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.check.claim import Rule
from reticent.check.sensitive import failing_groups

PRIOR = {"a": 0.5, "b": 0.3, "c": 0.2}
LADDER = [[str(leaf), f"pair {leaf // 2}", f"half {leaf // 4}", "*"] for leaf in range(8)]


def shares(rows):
    weights = Counter()
    for value, weight in rows:
        weights[value] += weight * (value is not None)
    return {value: weight / weights.total() for value, weight in weights.items() if weight}


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0.4, 0.7, 1]), st.booleans(), st.booleans())
def test_the_release_is_the_best_that_brute_force_allows(
    tmp_path_factory, seed, bits, stated, repeats
):
    random = np.random.default_rng(seed)
    (ladder := tmp_path_factory.getbasetemp() / "ladder.csv").write_text(
        "\n".join(map(",".join, LADDER))
    )
    places, people = (
        random.integers(8, size=60),
        random.integers(45, size=60) if repeats else np.arange(60),
    )
    values = random.choice(["a", "b", "c", None], 60, p=[0.45, 0.27, 0.18, 0.1]).tolist()
    rows = list(zip(values, 1 / np.bincount(people)[people], strict=True))
    prior, losses = PRIOR if stated else shares(rows), []
    for level in range(4):
        classes = defaultdict(list)
        for place, row in zip(places, rows, strict=True):
            classes[LADDER[place][level]].append(row)
        dropped = sum(
            len(own)
            for own in classes.values()
            if any(share > 2**bits * prior[value] + 1e-10 for value, share in shares(own).items())
        )
        if dropped <= 18:
            losses.append((dropped + (60 - dropped) * (2**level - 1) / 7) / 60)

    def release():
        return rt.anonymize(
            {"id": people, "place": places, "value": values},
            quasi={"place": rt.Hierarchy.read(ladder)},
            sensitive={"value": rt.MaxGain(bits, PRIOR if stated else None)},
            k=1,
            max_dropped=0.3,
            person="id",
        )

    if losses:
        assert release().loss == pytest.approx(min(losses))
    else:
        with pytest.raises(rt.PrivacyError):
            release()


def test_the_checker_counts_spellings_together_and_fails_unlisted_values():
    rule = Rule("value", "t", 1, c=2, distance="gain", shares={"HIV": 0.2, "flu": 0.8})
    for values, failing in ("HIV hiv flu flu flu", 0), ("HIV hiv flu flu", 1), ("flu gout", 1):
        rows = pl.DataFrame({"value": values.split()}).with_columns(group=0, weight=1.0)
        assert failing_groups(rows, rule) == failing


def test_a_recipe_names_its_prior_and_verify_recounts_it(tmp_path):
    cases = itertools.product(range(20, 60), ["flu", "Flu", "flu", "HIV"])
    table = pl.DataFrame(list(cases), ["age", "illness"], orient="row")
    table.write_csv(tmp_path / "data.csv")

    def release(keys, name):
        (recipe := tmp_path / "recipe.toml").write_text(
            'data = "data.csv"\none_row_per_person = true\n[columns]\nage = "quasi"\n'
            f'illness = {{ role = "sensitive", {keys} }}\n'
        )
        return rt.release(recipe, tmp_path / name)

    release("max_gain = 1, prior = { flu = 0.8, hiv = 0.2 }", "out")
    assert "gains at most 1 bits" in (tmp_path / "out/share/README.html").read_text()
    assert rt.verify(tmp_path / "out").complete
    shared = pl.read_csv(file := tmp_path / "out/share/data.csv")
    shared.with_columns(illness=pl.lit("HIV")).write_csv(file)
    with pytest.raises(rt.PrivacyError, match="illness"):
        rt.verify(tmp_path / "out")
    with pytest.raises(rt.PrivacyError, match=r"max_gain = 1\.4"):
        release("max_gain = 1, prior = { flu = 0.9, hiv = 0.1 }", "strict")
    for keys, message in {
        "prior = { flu = 1 }": "belongs to max_gain",
        "max_gain = 1, prior = { flu = 1 }": "does not list",
        "max_gain = 1, prior = { flu = 80, hiv = 20 }": "at most 1",
        "max_gain = 1, prior = { flu = 0.5, hiv = 0.2 }": "add up to 1",
        "max_gain = 1, prior = { flu = 0.5, Flu = 0.5 }": "two spellings",
        "max_gain = -1": "at least 0",
    }.items():
        with pytest.raises(rt.InputError, match=message):
            release(keys, "bad")
