"""One type for whole numbers in kernels."""

from collections.abc import Callable
from typing import SupportsInt, cast

import numpy as np

wide = cast(Callable[[SupportsInt], int], np.int64)
"""Numba compiles a kernel anew for each literal and each width that it is called with."""
