"""Local recoding: every class gets labels of its own, from hierarchies or as ranges and sets."""
