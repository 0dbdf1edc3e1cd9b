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
command.command(itemsets, sort_key=0)
command.command(rules, sort_key=1)
command.command(sequences, sort_key=2)
command.command(subgroups, sort_key=3)
command.command(process, sort_key=4)
