"""Cases of the functions that read and describe a table."""

from benchmarks.cases.case import QUICK, USUAL, Case, entered, given, on, under

CASES = under(
    "rt",
    {
        "load": on(QUICK, "csv"),
        "read_frame": on(QUICK, "csv"),
        "scan": on(USUAL, "csv"),
        "engine.streamed": on(QUICK, "csv"),
        "engine.spark_session": Case(0, lambda d: given("local[1]"), entered),
    },
)
