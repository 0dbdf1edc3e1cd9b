"""Methods for numbers: groups are released as their means, or as draws around them."""
