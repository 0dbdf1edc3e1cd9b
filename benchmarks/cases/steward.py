"""Cases of the functions directly under `rt` that protect data."""

from benchmarks.cases.case import ONE, QUICK, USUAL, Case, given, on, under
from benchmarks.cases.inputs import NUMBERS, QUASI

CASES = under(
    "rt",
    {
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
    },
)
