"""A reader worked out the slow way: one unknown for each combination of categories."""

from collections import Counter
from itertools import product

import numpy as np
import polars as pl
from scipy.optimize import Bounds, LinearConstraint, milp


def people_in(counts, names=("r", "c")):
    """One row for each person of a table of counts; the labels are r0, r1, c0 and so on."""
    rows = [
        [f"{name}{at}" for name, at in zip(names, place, strict=True)]
        for place, n in np.ndenumerate(np.array(counts))
        for _ in range(n)
    ]
    return pl.DataFrame(rows, list(names), orient="row")


def printed(counts, hidden=()):
    """A two-way table with its margins, as someone else might have protected it."""
    counts = np.array(counts)
    rows = []
    for r, c in product([*range(len(counts)), None], [*range(len(counts[0])), None]):
        value = counts[slice(None) if r is None else r, slice(None) if c is None else c].sum()
        labels = ["Total" if at is None else f"{name}{at}" for name, at in (("r", r), ("c", c))]
        rows.append([*labels, "x" if (r, c) in hidden else str(value)])
    return pl.DataFrame(rows, ["r", "c", "value"], orient="row")


class Oracle:
    def __init__(self, data, table, summed=None, groups=None):
        by = table.columns[:-1]
        self.keys, self.texts = table.select(by).rows(), table["value"].to_list()
        self.counts = summed is None
        self.floors = np.full(len(self.keys), float(self.counts))

        def covers(key, labels):
            pairs = zip(key, labels, strict=True)
            return all(k in ("Total", at, (groups or {}).get(at)) for k, at in pairs)

        atoms = list(product(*(sorted(set(data[name])) for name in by)))
        self.matrix = np.array([[covers(k, atom) for atom in atoms] for k in self.keys], float)
        self.shares = [Counter() for _ in self.keys]
        for row in data.iter_rows(named=True):
            for key, shares in zip(self.keys, self.shares, strict=True):
                if covers(key, [row[name] for name in by]):
                    shares[row["id"]] += row[summed] if summed else 1
        self.values = np.array([sum(shares.values()) for shares in self.shares], float)
        self.hidden = np.array([text == "x" for text in self.texts])

    def extreme(self, cell, sign, insider=None):
        known = ~self.hidden | [list(shares) == [insider] for shares in self.shares]
        low, high = np.where(known, self.values, self.floors), np.where(known, self.values, np.inf)
        found = milp(
            -sign * self.matrix[cell],
            constraints=LinearConstraint(self.matrix, low, high),
            integrality=self.counts,
            bounds=Bounds(0, 1e7),
        )
        return -sign * found.fun

    def margin(self, cell, min_count, p_percent):
        sizes = sorted(self.shares[cell].values(), reverse=True)
        if sizes and p_percent and sum(sizes[2:]) < p_percent / 100 * sizes[0]:
            return p_percent / 100 * sizes[0] - sum(sizes[2:])
        if 0 < len(sizes) < min_count:
            return min_count - len(sizes) if self.counts else 0.1 * sum(sizes)
        return None

    def exposed(self, min_count=3, p_percent=None):
        """The sensitive cells that an outsider or a lone contributor can narrow down."""
        insiders = {next(iter(shares)) for shares in self.shares if len(shares) == 1}
        exposed = set()
        for cell, (shares, value) in enumerate(zip(self.shares, self.values, strict=True)):
            if (margin := self.margin(cell, min_count, p_percent)) is None:
                continue
            for reader in [None, *(insiders - set(shares) if len(shares) == 1 else insiders)]:
                lowest = value if self.counts else max(value - margin, shares[reader])
                if self.extreme(cell, 1, reader) < value + margin - 1e-5 or (
                    lowest < value and self.extreme(cell, -1, reader) > lowest + 1e-5
                ):
                    exposed.add(self.keys[cell])
                    break
        return exposed

    def is_truthful(self):
        pairs = zip(self.texts, self.values, strict=True)
        return all(text == "x" or abs(float(text) - value) < 1e-9 for text, value in pairs)


def random_rows(seed, shape, rows, people=None):
    generator = np.random.default_rng(seed)
    labels = {
        name: [f"{name}{at}" for at in generator.choice(n, rows, p=generator.dirichlet([3] * n))]
        for name, n in zip("abcd", shape, strict=False)
    }
    ids = np.arange(rows) if people is None else generator.integers(people, size=rows)
    return pl.DataFrame({**labels, "id": ids, "v": 20 + generator.lognormal(4, 1.5, rows).round()})
