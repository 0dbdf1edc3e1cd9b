"""Computing with other organisations, while every row stays with its holder.

From the bottom up:

1. A `Mailbox` (a folder, a relay or memory) holds sealed messages. It is not trusted.
2. `handshake` gives each two parties fresh keys, and a `Party` talks over their `Channel`s.
3. `sums` and `intersecting` need only the holders. `shares` and `joining` need a dealer.
4. `tasks` names what a job can ask for, and `running` takes a party through it.
"""

import lazy_loader

# The names are listed in __init__.pyi and load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
