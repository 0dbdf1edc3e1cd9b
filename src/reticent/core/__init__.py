"""Errors, encoded columns, the unit of protection, guarantees, randomness and kernels."""
