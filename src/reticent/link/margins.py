"""A score measured against what its two records score with strangers.

A Dice score of 0.8 means little between two John Smiths and much between two rare names.
"""

from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats
from reticent.link.bloom import CHANCE_DICE
from reticent.link.encodings import Encodings
from reticent.link.neighbours import Pairs

NEIGHBOURS = 10
DUPLICATE = 0.75
"""Two records of one file with this margin are taken for one person."""
_WHOLE_CROWD, _SAMPLED_CROWD = 8192, 2048
_LEAST_ROOM = 0.2


class Standing(NamedTuple):
    """For each record of a file."""

    usual: Floats
    """Its mean score with its ten nearest references after the first, who may be its partner."""
    first: Floats
    last: Floats
    """Its scores with that first one, and with the last of the ten."""
    filled: Floats
    """How much of a full record it holds, up to 1."""


def standings(queries: Encodings, references: Encodings) -> tuple[Standing, Standing]:
    """Both files' standing among the references; among a sample, if those are many."""
    # Rows are in random order, so the first ones are a fair sample.
    size = len(references) if len(references) <= _WHOLE_CROWD else _SAMPLED_CROWD
    content = references.arrays["values" if references.level == "blindfold" else "filters"]
    # Copies of one record must not pass for a crowd.
    _, distinct = np.unique(content[:size], axis=0, return_index=True)
    crowd = references.take(distinct)
    full = max(float(np.median(references.sizes())), 1)
    chance = 0 if references.level == "blindfold" else CHANCE_DICE

    def standing(file: Encodings) -> Standing:
        scores = file.nearest_in(crowd, NEIGHBOURS + 2).scores()
        if file is references:
            scores[:size, :-1] = scores[:size, 1:]
        scores[scores == 0] = chance
        usual = scores[:, 1 : NEIGHBOURS + 1].mean(axis=1)
        first, last = scores[:, 0].copy(), scores[:, NEIGHBOURS].copy()
        return Standing(usual, first, last, np.minimum(file.sizes() / full, 1))

    among_themselves = standing(references)
    return among_themselves if queries is references else standing(queries), among_themselves


def margins(pairs: Pairs, queries: Standing, references: Standing | None = None) -> Floats:
    """How much of the way from the usual score to 1 each pair goes; less if it is half empty.

    Without `references`, the pairs lie within one file.
    """
    theirs = references or queries
    usual = queries.usual[pairs.queries] + theirs.usual[pairs.references]
    if references:
        # Count the query among the reference's neighbours, as a decoy is, or decoys would be low.
        last, first = theirs.last[pairs.references], theirs.first[pairs.references]
        usual += (pairs.scores.clip(last, first) - last) / NEIGHBOURS
    filled = (queries.filled[pairs.queries] + theirs.filled[pairs.references]) / 2
    return (pairs.scores - usual / 2) / np.maximum(1 - usual / 2, _LEAST_ROOM) * filled
