"""Conditional network embedding, and the prediction of links."""
