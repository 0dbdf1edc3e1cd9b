"""Two communities are released, while a third, which overlaps both, stays a surprise.

python examples/secret_community.py [FIGURE]
"""

import sys
from itertools import combinations

import numpy as np

import reticent as rt
from reticent.report.figures import Chart
from reticent.surprise.plotting import draw_beliefs, draw_tradeoff

FIRST, SECOND, SECRET = range(4, 20), range(20, 36), range(14, 26)
BITS = 5


def generated() -> list[tuple[int, int]]:
    random = np.random.default_rng(0)

    def chance(pair: tuple[int, int]) -> float:
        inside = any(set(pair) <= set(nodes) for nodes in (FIRST, SECOND, SECRET))
        return 0.9 if inside else 0.08

    return [pair for pair in combinations(range(40), 2) if random.random() < chance(pair)]


def experiment(edges: list[tuple[int, int]]) -> dict[str, rt.surprise.Discreet]:
    """With no bound to speak of; with a true pattern that offsets; and with weaker patterns."""
    ways = {"open": ("withhold", 1000), "offset": ("offset", BITS), "concealed": ("conceal", BITS)}
    return {
        name: rt.surprise.discreet_communities(
            edges,
            secret=SECRET,
            bound=bound,
            strategy=strategy,
            top=2,
            prior="density",
            one_row_per_person=True,
        )
        for name, (strategy, bound) in ways.items()
    }


def figure(edges: list[tuple[int, int]], releases: dict[str, rt.surprise.Discreet]) -> Chart:
    chart = Chart(13, 6.6)
    grid = chart.add_gridspec(2, 12)
    beliefs = {"the prior": rt.surprise.graph_beliefs(edges, prior="density")}
    beliefs |= {
        f"{name}: {one.measure:.1f} bits gained": one.beliefs for name, one in releases.items()
    }
    for at, (title, held) in enumerate(beliefs.items()):
        image = draw_beliefs(chart.panel(grid[0, 3 * at : 3 * at + 3], title=title), held)
    chart.colorbar(image, ax=chart.axes, label="the reader's chance of an edge")
    axes = chart.panel(grid[1, :4], title="the network")
    axes.imshow(rt.surprise.read_graph(edges).adjacency.toarray(), "Greys")
    axes.grid(False)
    low, high = SECRET[0] - 0.5, SECRET[-1] + 0.5
    for axes in [*chart.axes[:4], chart.axes[-1]]:
        axes.plot([low, high, high, low, low], [low, low, high, high, low], color="#D55E00")
    for at, name in enumerate(("offset", "concealed"), 1):
        draw_tradeoff(chart.panel(grid[1, 4 * at : 4 * at + 4], title=name), releases[name])
    return chart


if __name__ == "__main__":
    releases = experiment(edges := generated())
    print(*releases.values(), sep="\n\n")
    figure(edges, releases).save(sys.argv[1] if len(sys.argv) > 1 else "secret_community.png")
