"""The definitions of a release, in the plainest Python. It shares no code with the library."""

import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog


def weights_of(people):
    rows = Counter(people)
    return [Fraction(1, rows[person]) for person in people]


def distribution(rows, values, weights):
    totals = defaultdict(Fraction)
    for row in rows:
        if values[row] is not None:
            totals[values[row]] += weights[row]
    whole = sum(totals.values())
    return {value: weight / whole for value, weight in totals.items()}


def earth_movers(p, q, ground):
    """By linear programming, from the ground distance alone."""
    sources, targets = list(p), list(q)
    costs = [ground(a, b) for a in sources for b in targets]
    leaving = np.kron(np.eye(len(sources)), np.ones(len(targets)))
    arriving = np.kron(np.ones(len(sources)), np.eye(len(targets)))
    amounts = [float(share) for share in (*p.values(), *q.values())]
    return linprog(costs, A_eq=np.vstack([leaving, arriving]), b_eq=amounts).fun


def meets(model, rows, values, people):
    """`model` is ("distinct", l), ("entropy", l), ("probabilistic", l), ("recursive", c, l) or
    ("t", t, ground distance)."""
    weights = weights_of(people)
    shares = distribution(rows, values, weights)
    if not shares:
        return True
    if model[0] == "t":
        whole = distribution(range(len(values)), values, weights)
        return earth_movers(shares, whole, model[2]) <= model[1] + 1e-9
    held = defaultdict(set)
    for row in rows:
        if values[row] is not None:
            held[people[row]].add(values[row])
    if set.intersection(*held.values()):
        return False
    ranked = sorted(shares.values(), reverse=True)
    match model:
        case ("distinct", l):
            return len(ranked) >= l
        case ("entropy", l):
            return -sum(p * math.log(p) for p in ranked) >= math.log(l) - 1e-12
        case ("probabilistic", l):
            return ranked[0] * Fraction(str(l)) <= 1
        case ("recursive", c, l):
            return ranked[0] < Fraction(str(c)) * sum(ranked[l - 1 :])


def has_k(rows, people, k):
    return max(Counter(people[row] for row in rows).values()) * k <= len(rows)


def classes(labels):
    groups = defaultdict(list)
    for row, label in enumerate(labels):
        groups[label].append(row)
    return list(groups.values())


def scores(columns, hierarchies, levels, kept, importances):
    """Loss and discernibility. A hierarchy maps each leaf to its labels."""
    rows, product = len(columns[0]), 1.0
    for column, tree, level, weight in zip(columns, hierarchies, levels, importances, strict=True):
        under = Counter(labels[level] for labels in tree.values())
        lost = sum(
            Fraction(under[tree[column[row]][level]] - 1, max(len(tree) - 1, 1)) for row in kept
        )
        product *= (1 + (lost + rows - len(kept)) / rows) ** weight
    sizes = Counter(labelled(columns, hierarchies, levels)[row] for row in kept).values()
    return {
        "loss": product ** (1 / sum(importances)) - 1,
        "discernibility": sum(size**2 for size in sizes) + rows * (rows - len(kept)),
    }


def labelled(columns, hierarchies, levels):
    relabelled = [
        [tree[value][level] for value in column]
        for column, tree, level in zip(columns, hierarchies, levels, strict=True)
    ]
    return list(zip(*relabelled, strict=True))


def best_score(columns, hierarchies, kept_of, allowance, objective, importances):
    """Try every combination of levels. `kept_of` takes each row's labels. None if none passes."""
    heights = [range(len(next(iter(tree.values())))) for tree in hierarchies]
    found = []
    for levels in itertools.product(*heights):
        kept = kept_of(labelled(columns, hierarchies, levels))
        if kept and len(columns[0]) - len(kept) <= allowance:
            found.append(scores(columns, hierarchies, levels, kept, importances)[objective])
    return min(found, default=None)


def histories(labels, units):
    """Each unit's sorted labels."""
    held = defaultdict(list)
    for label, unit in zip(labels, units, strict=True):
        held[unit].append(str(label))
    return {unit: tuple(sorted(own)) for unit, own in held.items()}
