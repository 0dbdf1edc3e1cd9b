"""Writing `share/` and `internal/`."""
