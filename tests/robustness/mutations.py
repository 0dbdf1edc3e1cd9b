"""Hypothesis strategies that damage a valid file."""

import copy
import json
import tomllib
from datetime import date

import tomlkit
from hypothesis import strategies as st

_PIECES = [
    *(bytes([byte]) for byte in b"\0\n\r\t \"',;|=[]{}#*>-.09\\\x1a\x80\xff"),
    *b'-1 -2 1e999 nan inf null \\u0000 \\ud800 ^a$ "" .. sep=; \xef\xbb\xbf \xff\xfe'.split(),
    *(b"\x1f\x8b", b"PK\x03\x04", b"PAR1", "é²٣İ\u2028".encode()),
    *(b"9" * 25, b"9" * 5000, b"[" * 3000, b"x" * 300),
]
ODD_VALUES = [
    *(0, -1, 1, 2, 10**9, 2**63, 10**400, 0.5, 1e-320, 1e308, float("inf"), float("nan")),
    *(True, "", " ", "*", "^a$", "..", "\0", "é²", "%", "x" * 300, "age", "id", date(1, 1, 1)),
    *([], [0], [""], [[]], [1, 1], [2, 1], [-1e308, 1e308], ["age", "age"], {}, {"": 0}),
]


@st.composite
def bytes_of(draw, valid):
    """The file with a few bytes changed, cut short, or replaced by anything."""
    if draw(st.integers(0, 9)) == 9:
        return draw(st.binary(max_size=200))
    data = bytearray(valid)
    for _ in range(draw(st.integers(1, 3))):
        # Hypothesis favours small numbers, which would leave the end of a file untouched.
        at = draw(st.integers(0, 2**16)) * 2654435761 % (len(data) + 1)
        piece = draw(st.sampled_from(_PIECES) | st.binary(min_size=1, max_size=2))
        end = at + draw(st.sampled_from([0, 1, 8, len(data)]))
        match draw(st.sampled_from(["overwrite", "insert", "delete", "repeat"])):
            case "overwrite":
                data[at : at + len(piece)] = piece
            case "insert":
                data[at:at] = piece
            case "delete":
                del data[at:end]
            case "repeat":
                data[at:at] = data[at:end]
    return bytes(data)


def places(tree):
    """The path to every value. Of a long list, the first few stand for all."""
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(min(len(tree), 4)):
            yield (key,)
            yield from ((key, *rest) for rest in places(tree[key]))


def changed(tree, place, value):
    """A copy with one value replaced, or with `...`, removed."""
    branch = tree = copy.deepcopy(tree)
    for key in place[:-1]:
        branch = branch[key]
    if value is ...:
        del branch[place[-1]]
    else:
        branch[place[-1]] = value
    return tree


def _trees(tree, values):
    return st.builds(
        changed, st.just(tree), st.sampled_from(list(places(tree))), st.sampled_from([..., *values])
    )


def toml_of(valid):
    """Mostly valid TOML with one odd value, which gets past the syntax."""
    trees = _trees(tomllib.loads(valid.decode()), ODD_VALUES)
    return _mostly(trees.map(lambda tree: tomlkit.dumps(tree).encode()), bytes_of(valid))


def json_of(valid):
    trees = _trees(json.loads(valid), [None, "\ud800", *ODD_VALUES])
    return _mostly(trees.map(lambda tree: json.dumps(tree, default=str).encode()), bytes_of(valid))


def _mostly(usual, other):
    return st.integers(0, 3).flatmap(lambda number: other if number == 3 else usual)
