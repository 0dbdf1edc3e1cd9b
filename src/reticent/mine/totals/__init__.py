"""Learners that see no rows, only totals over them: see `source`.

Each is written once. `source.Exact` feeds it from a table at hand, `dp` with noise, and `joint`
with secure sums.
"""
