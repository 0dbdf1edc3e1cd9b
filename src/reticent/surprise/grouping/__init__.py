"""Alternative clusterings and biclusters."""
