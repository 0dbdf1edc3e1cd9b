"""`reticent query`."""

from pathlib import Path

from reticent.cli.options import (
    Flag,
    Force,
    Names,
    OptionalOutput,
    Repeated,
    Sheet,
    Spark,
    Stream,
)
from reticent.core.errors import InputError
from reticent.engine.choosing import opened


def command(
    data: Path | None = None,
    /,
    *,
    ledger: Path,
    epsilon: float,
    delta: float = 0.0,
    by: Names = (),
    bins: Names = (),
    where: Repeated = (),
    count: Flag = False,
    people: Flag = False,
    sum: Names = (),
    mean: Names = (),
    variance: Names = (),
    median: Names = (),
    quantile: Names = (),
    preview: Flag = False,
    output: OptionalOutput = None,
    sheet: Sheet = None,
    spark: Spark = None,
    stream: Stream = False,
    force: Force = False,
) -> None:
    """Answer a question with differential privacy, and charge it to a ledger.

    The whole answer may be shared. Each figure has a 95% interval for its noise.

    For example:

    ```
    reticent query visits.csv --ledger visits.ledger --by region --count --epsilon 0.5 -o out.csv
    ```

    Parameters
    ----------
    data
        The table. A preview needs none.
    ledger
        The budget, from `reticent budget create`.
    epsilon
        The cost of the whole answer, which its statistics share.
    delta
        Needed to group by unlisted values. Otherwise it is spent only if it lessens the noise.
    by
        Columns to group by, separated by commas. Numbers and dates are cut into bins.
    bins
        Equal bins in place of the schema's, such as `age:5`.
    where
        A condition, such as "cost >= 10" or "region in N, S". Repeat it for more.
    count
        Count rows.
    people
        Count people.
    sum
        Columns to add up.
    mean
        Columns to average.
    variance
        Columns whose variance is wanted.
    median
        Columns whose median is wanted.
    quantile
        Columns with shares, such as `cost:0.1,cost:0.9`.
    preview
        Show the cost and the error for free, and answer nothing.
    output
        The file to write (.csv, .xlsx, .parquet). Without one, the answer is printed.
    """
    from reticent.cli.printing import print_whole
    from reticent.dp import previewing, querying
    from reticent.dp.cost import Cost
    from reticent.dp.ledger import Ledger
    from reticent.dp.request import Asked, request_of
    from reticent.io.output import check_target, drafted
    from reticent.io.write import write_table

    shares = _numbered(quantile, "--quantile", "cost:0.9")
    asked = Asked(
        by=by,
        bins={
            name: int(n) if n.is_integer() else 0 for name, n in _numbered(bins, "--bins", "age:5")
        },
        where=where,
        count=count,
        people=people,
        sum=sum,
        mean=mean,
        variance=variance,
        median=median,
        quantiles={name: [q for other, q in shares if other == name] for name, _ in shares},
    )
    if preview:
        print_whole(previewing.preview(ledger, epsilon=epsilon, delta=delta, **asked))
        return
    if data is None:
        raise InputError("Name the table to query, or ask for a --preview.")

    budget = Ledger.open(ledger, sheet=sheet)

    def answered() -> querying.Answer:
        with opened(data, spark, stream) as table:
            return querying.query(table, ledger=budget, epsilon=epsilon, delta=delta, **asked)

    if output is None:
        print_whole(answered())
        return
    check_target(output, force=force, inputs=[data, ledger])
    # A blank answer is written first, so that a file that cannot be written costs no budget.
    with drafted(output, force=force) as draft:
        write_table(request_of(budget.schema, Cost.of(epsilon, delta), **asked).blank, draft)
        draft.unlink()
        answer = answered()
        write_table(answer.table, draft)
    print(f"{answer.summary()}\nWrote {output}. All of it may be shared.")


def _numbered(pairs: tuple[str, ...], option: str, example: str) -> list[tuple[str, float]]:
    try:
        return [(name, float(number)) for name, number in (pair.rsplit(":", 1) for pair in pairs)]
    except ValueError:
        raise InputError(f"{option} takes a column and a number, such as {example}.") from None
