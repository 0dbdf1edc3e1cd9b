"""Cases of the functions directly under `rt`, and `rt.engine`."""

from benchmarks.cases.case import ONE, QUICK, USUAL, Case, entered, given, on, under
from benchmarks.cases.inputs import NUMBERS, QUASI

CASES = under(
    "rt",
    {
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
        "engine.spark_session": Case(0, lambda d: given("local[1]"), entered),
    },
)
