"""Differential privacy: queries, mining and synthetic data on one lasting budget.

Every release takes the same steps, in this order:

1. `Ledger.open` gives the public `Schema`; arguments are checked against that alone.
2. `read_rows` parses each cell on its own, and `bounded` caps each person's rows.
3. `Ledger.charge` writes the `Cost` to disk, or refuses.
4. An `Allowance` of that cost adds noise and makes selections, a share at a time.
5. The result derives from `Private`, whose fields `receipt` fills.
"""

import lazy_loader

# The names are listed in __init__.pyi and load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
