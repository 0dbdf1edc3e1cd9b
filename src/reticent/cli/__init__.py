"""The `reticent` command: each module parses, calls one library function and prints."""
