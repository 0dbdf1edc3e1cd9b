"""Two-dimensional views of what the analyst has not seen."""
