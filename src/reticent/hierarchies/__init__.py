"""Hierarchies: ever coarser labels for the values of a column."""
