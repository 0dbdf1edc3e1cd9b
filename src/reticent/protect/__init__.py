"""Privacy models and the methods that meet them."""
