"""The sums over all pairs in the gradient of t-SNE."""

from reticent.core.arrays import Floats
from reticent.core.jit import kernel


@kernel
def repel(across: Floats, up: Floats, first: int, last: int, sums: Floats) -> None:
    """For the points from `first` to `last`, add up t and t^2 (y_i - y_j) over all points j."""
    total, right, rise = sums[0, first:last], sums[1, first:last], sums[2, first:last]
    own_across, own_up = across[first:last], up[first:last]
    # The inner loop runs over the sums, not into one, so that it is vectorized.
    for other in range(len(across)):
        x, y = across[other], up[other]
        for at in range(last - first):
            dx, dy = own_across[at] - x, own_up[at] - y
            near = 1 / (1 + dx * dx + dy * dy)
            total[at] += near
            right[at] += near * near * dx
            rise[at] += near * near * dy
