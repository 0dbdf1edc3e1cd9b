"""Motifs in time series."""
