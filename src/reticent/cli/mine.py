"""`reticent mine`."""

from cyclopts import App

from reticent.cli.mine_baskets import itemsets, rules
from reticent.cli.mine_logs import process, sequences
from reticent.cli.mine_subgroups import subgroups

command = App(
    name="mine",
    help="""Find patterns in data.

    What is found is as private as the data.

    For example:

    ```
    reticent mine itemsets baskets.csv --min-count 50 -o itemsets.csv
    ```
    """,
)
for place, job in enumerate((itemsets, rules, sequences, subgroups, process)):
    command.command(job, sort_key=place)
