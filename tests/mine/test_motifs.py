from collections import Counter
from itertools import pairwise, permutations

import numpy as np
import pytest
from scipy.stats import chisquare

import reticent as rt
from reticent.core.protocols import LocalPatterns
from reticent.io.sequences import read_fasta
from reticent.mine._motifs import shuffled


def strings(seed, count=12, length=60, letters="ACGT"):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(list(letters), length)) for _ in range(count)]


def planted(texts, word):
    return [text[:20] + word + text[20:] for text in texts]


def test_a_shuffle_draws_evenly_from_all_texts_with_the_same_pairs():
    text = (0, 1, 0, 2, 1, 1, 0, 2)
    pairs = Counter(pairwise(text))
    right = {t for t in permutations(text) if Counter(pairwise(t)) == pairs}
    states = np.array(text, np.int32)
    exits = np.argsort(states, kind="stable").astype(np.int32)
    starts, runs = np.cumsum(np.bincount(states + 1)), np.array([0, len(text)])
    drawn = Counter(tuple(states[shuffled(states, exits, starts, runs, n)]) for n in range(4000))
    assert set(drawn) == right
    assert chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize("background", [None, strings(9, count=30)])
def test_a_planted_word_is_found_on_either_strand(background):
    texts = planted(strings(1, 6), "GATTCC") + planted(strings(2, 6), "GGAATC")
    found = rt.mine.motifs(texts, background=background, permutations=99)
    assert isinstance(found, LocalPatterns)
    assert found.table["motif", "count", "p_value"].row(0) == ("GATTCC", 12, 0.01)
    assert found.rank(by="score", top=1).filter(["ttggaatc", "AAAA"]).height == 1


def test_counts_agree_with_plain_counting():
    texts = planted(strings(3, letters="xyzé"), "xyxyxyxy")
    table = rt.mine.motifs(texts, length=4, top=50, permutations=1).table
    assert table.height == 50
    for word, times, count in table["motif", "occurrences", "count"].rows():
        assert (times, count) == (sum(t.count(word) for t in texts), sum(word in t for t in texts))


@pytest.mark.parametrize("background", [None, strings(999)])
def test_chance_is_seldom_called_significant(background):
    lowest = [
        rt.mine.motifs(
            strings(seed), length=4, top=1, permutations=9, seed=seed, background=background
        ).table["p_value"][0]
        for seed in range(40)
    ]
    assert sum(p <= 0.1 for p in lowest) <= 9
    assert 0.4 < np.mean(lowest) < 0.7


@pytest.mark.parametrize("family", ["PHO", "MET"])
def test_the_known_binding_site_of_yeast_is_found(public_data, family):
    found = rt.mine.motifs(
        public_data / f"science/yeast/{family}_up800.fasta", top=5, permutations=19
    )
    assert "CACGTG" in found.table["motif"]


def test_fasta_as_people_save_it(tmp_path):
    (path := tmp_path / "a.fa").write_bytes(
        b"\xef\xbb\xbf;note\r\n>a x\r\nac gt\r\n\r\nNN\r\n>b\r\n"
    )
    assert read_fasta(path).rows() == [("a", "ACGTNN"), ("b", "")]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (["ACG"], {}, "Lower length"),
        ([], {}, "No string"),
        ([1, 2], {}, "texts"),
        (["hello world"], {"both_strands": True}, "DNA"),
        (["ACGT" * 20], {"length": 40}, "too many"),
        (["ACGT" * 20], {"background": []}, "background"),
    ],
)
def test_bad_input_is_explained(data, options, message):
    with pytest.raises(rt.InputError, match=message):
        rt.mine.motifs(data, **options)
