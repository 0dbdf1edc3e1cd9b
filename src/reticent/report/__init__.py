"""The page shell and the figure helpers that reports fill."""
