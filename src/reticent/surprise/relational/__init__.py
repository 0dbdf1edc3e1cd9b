"""Patterns across linked tables."""
