"""The library's functions as operators: one line each, and none imported before it is used."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import reticent
from reticent.algebra import ops, shapes
from reticent.algebra.operators import Mining, Operator, marked, operator
from reticent.core.errors import SignatureError


def _derives(task: str, data: str = "tables", **traits: Any) -> dict[str, Any]:
    return {"flow": "derives", "task": task, "data": data, **traits}


def _protects(flow: str, **traits: Any) -> dict[str, Any]:
    return {"flow": flow, "task": "protect", "reads_named": True, **traits}


_SHOWS_NAMED = {"columns": shapes.released}
_NOISY = {"names": shapes.ASKING, "reads_named": shapes.asked}
_LENGTH = ("min_length", "max_length")

# Keys are names under `rt`.
LIBRARY: dict[str, dict[str, Any]] = {
    "explore.discretize": _derives(
        "prepare", rows=shapes.binned, reads_named=True, columns=shapes.same
    ),
    "explore.sample": _derives("prepare", rows="drops", columns=shapes.same),
    "explore.fourier": _derives("prepare", "vectors"),
    "explore.wavelet": _derives("prepare", "vectors"),
    "explore.mds": _derives("prepare"),
    "explore.profile": _derives("explore"),
    "explore.suggest_hierarchy": _derives("explore"),
    "explore.summarize": _derives("explore"),
    "explore.Summary.crosstab": _derives("explore", "cubes", names=()),
    "explore.search": _derives("explore"),
    "explore.index": _derives("explore"),
    "explore.Index.nearest": _derives("explore"),
    "explore.Index.within": _derives("explore"),
    "explore.plot": _derives("explore"),
    "explore.cube": _derives("explore", rows=shapes.cubed),
    "explore.Cube.roll_up": _derives("explore", "cubes", rows="carried"),
    "explore.Cube.drill_down": _derives("explore", "cubes", rows="carried"),
    "explore.Cube.slice": _derives("explore", "cubes", rows="carried"),
    "explore.Cube.dice": _derives("explore", "cubes", rows="carried"),
    "explore.Cube.pivot": _derives("explore", "cubes", names=()),
    "explore.Cube.drill_across": _derives("explore", "cubes"),
    "explore.Cube.drill_through": _derives("explore", "cubes", rows="pooled"),
    "explore.Cube.view": _derives("explore", "cubes", rows=shapes.viewed),
    "mine.itemsets": _derives("mine", "baskets", mining=Mining(("items", *_LENGTH), "items")),
    "mine.sequences": _derives("mine", "sequences", mining=Mining(("length", *_LENGTH))),
    "mine.subgraphs": _derives("mine", "graphs", mining=Mining(("size", "min_edges", "max_edges"))),
    "mine.motifs": _derives("mine", "strings"),
    "mine.rules": _derives("mine", "baskets"),
    "mine.emerging": _derives("mine", "baskets"),
    "mine.process": _derives("mine", "sequences"),
    "mine.subgroups": _derives("mine"),
    "mine.cluster": _derives("mine"),
    "mine.classify": _derives("mine"),
    "mine.regress": _derives("mine"),
    "mine.refine": _derives("refine"),
    "mine.name_clusters": _derives("evaluate", names=()),
    "mine.important_features": _derives("evaluate"),
    "mine.important_instances": _derives("evaluate"),
    "mine.select_features": _derives("prepare", rows="drops", names=("target", "columns")),
    "mine.reduce_dimensions": _derives("prepare", "vectors"),
    "mine.impute": _derives("prepare", columns=shapes.same),
    "mine.outliers": _derives("extend"),
    "surprise.matrix_beliefs": _derives("prepare", "baskets"),
    "surprise.graph_beliefs": _derives("prepare", "graphs"),
    "surprise.value_beliefs": _derives("prepare"),
    "surprise.tiles": _derives("mine", "baskets"),
    "surprise.communities": _derives("mine", "graphs"),
    "surprise.subgroups": _derives("mine"),
    "surprise.embed": _derives("mine", "graphs"),
    "surprise.backbone": _derives("mine", "graphs"),
    "surprise.connecting_trees": _derives("mine", "graphs"),
    "surprise.cohesive_subgraphs": _derives("mine", "graphs", names=()),
    "surprise.relational_patterns": _derives("mine", "linked tables", names=()),
    "surprise.projection": _derives("mine", "vectors"),
    "surprise.graph_projection": _derives("mine", "vectors"),
    "surprise.conditional_tsne": _derives("mine", "vectors"),
    "surprise.alternative_clusters": _derives("mine", "vectors"),
    "surprise.biclusters": _derives("mine", "vectors"),
    "surprise.series_motifs": _derives("mine", "time series"),
    "surprise.plot": _derives("evaluate", "patterns", reads_evidence=True),
    "surprise.discreet_communities": _protects("informal", data="graphs", reads_named=False),
    "surprise.discreet_subgroups": _protects("informal", reads_named=False),
    "link.resolve": {"flow": "private", "task": "prepare"},
    "risk.assess": _derives("evaluate"),
    "anonymize": _protects("k", **_SHOWS_NAMED),
    "microaggregate": _protects("k", **_SHOWS_NAMED),
    "condense": _protects("informal", **_SHOWS_NAMED),
    "hide": _protects("informal", data="baskets", reads_named=False),
    "tables.tabulate": _protects("cells"),
    "tables.round_table": _protects("cells"),
    "tables.swap": _protects("informal", names=("columns", "marginals", "person")),
    "dp.synthesize": _protects("differential", **_NOISY),
    "dp.query": _protects("differential", **_NOISY),
    "dp.histogram": _protects("differential", **_NOISY),
    "dp.itemsets": _protects("differential", **_NOISY),
    "dp.naive_bayes": _protects("differential", **_NOISY),
    "dp.decision_tree": _protects("differential", **_NOISY),
    "dp.kmeans": _protects("differential", **_NOISY),
    "dp.linear_regression": _protects("differential", **_NOISY),
    "dp.logistic_regression": _protects("differential", **_NOISY),
    "perturb.noise": _protects("informal", **_SHOWS_NAMED),
    "perturb.correlated_noise": _protects("informal", **_SHOWS_NAMED),
    "perturb.personal_noise": _protects("informal", reads_named=False),
    "perturb.multiplicative_noise": _protects("informal", **_SHOWS_NAMED),
    "perturb.rounding": _protects("informal", **_SHOWS_NAMED),
    "perturb.swap": _protects("informal", reads_named=False),
    "perturb.rank_swap": _protects("informal", **_SHOWS_NAMED),
    "perturb.pram": _protects("informal", **_SHOWS_NAMED),
    "perturb.randomized_response": _protects("informal", **_SHOWS_NAMED),
    "perturb.block": _protects("informal", **_SHOWS_NAMED),
    "perturb.sample": _protects("informal", **_SHOWS_NAMED),
    "perturb.project": _protects("informal"),
    "perturb.mask": _protects("informal"),
    "perturb.counts": _derives("mine", "perturbed tables"),
    "perturb.itemsets": _derives("mine", "perturbed tables"),
    "perturb.distribution": _derives("mine", "perturbed tables"),
    "perturb.classifier": _derives("mine", "perturbed tables"),
}


def _operator(name: str) -> Operator:
    function: Any = reduce(getattr, name.split("."), reticent)
    found = marked(function) or marked(operator(function, name=name, **LIBRARY[name]))
    assert found is not None
    return found


def operator_of(function: Callable[..., Any]) -> Operator:
    if found := marked(function):
        return found
    own, module = getattr(function, "__name__", ""), getattr(function, "__module__", None) or ""
    namesakes = [name for name in LIBRARY if name.rpartition(".")[2] == own]
    if module.startswith("reticent."):
        for name in sorted(namesakes, key=lambda name: name.partition(".")[0] not in module):
            if (found := _operator(name)).function is function:
                return found
    raise SignatureError(
        f"{own or type(function).__name__} is not an operator. Choose one from "
        "rt.algebra.catalogue(), or put @rt.operator above a typed function of your own."
    )


def everything() -> list[Operator]:
    """All operators of the library. This imports them."""
    joining = (marked(getattr(ops, name)) for name in dir(ops))
    return [*filter(None, joining), *map(_operator, LIBRARY)]
