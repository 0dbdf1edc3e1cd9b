"""Points in the plane, coloured by a label."""

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.core.text import as_text
from reticent.report.figures import MUTED, PALETTE, Chart

_MOST_POINTS, _MARKERS = 20_000, "o^"


def scatter_chart(
    points: Floats, labels: pl.Series | None, names: tuple[str, str], behind: Floats | None = None
) -> Chart:
    """The commonest labels get a colour each. `behind` is a sample of what was expected."""
    axes, every = (chart := Chart(7.2, 5)).panel(), -(-len(points) // _MOST_POINTS)
    points, size = points[::every], float(np.clip(10_000 / len(points), 2, 22))
    if behind is not None:
        axes.scatter(
            behind[::every, 0],
            behind[::every, 1],
            size,
            color="#CBD2D9",
            linewidths=0,
            label="expected",
        )
    if labels is None:
        axes.scatter(points[:, 0], points[:, 1], size, color=PALETTE[0], linewidths=0, label="data")
    else:
        texts = as_text(labels).gather_every(every).fill_null("(missing)").alias("label")
        counted = texts.value_counts().sort("count", "label", descending=[True, False])
        common = counted["label"].head(len(PALETTE) * len(_MARKERS)).to_list()
        common.sort(key=lambda label: (len(label) * label.isdigit(), label))
        if (rest := ~texts.is_in(common).to_numpy()).any():
            axes.scatter(
                points[rest, 0], points[rest, 1], size, color=MUTED, marker="x", label="others"
            )
        for at, label in enumerate(common):
            own = points[(texts == label).to_numpy()]
            shape, colour = divmod(at, len(PALETTE))
            axes.scatter(
                own[:, 0], own[:, 1], size, color=PALETTE[colour],
                marker=_MARKERS[shape], linewidths=0, label=f" {label[:30]}",
            )  # fmt: skip
    axes.set_xlabel(names[0], fontsize=9)
    axes.set_ylabel(names[1], fontsize=9)
    if labels is not None or behind is not None:
        scale = (30 / size) ** 0.5
        chart.legend(loc="outside right upper", frameon=False, fontsize=9, markerscale=scale)
    return chart
