"""Cases of `rt.mine`."""

from benchmarks.cases.case import QUICK, SLOW, USUAL, Case, given, on, under
from benchmarks.cases.inputs import NUMBERS, QUASI

CASES = under(
    "rt.mine",
    {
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
    },
)
