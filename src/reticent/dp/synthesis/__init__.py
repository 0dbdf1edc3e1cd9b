"""Synthetic tables: noisy marginals, a model that fits them, and rows drawn from it."""
