"""The steward's workflow: recipe, release, verify."""
