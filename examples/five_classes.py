"""Five equivalence classes of 100 records: informative, but not about the sensitive value.

python examples/five_classes.py [FIGURE]

Five real-valued quasi-identifiers are generalized to intervals. Of many ways to cut the records
into five boxes, this takes the one that tells the most about the two other attributes, while a
reader who knows the overall shares gains little about any sensitive value.
"""

import sys

import numpy as np
import polars as pl

import reticent as rt
from reticent.report.figures import MUTED, PALETTE, SEQUENTIAL, Chart

QUASI = [f"q{number}" for number in range(1, 6)]
CLASSES, K, BITS = 5, 10, 0.35


def generated() -> pl.DataFrame:
    """The sensitive attribute goes with q1, and the other one with q2."""
    random = np.random.default_rng(0)
    quasi = random.random((100, 5))
    sensitive, other = (
        np.digitize(quasi[:, at] + random.normal(0, 0.15, 100), [1 / 3, 2 / 3]) for at in (0, 1)
    )
    return pl.DataFrame(quasi, QUASI).with_columns(sensitive=sensitive, other=other)


def cut(quasi: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each record's box, after cutting the largest box at random until there are five."""
    boxes = np.zeros(len(quasi), int)
    for new in range(1, CLASSES):
        rows = np.flatnonzero(boxes == np.bincount(boxes).argmax())
        order = rows[np.argsort(quasi[rows, random.integers(len(QUASI))])]
        boxes[order[random.integers(K, len(rows) - K + 1) :]] = new
    return boxes


def counted(table: pl.DataFrame, boxes: np.ndarray) -> np.ndarray:
    """Records by class, sensitive value and other value."""
    cells = 9 * boxes + (3 * table["sensitive"] + table["other"]).to_numpy()
    return np.bincount(cells, minlength=9 * CLASSES).reshape(CLASSES, 3, 3)


def measures(counts: np.ndarray) -> tuple[float, float]:
    """The bits that the classes tell of both attributes, and the most about a sensitive value."""
    shares, prior = counts / counts.sum(axis=(1, 2), keepdims=True), counts.sum(0) / counts.sum()
    held = counts > 0
    information = counts[held] @ np.log2(shares[held] / np.broadcast_to(prior, held.shape)[held])
    return information, np.log2((shares.sum(axis=2) / prior.sum(axis=1)).max())


def experiment(tries: int = 5000) -> tuple[rt.Anonymized, np.ndarray, np.ndarray]:
    """The checked release, its counts, and the two measures of every way that was tried."""
    table, random = generated(), np.random.default_rng(0)
    ways = [cut(table[QUASI].to_numpy(), random) for _ in range(tries)]
    scores = np.array([measures(counted(table, boxes)) for boxes in ways])
    boxes = ways[np.where(scores[:, 1] <= BITS, scores[:, 0], -1).argmax()]
    spans = [
        pl.format("{} to {}", (col.min() * 100).floor() / 100, (col.max() * 100).ceil() / 100)
        .over(pl.Series(boxes))
        .alias(name)
        for name, col in zip(QUASI, map(pl.col, QUASI), strict=True)
    ]
    release = rt.anonymize(
        table.with_columns(spans),
        quasi=dict.fromkeys(QUASI, rt.Quasi("category", max_level=0)),
        sensitive={"sensitive": rt.MaxGain(BITS)},
        keep=["other"],
        k=K,
        max_dropped=0,
        one_row_per_person=True,
    )
    return release, counted(table, boxes), scores


def figure(counts: np.ndarray, scores: np.ndarray) -> Chart:
    chart = Chart(11, 5.8)
    grid = chart.add_gridspec(2, 15, height_ratios=[3, 2])
    shares = counts / counts.sum(axis=(1, 2), keepdims=True)
    for place, (name, summed) in enumerate((("sensitive", 2), ("other", 1))):
        axes = chart.panel(grid[0, 5 * place : 5 * place + 5])
        for at, own in enumerate(shares.sum(axis=summed)):
            axes.bar(np.arange(3) + 0.16 * (at - 2), own, 0.15, label=f"class {at + 1}")
        axes.set(xlabel=f"{name} value", ylabel="share of the class", xticks=range(3), ylim=(0, 1))
    chart.axes[0].legend(frameon=False, ncols=2, fontsize=9)
    axes = chart.panel(grid[0, 10:])
    axes.plot(*scores.T, ".", color=MUTED, markersize=2, alpha=0.4, rasterized=True)
    axes.plot(*measures(counts), "o", color=PALETTE[3], label="released")
    axes.axhline(BITS, color=PALETTE[3], linestyle=":", label="bound")
    axes.set(xlabel="information (bits)", ylabel="most gained about a sensitive value (bits)")
    axes.legend(fontsize=9, loc="center right")
    for at, joint in enumerate(shares):
        axes = chart.panel(grid[1, 3 * at : 3 * at + 3], xticks=range(3), yticks=range(3))
        image = axes.imshow(joint, SEQUENTIAL, vmin=0, vmax=shares.max())
        axes.set(
            title=f"class {at + 1}: {counts[at].sum()} records", xlabel="other", ylabel="sensitive"
        )
        axes.grid(False)
    chart.colorbar(image, ax=chart.axes[3:], label="share")
    return chart


if __name__ == "__main__":
    release, counts, scores = experiment()
    print(release.guarantee)
    figure(counts, scores).save(sys.argv[1] if len(sys.argv) > 1 else "five_classes.png")
