"""A figure for each kind of surprise."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.image import AxesImage
from scipy.sparse import csr_array

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.report.figures import FAINT, INK, MUTED, PALETTE, SEQUENTIAL, Chart
from reticent.surprise.drawable import Drawable, require_some
from reticent.surprise.exposure import WORDS

if TYPE_CHECKING:
    from reticent.surprise.community_mining import Communities
    from reticent.surprise.discretion import Discreet
    from reticent.surprise.graph_model import GraphBeliefs
    from reticent.surprise.subgroup_mining import SurprisingSubgroups
    from reticent.surprise.tiling import Tiles

_PATTERNS, _LINES, _LABELS, _CELLS = 12, 60, 150, 1000
_COLOURS = [*PALETTE[:7], "#7B3294", "#8C510A", "#A6D854", "#1B3A6B", "#FB9A99"]


def plot(
    found: Drawable,
    *,
    by: str | pl.Series | Ints | Sequence[Any] | Mapping[Any, Any] | None = None,
    step: int | None = None,
) -> Chart:
    """`found.plot()`, as a step of a plan.

    Args:
        found: The result of a miner, projection or embedding in `rt.surprise`.
        by: What to colour by. For a view, a column or a label for each row. For an embedding,
            an attribute or a dict from node to value.
        step: For relational patterns, the one to draw. By default the first.
    """
    if not isinstance(found, Drawable):
        raise InputError("Give the result of a miner, projection or embedding in rt.surprise.")
    options = {name: at for name, at in (("by", by), ("step", step)) if at is not None}
    if unused := [name for name in options if name not in signature(found.plot).parameters]:
        raise InputError(f"A plot of {type(found).__name__} takes no {unused[0]}. Leave it out.")
    return found.plot(**options)


def draw_tradeoff(axes: Axes, release: "Discreet") -> None:
    """The secret's measure against the information released, with and without the bound."""
    steps, measure = release.tradeoff, release.limit.measure
    axes.plot(
        *steps["information_if_open", "measure_if_open"],
        "o--",
        color=PALETTE[3],
        label="nothing held back",
    )
    axes.plot(*steps["information", "measure"], "o-", color=PALETTE[0], label="released")
    axes.axhline(release.limit.bound, color=MUTED, linestyle=":", label="bound")
    axes.set_xlabel("information released (bits)")
    axes.set_ylabel(f"{WORDS[measure]} the secret" + " (bits)" * (measure != "belief"))
    axes.legend(frameon=False)


def draw_beliefs(axes: Axes, beliefs: "GraphBeliefs") -> AxesImage:
    """The chance of each edge, among the first thousand nodes."""
    nodes = np.arange(min(len(beliefs.ids), _CELLS))
    axes.grid(False)
    return axes.imshow(beliefs.probability(nodes[:, None], nodes), SEQUENTIAL, vmin=0, vmax=1)


def _first_steps(table: pl.DataFrame) -> list[int]:
    require_some(table)
    return (table["step"].head(_PATTERNS) - 1).to_list()


def tiles_chart(found: "Tiles") -> Chart:
    steps = _first_steps(found.table)
    baskets, shown = found.baskets, [found.patterns[step] for step in steps]
    ones = csr_array(
        (np.ones(len(baskets.codes), np.bool_), baskets.codes, baskets.starts), found.beliefs.shape
    )
    blocks = [(tile.columns, tile.rows) for tile in shown]
    chart = Chart(9, 2 + 0.15 * min(len(_ordered([tile.columns for tile in shown])), _LABELS))
    axes, items = _matrix(chart, csr_array(ones.T), blocks, steps, "tile")
    if len(items) <= _LABELS:
        axes.set_yticks(
            range(len(items)), [_short(str(item)) for item in baskets.labels.gather(items)]
        )
    axes.set(xlabel=f"baskets, by tile (up to {_LINES} of each)", ylabel="items")
    return chart


def communities_chart(found: "Communities") -> Chart:
    steps = _first_steps(found.table)
    blocks = [(found.patterns[step].nodes,) * 2 for step in steps]
    axes, _ = _matrix(chart := Chart(7.2, 6), found.graph.adjacency, blocks, steps, "subgraph")
    axes.set(xlabel=f"nodes, by subgraph (up to {_LINES} of each)", aspect="equal")
    return chart


def _matrix(
    chart: Chart, ones: csr_array, blocks: Sequence[tuple[Ints, ...]], steps: list[int], noun: str
) -> tuple[Axes, Ints]:
    """Ones in the colour of the first block that holds them, and the blocks' zeros faint."""
    rows, columns = (_ordered(side) for side in zip(*blocks, strict=True))
    held = ones[rows][:, columns].toarray() > 0
    image = np.where(held, 2, 0)
    for at, (down, across) in reversed(list(enumerate(blocks))):
        inside = np.outer(np.isin(rows, down), np.isin(columns, across))
        image[inside] = np.where(held[inside], 3 + at, 1)
    axes, colours = chart.panel(), ListedColormap(["white", FAINT, "#9AA5B1", *_COLOURS])
    axes.imshow(image, colours, vmin=0, vmax=colours.N - 1, aspect="auto", interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.grid(False)
    for step, colour in zip(steps, _COLOURS, strict=False):
        axes.plot([], [], "s", color=colour, label=f"{noun} {step + 1}")
    chart.legend(loc="outside right upper", frameon=False, fontsize=9)
    return axes, rows


def _ordered(sets: Sequence[Ints]) -> Ints:
    """Evenly spaced members of each set, in the sets' order, each once."""
    some = np.concatenate([members[:: -(-len(members) // _LINES)] for members in sets])
    return some[np.sort(np.unique(some, return_index=True)[1])]


def subgroups_chart(found: "SurprisingSubgroups") -> Chart:
    steps, targets = _first_steps(found.table), found.beliefs.columns[:4]
    chart = Chart(4.5 + 2.5 * len(targets), 1.4 + 0.42 * len(steps))
    labels = ["all rows", *(_short(name, 70) for name in found.names().head(len(steps)))]
    for at, target in enumerate(targets):
        axes, values = chart.panel(1, len(targets), at + 1), found.values[:, at]
        for place, own in enumerate([values, *(values[found.rows[step]] for step in steps)]):
            axes.errorbar(
                own.mean(), place, xerr=own.std(), fmt="o", color=PALETTE[0] if place else INK
            )
        axes.axvline(values.mean(), color=MUTED, linestyle=":")
        axes.set_yticks(range(len(labels)), labels if at == 0 else [""] * len(labels))
        axes.set(xlabel=f"{target}\n(mean and standard deviation)", ylim=(len(labels) - 0.5, -0.5))
    return chart


def _short(text: str, most: int = 30) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
