"""`reticent mine itemsets` and `rules`."""

from dataclasses import asdict
from pathlib import Path
from typing import Literal

from reticent import mine
from reticent.cli.mine_options import (
    MaxLength,
    MinLength,
    PatternsFile,
    Reading,
    Threshold,
)
from reticent.cli.options import (
    Force,
    Names,
    Spark,
    Stream,
)
from reticent.cli.patterns_output import run
from reticent.engine.choosing import opened


def itemsets(
    data: Path,
    /,
    *,
    threshold: Threshold | None = None,
    kind: Literal["frequent", "closed", "maximal"] = "frequent",
    min_length: MinLength = 1,
    max_length: MaxLength = None,
    containing: Names = (),
    without: Names = (),
    reading: Reading | None = None,
    output: PatternsFile = None,
    spark: Spark = None,
    stream: Stream = False,
    force: Force = False,
) -> None:
    """Find the sets of items that many baskets hold.

    For example:

    ```
    reticent mine itemsets baskets.csv --min-count 50 --kind closed -o itemsets.csv
    ```

    Parameters
    ----------
    data
        A file of one basket a line, or a table.
    kind
        Closed leaves out a set if a larger one is in the same baskets, and maximal if a larger
        one is frequent.
    containing
        Items that every set must hold, separated by commas.
    without
        Items that no set may hold.
    """
    with opened(data, spark, stream) as table:
        run(
            lambda: mine.itemsets(
                table,
                **asdict(threshold or Threshold()),
                kind=kind,
                min_length=min_length,
                max_length=max_length,
                containing=containing,
                without=without,
                **asdict(reading or Reading()),
            ).rank(by="count"),
            data,
            output,
            force,
        )


def rules(
    data: Path,
    /,
    *,
    threshold: Threshold | None = None,
    min_confidence: float = 0.5,
    min_lift: float = 0,
    max_length: MaxLength = None,
    max_consequent: int = 1,
    predicting: Names = (),
    redundant: bool = True,
    rank_by: Literal["confidence", "lift", "count", "leverage", "conviction"] = "confidence",
    reading: Reading | None = None,
    output: PatternsFile = None,
    force: Force = False,
) -> None:
    """Find rules that say: baskets with these items tend to hold those too.

    For example:

    ```
    reticent mine rules baskets.csv --min-count 50 --min-confidence 0.6 --rank-by lift -o rules.csv
    ```

    Parameters
    ----------
    data
        A file of one basket a line, or a table.
    min_confidence
        The least share of the baskets with the antecedent that hold the consequent.
    min_lift
        The least ratio of the confidence to the consequent's support.
    max_consequent
        The most items in a consequent.
    predicting
        The only items that a consequent may hold, separated by commas.
    redundant
        Whether to keep a rule that is as confident with a part of its antecedent.
    rank_by
        The measure by which rules are listed.
    """
    run(
        lambda: mine.rules(
            data,
            **asdict(threshold or Threshold()),
            min_confidence=min_confidence,
            min_lift=min_lift,
            max_length=max_length,
            max_consequent=max_consequent,
            predicting=predicting,
            redundant=redundant,
            **asdict(reading or Reading()),
        ).rank(by=rank_by),
        data,
        output,
        force,
    )
