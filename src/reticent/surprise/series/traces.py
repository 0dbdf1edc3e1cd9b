"""Motifs in their series."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection

from reticent.core.arrays import Floats
from reticent.report.figures import INK, PALETTE, Chart
from reticent.surprise.drawable import require_some
from reticent.surprise.series.model import Motif

_MOST_MOTIFS, _MOST_WINDOWS = 4, 50


def motifs_chart(series: Floats, motifs: Sequence[Motif]) -> Chart:
    require_some(motifs := motifs[:_MOST_MOTIFS])
    grid = (chart := Chart(9, 5)).add_gridspec(2, len(motifs))
    whole = chart.panel(grid[0, :])
    whole.plot(series, color="#9AA5B1", linewidth=0.6)
    whole.set(xlabel="position", xlim=(0, len(series) - 1))
    for at, (motif, colour) in enumerate(zip(motifs, PALETTE, strict=False)):
        pieces = list(np.stack([motif.places, motif.windows], axis=2))
        whole.add_collection(LineCollection(pieces, color=colour, linewidth=1.2, zorder=3))
        axes = chart.panel(grid[1, at])
        axes.plot(motif.windows[:_MOST_WINDOWS].T, color=colour, linewidth=0.7, alpha=0.6)
        axes.plot(motif.windows.mean(axis=0), color=INK, linewidth=1.4)
        axes.set_title(f"motif {at + 1}: {len(motif.starts):,} windows", loc="left", fontsize=10)
        axes.set_xlabel("offset")
    return chart
