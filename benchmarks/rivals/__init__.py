"""Drivers that call each rival through its public interface, in its own environment."""
