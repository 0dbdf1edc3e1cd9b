"""Reticent measured beside its rivals. Run `python -m benchmarks --list`."""
