"""Tables too large for memory: row maps, grouping and joins, streamed by Polars or run on Spark."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
