"""Independent checkers: plain code that imports nothing from what it checks."""
