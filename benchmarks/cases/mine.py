"""Cases of `rt.mine`."""

import reticent as rt
from benchmarks.cases.case import QUICK, SLOW, USUAL, Case, given, on, under
from benchmarks.cases.inputs import NUMBERS, QUASI

PREDICTORS = ["age", "a"]
_TREE = {"target": "ill", "columns": PREDICTORS, "method": "tree"}
# A model keeps its folds once they are fitted, so each call gets a new one.
_ON_A_MODEL = Case(USUAL, lambda d: given(rt.mine.classify(d.table, **_TREE)))

CASES = under(
    "rt.mine",
    {
        "read_baskets": on(QUICK, "basket_file"),
        "itemsets": on(QUICK, "baskets", min_support=0.01),
        "rules": on(QUICK, "baskets", min_support=0.01),
        "emerging": on(QUICK, "table", target="ill", columns=[*QUASI, "ward"], min_support=0.01),
        "sequences": on(QUICK, "baskets", min_support=0.01),
        "subgroups": on(QUICK, "table", target="ill", ignore=["id"]),
        "subgraphs": on(SLOW, "molecules", min_support=0.1),
        "motifs": on(USUAL, "strings", permutations=99),
        "process": on(QUICK, "log"),
        "cluster": on(QUICK, "table", k=3, columns=NUMBERS),
        "refine": Case(QUICK, lambda d: given(d.clusters, d.table, columns=NUMBERS)),
        "name_clusters": Case(
            QUICK, lambda d: given(d.clusters, d.table, column="diagnosis", hierarchy="icd10")
        ),
        "classify": on(USUAL, "table", **_TREE),
        "regress": on(QUICK, "table", target="cost", columns=PREDICTORS, method="linear"),
        "important_features": _ON_A_MODEL,
        "important_instances": _ON_A_MODEL,
        "impute": on(QUICK, "gappy"),
        "outliers": on(USUAL, "numbers"),
        "reduce_dimensions": on(QUICK, "numbers"),
        "select_features": on(QUICK, "table", top=2, target="ill", columns=["age", *NUMBERS]),
    },
)
