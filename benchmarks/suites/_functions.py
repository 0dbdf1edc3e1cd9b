"""A case for every public function, by its name under `rt`."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.suites._inputs import HOLDERS, NUMBERS, QUASI, WARDS, Case, Inputs, given
from benchmarks.suites._people import FIELDS

ONE = {"one_row_per_person": True}
QUICK, USUAL, SLOW = 50_000, 10_000, 2_000
BREACH = {"sensitive": "ill", "known": ["ward"], "prior": "uniform", "rho1": 0.5, "rho2": 0.99}
SECRET = {"bound": 3, "top": 2, **ONE}


def on(usual: int, source: str, /, *more: Any, **keywords: Any) -> Case:
    """The first argument is the input of that name."""
    return Case(usual, lambda d: given(getattr(d, source), *more, **keywords))


def private(usual: int, /, **keywords: Any) -> Case:
    return Case(usual, lambda d: given(d.table, ledger=d.ledger, epsilon=1, **keywords))


def protocol(usual: int, values: Any, *, holders: int = 2, dealer: bool = False) -> Case:
    def rehearsed(function: Any, inputs: Any) -> Any:
        return rt.joint.rehearse(function, inputs, dealer=dealer)

    return Case(usual, lambda d: given({h: values(d) for h in HOLDERS[:holders]}), rehearsed)


def side_by_side(function: Any, *parties: Any) -> list[Any]:
    with ThreadPoolExecutor(len(parties)) as pool:
        return list(pool.map(lambda party: function(*party[0], **party[1]), parties))


def parties(d: Inputs, *more: Any) -> Any:
    job, via = d.job(), d.new()
    return given(*(given(job, *more, identity=folder, via=via) for folder in d.identities))


def _entered(function: Any, *positional: Any, **keywords: Any) -> None:
    with function(*positional, **keywords):
        pass


def _ages(d: Inputs) -> np.ndarray:
    return d.table["age"].to_numpy()


def _ids(d: Inputs) -> list[int]:
    return d.random.permutation(2 * d.size)[: d.size].tolist()


def _response() -> Any:
    return rt.risk.Transition.response(WARDS, truth=0.6)


def _question() -> Any:
    return rt.dp.Frequencies("ward", values=WARDS, epsilon=1)


def _noised(d: Inputs) -> Any:
    return rt.perturb.noise(d.table, columns=["age", "a"], level=0.5, keep=["ill"], **ONE)


def _answers(d: Inputs) -> Any:
    return rt.perturb.randomized_response(d.table, columns=["ward", "ill"], truth=0.6, **ONE)


def _marginals(d: Inputs) -> list[Any]:
    pairs = (["ward", "sex"], ["ward", "diagnosis"])
    return [d.table.group_by(pair).len("value") for pair in pairs]


def _saved_beliefs(d: Inputs) -> Any:
    rt.surprise.graph_beliefs(d.edges).save(path := d.new(".json"))
    return path


def _judge(train: Any, test: Any) -> Any:
    model = train.pipe(rt.mine.regress, target="cost", columns=["age"], method="linear")
    return model.pipe(rt.ops.evaluate, test).pipe(rt.ops.score, "r2")


def _variant(data: Any, bins: int) -> Any:
    binned = data.pipe(rt.explore.discretize, columns="age", bins=bins)
    return binned.pipe(rt.ops.aggregate, by="age", mean="cost").pipe(rt.ops.score, "cost_mean")


def _heads(data: pl.DataFrame) -> pl.DataFrame:
    return data.head()


STEWARD = {
    "load": on(QUICK, "csv"),
    "read_frame": on(QUICK, "csv"),
    "scan": on(USUAL, "csv"),
    "compare": on(USUAL, "recipe"),
    "release": Case(USUAL, lambda d: given(d.recipe, d.new())),
    "verify": on(USUAL, "released"),
    "anonymize": on(QUICK, "table", quasi=QUASI, **ONE),
    "microaggregate": on(USUAL, "table", columns=NUMBERS, **ONE),
    "condense": on(USUAL, "table", columns=NUMBERS, **ONE),
    "condense_stream": Case(
        USUAL, lambda d: given(d.numbers.iter_slices(1000), columns=NUMBERS, **ONE)
    ),
    "hide": on(USUAL, "baskets", itemsets=[[501, 502]], min_support=0.05, **ONE),
    "check_patterns": Case(USUAL, lambda d: given(d.itemsets, d.baskets, **ONE)),
    "engine.scan": on(QUICK, "csv"),
    "engine.spark_session": Case(0, lambda d: given("local[1]"), _entered),
}

RISK = {
    "assess": on(QUICK, "table", quasi=QUASI, sensitive="diagnosis"),
    "save": Case(USUAL, lambda d: given(rt.risk.assess(d.table, quasi=QUASI), d.new(".html"))),
    "amplification": Case(0, lambda d: given(_response())),
    "breaches": Case(0, lambda d: given(_response(), prior=dict.fromkeys(WARDS, 1))),
    "distance_linkage": Case(USUAL, lambda d: given(d.numbers, d.noisy)),
    "entropy_privacy": Case(QUICK, lambda d: given(_ages(d), noise=rt.risk.Noise.uniform(5))),
    "interval_privacy": Case(0, lambda d: given(1.1, noise=rt.risk.Noise.uniform(0.25))),
    "known_sample_attack": Case(QUICK, lambda d: given(d.numbers, d.noisy, known=5)),
    "shapley_values": Case(SLOW, lambda d: given(dict(d.table["ward"].value_counts().rows()))),
    "spectral_filter": Case(QUICK, lambda d: given(d.numbers, d.noisy, sd=1)),
}

PERTURB = {
    "noise": on(USUAL, "table", columns=NUMBERS, level=0.5, **ONE),
    "correlated_noise": on(USUAL, "table", columns=NUMBERS, level=0.5, **ONE),
    "multiplicative_noise": on(USUAL, "table", columns=["cost"], level=0.2, **ONE),
    "personal_noise": Case(
        USUAL,
        lambda d: given(
            d.numbers.with_columns(d.table["age"] / 100), columns=NUMBERS, levels="age", **ONE
        ),
    ),
    "rounding": on(USUAL, "table", columns=["cost"], base=10, **ONE),
    "mask": on(USUAL, "table", columns=NUMBERS, b=np.tri(4), **ONE),
    "project": on(USUAL, "table", columns=NUMBERS, dimensions=2, **ONE),
    "pram": on(USUAL, "table", columns=["ward"], truth=0.6, **ONE),
    "randomized_response": on(USUAL, "table", columns=["ward"], truth=0.6, **ONE),
    "swap": on(USUAL, "table", columns=["ward"], share=0.3, **ONE),
    "rank_swap": on(USUAL, "table", columns=["cost"], **ONE),
    "block": on(USUAL, "table", columns=["ward"], share=0.3, **ONE),
    "sample": on(USUAL, "table", columns=["ward"], share=0.3, **ONE),
    "distribution": Case(USUAL, lambda d: given(_noised(d), column="age")),
    "classifier": Case(USUAL, lambda d: given(_noised(d), target="ill")),
    "counts": Case(USUAL, lambda d: given(_answers(d), columns=["ward", "ill"])),
    "itemsets": Case(
        USUAL, lambda d: given(_answers(d), columns=["ward", "ill"], min_count=d.size // 50)
    ),
}

DP = {
    "query": private(QUICK, by=["ward"], count=True, mean=["cost"]),
    "histogram": private(QUICK, columns="age"),
    "itemsets": private(QUICK, top=10),
    "naive_bayes": private(QUICK, target="ill"),
    "decision_tree": private(QUICK, target="ill"),
    "kmeans": private(QUICK, k=3),
    "linear_regression": private(QUICK, target="cost"),
    "logistic_regression": private(QUICK, target="ill"),
    "synthesize": private(USUAL, delta=1e-9),
    "share_synthetic": Case(
        SLOW, lambda d: given(d.table, d.new(), ledger=d.ledger, epsilon=1, delta=1e-9)
    ),
    "evaluate_synthetic": Case(
        SLOW,
        lambda d: given(d.table, synthetic=rt.dp.synthesize(d.table, ledger=d.ledger, epsilon=1)),
    ),
    "check": Case(QUICK, lambda d: given(d.table, ledger=d.ledger)),
    "preview": Case(0, lambda d: given(d.ledger, epsilon=1, by=["ward"], mean=["cost"])),
    "randomize": Case(USUAL, lambda d: given(d.table, question=_question(), **ONE)),
    "estimate": Case(USUAL, lambda d: given(rt.dp.randomize(d.table, question=_question(), **ONE))),
}

TABLES = {
    "tabulate": on(QUICK, "table", by=["ward", "diagnosis", "sex"], sum="cost", **ONE),
    "round_table": on(QUICK, "table", by=["ward", "diagnosis"], **ONE),
    "audit": Case(QUICK, lambda d: given(d.published, data=d.table, **ONE)),
    "cell_bounds": Case(0, lambda d: given(_marginals(d))),
    "breach_test": on(QUICK, "table", marginals=[["ward", "ill"]], **BREACH, **ONE),
    "safe_marginals": on(QUICK, "table", columns=["ward", "sex", "ill"], **BREACH, **ONE),
    "swap": on(QUICK, "table", columns="ill", marginals=[["ward", "ill"], ["sex"]], **ONE),
    "create_auditor": Case(
        USUAL, lambda d: given(d.table, auditor=d.new(), sum="cost", public=["ward"], **ONE)
    ),
    "audited_sum": on(USUAL, "auditor", where={"sex": "F"}),
    "query_history": on(0, "auditor"),
}

LINK = {
    "new_key": Case(0, lambda d: given()),
    "encode": Case(SLOW, lambda d: given(d.people[0], key=d.key, id="id", fields=FIELDS)),
    "match": Case(SLOW, lambda d: given(*d.shares)),
    "deduplicate": Case(SLOW, lambda d: given(d.shares[0])),
    "screen": Case(SLOW, lambda d: given(*d.shares)),
    "resolve": Case(SLOW, lambda d: given(d.pairs, d.encoded[0])),
}

JOINT = {
    "identity": Case(0, lambda d: given(d.new())),
    "run": Case(QUICK, lambda d: parties(d, d.table), side_by_side),
    "connect": Case(
        0, parties, lambda connect, *each: side_by_side(partial(_entered, connect), *each)
    ),
    "trial": Case(QUICK, lambda d: given(d.job(), dict.fromkeys(HOLDERS, d.table))),
    "rehearse": Case(0, lambda d: given(lambda party, value: value, dict.fromkeys(HOLDERS))),
    "secure_sum": protocol(QUICK, _ages, holders=3),
    "scalar_product": protocol(QUICK, _ages, dealer=True),
    "compare": protocol(USUAL, _ages, dealer=True),
    "intersection": protocol(500, _ids),
    "intersection_size": protocol(500, _ids),
    # Only a protocol gives the dealer work, and `rehearse` calls `deal` beside it.
    "deal": Case(
        QUICK,
        lambda d: given(dict.fromkeys(HOLDERS[:2], _ages(d))),
        lambda _, inputs: rt.joint.rehearse(rt.joint.scalar_product, inputs, dealer=True),
    ),
}

MINE = {
    "read_baskets": on(QUICK, "basket_file"),
    "itemsets": on(QUICK, "baskets", min_support=0.01),
    "rules": on(QUICK, "baskets", min_support=0.01),
    "emerging": on(QUICK, "table", target="ill", columns=[*QUASI, "ward"], min_support=0.01),
    "sequences": on(USUAL, "baskets", min_support=0.01),
    "subgroups": on(USUAL, "table", target="ill", ignore=["id"]),
    "subgraphs": on(SLOW, "molecules", min_support=0.1),
    "motifs": on(USUAL, "strings", permutations=99),
    "process": on(QUICK, "log"),
    "cluster": on(USUAL, "table", k=3, columns=NUMBERS),
    "refine": Case(USUAL, lambda d: given(d.clusters, d.table, columns=NUMBERS)),
    "name_clusters": Case(
        USUAL, lambda d: given(d.clusters, d.table, column="diagnosis", hierarchy="icd10")
    ),
    "classify": on(SLOW, "table", target="ill", columns=["age", "a"], method="tree"),
    "regress": on(USUAL, "table", target="cost", columns=["age", "a"], method="linear"),
    "important_features": on(SLOW, "model"),
    "important_instances": on(SLOW, "model"),
    "impute": on(QUICK, "gappy"),
    "outliers": on(SLOW, "numbers"),
    "reduce_dimensions": on(QUICK, "numbers"),
    "select_features": on(QUICK, "table", top=2, target="ill", columns=["age", *NUMBERS]),
}

EXPLORE = {
    "cube": on(QUICK, "table", by=["ward", "sex", "age"], sum=["cost"]),
    "summarize": on(QUICK, "table", columns=[*QUASI, "ward"]),
    "profile": on(QUICK, "table"),
    "suggest_hierarchy": on(QUICK, "table"),
    "discretize": on(QUICK, "numbers"),
    "sample": on(QUICK, "table", share=0.1, by=["ward"]),
    "distance": Case(400, lambda d: given(d.numbers["a"].to_numpy(), d.numbers["b"].to_numpy())),
    "index": on(QUICK, "numbers"),
    "search": Case(QUICK, lambda d: given(d.numbers, d.noisy.head(100), top=5)),
    "fourier": on(QUICK, "numbers", size=2),
    "wavelet": on(QUICK, "numbers", size=2),
    "mds": on(100, "numbers"),
    "plot": on(USUAL, "table", "scatter", columns=["age", "cost"]),
}

SURPRISE = {
    "tiles": on(SLOW, "baskets", top=3),
    "communities": on(USUAL, "edges", top=3),
    "subgroups": on(SLOW, "table", target="cost", columns=[*QUASI, "ward"], top=3),
    "read_graph": on(QUICK, "edges"),
    "graph_beliefs": on(QUICK, "edges"),
    "matrix_beliefs": on(USUAL, "baskets"),
    "value_beliefs": on(QUICK, "numbers"),
    "load_beliefs": Case(USUAL, lambda d: given(_saved_beliefs(d))),
    "figure": Case(SLOW, lambda d: given(rt.surprise.communities(d.edges, top=3))),
    "discreet_communities": on(SLOW, "edges", secret=range(6, 18), **SECRET),
    "discreet_tiles": on(SLOW, "baskets", secret=[501], **SECRET),
    "discreet_subgroups": on(SLOW, "table", target="cost", secret="ill", columns=QUASI, **SECRET),
    "embed": on(SLOW, "edges"),
    "backbone": on(USUAL, "edges"),
    "connecting_trees": on(USUAL, "edges", nodes=[1, 8, 15, 25]),
    "cohesive_subgraphs": Case(SLOW, lambda d: given(d.edges, counts=d.node_counts)),
    "relational_patterns": on(1_000, "table", columns=["zip", "age"], top=3),
    "series_motifs": on(SLOW, "numbers", column="a", length=20),
    "alternative_clusters": on(SLOW, "table", k=3, columns=NUMBERS, known="ward"),
    "biclusters": on(SLOW, "numbers"),
    "projection": on(USUAL, "table", columns=NUMBERS, known="ward"),
    "graph_projection": on(USUAL, "table", columns=NUMBERS, groups="ward"),
    "conditional_tsne": on(200, "table", columns=NUMBERS, known="sex"),
}

PLANS = {
    "source": on(QUICK, "table", **ONE),
    "col": Case(0, lambda d: given("age")),
    "operator": Case(0, lambda d: given(_heads)),
    "algebra.catalogue": Case(0, lambda d: given()),
    "algebra.cross_validated": Case(USUAL, lambda d: given(rt.source(d.table, **ONE), _judge)),
    "algebra.search": Case(
        USUAL, lambda d: given(rt.source(d.table, **ONE), _variant, over={"bins": range(2, 8)})
    ),
}

OPS = {
    "select": Case(QUICK, lambda d: given(d.table, rt.col("age") > 50)),
    "project": on(QUICK, "table", QUASI),
    "aggregate": on(QUICK, "table", by=["ward"], mean=["cost"]),
    "join": Case(QUICK, lambda d: given(d.table, d.table[["id", "a"]].reverse(), on=["id"])),
    "union": Case(QUICK, lambda d: given(d.table, d.table[::2])),
    "difference": Case(QUICK, lambda d: given(d.table, d.table[::2])),
    "combine": Case(QUICK, lambda d: given(d.table[QUASI], d.noisy)),
    "transpose": Case(500, lambda d: given(d.table[["id", *NUMBERS]], column="id")),
    "segment": on(QUICK, "table", by=["ward"]),
    "for_each": Case(QUICK, lambda d: given(rt.ops.segment(d.table, by=["zip"]), len)),
    "repeat_until": on(QUICK, "table", lambda rows: rows[::2], until=lambda _, rows: len(rows) < 9),
    "fold": on(QUICK, "table", index=1),
    "shuffle": on(QUICK, "table", ["ill"]),
    "score": on(QUICK, "table", "cost"),
    "to_table": on(0, "itemsets"),
    "attribute": on(0, "itemsets", "total"),
    "average": Case(0, lambda d: given(1.0, [2.0, 3.0])),
    "pair": Case(0, lambda d: given(1, 2)),
    "extend": Case(SLOW, lambda d: given(d.baskets, d.itemsets)),
    "reduce": Case(USUAL, lambda d: given(d.baskets, d.itemsets)),
    "evaluate": Case(USUAL, lambda d: given(d.itemsets, d.baskets)),
    "compare": Case(USUAL, lambda d: given(d.itemsets, d.itemsets)),
    "rank": on(USUAL, "itemsets", by="count", top=10),
    "at_least": on(USUAL, "itemsets", min_support=0.05),
    "select_patterns": Case(USUAL, lambda d: given(d.itemsets, rt.col("items") > 1)),
    "accuracy": Case(SLOW, lambda d: given(d.model, d.table)),
    "agreement": Case(USUAL, lambda d: given(d.clusters, d.clusters)),
    "generate": Case(USUAL, lambda d: given(d.clusters, rows=d.size)),
    "coarsen": on(QUICK, "numbers", size=2),
    "distance": Case(0, lambda d: given(d.numbers[0], d.numbers[1])),
    "nearest": Case(QUICK, lambda d: given(d.numbers, d.noisy[0])),
    "contains": Case(QUICK, lambda d: given(d.numbers, d.noisy[0])),
}


def _under(package: str, cases: dict[str, Case]) -> dict[str, Case]:
    return {f"{package}.{name}": case for name, case in cases.items()}


FUNCTIONS = {
    "steward": _under("rt", STEWARD),
    "risk": _under("rt.risk", RISK),
    "perturb": _under("rt.perturb", PERTURB),
    "dp": _under("rt.dp", DP),
    "tables": _under("rt.tables", TABLES),
    "link": _under("rt.link", LINK),
    "joint": _under("rt.joint", JOINT),
    "mine": _under("rt.mine", MINE),
    "explore": _under("rt.explore", EXPLORE),
    "surprise": _under("rt.surprise", SURPRISE),
    "plans": _under("rt", PLANS) | _under("rt.ops", OPS),
}
