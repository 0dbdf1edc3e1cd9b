"""One module for each suite; modules that start with an underscore are their helpers."""
