"""Checking linkage encodings against the holder's list of tokens."""

from pathlib import Path

import numpy as np
import polars as pl

_ALLOWED = {"header", "tokens", "filters", "fields", "exact"}
_SUBLISTS = {"values", "bigrams", "starts", "digests", "lengths"}


def check_encodings(encodings: Path, tokens: Path) -> list[str]:
    """What is wrong with the two files as they were written; nothing if they may be used."""
    with np.load(encodings, allow_pickle=False) as stored:
        extra = sorted(set(stored) - _ALLOWED - _SUBLISTS)
        shared = stored["tokens"]
    digits = pl.read_csv(tokens, infer_schema=False)["token"].str.strip_prefix("t")
    kept = np.frombuffer(bytes.fromhex(digits.str.join("").item()), ">u8")
    failures = [f"The shared file holds {name!r}, which is no encoding." for name in extra]
    if not (shared[1:] > shared[:-1]).all():
        failures.append("The shared rows are not in the order of distinct tokens.")
    if not np.array_equal(np.sort(kept), np.sort(shared)):
        failures.append("The shared tokens are not those of the holder's rows.")
    if len(kept) > 20 and np.array_equal(kept, shared):
        failures.append("The shared rows are in the source's order.")
    return failures
