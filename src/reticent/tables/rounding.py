"""`rt.tables.round_table`: controlled rounding, after which the table still adds up."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from scipy import sparse

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError, PrivacyError
from reticent.core.progress import progress
from reticent.core.randomness import uniform
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.io.load import TableLike
from reticent.report.words import count
from reticent.tables.claim import Claim
from reticent.tables.layout import Layout, lay_out
from reticent.tables.protected import ProtectedTable
from reticent.tables.rules import Rules
from reticent.tables.solver import program, solve
from reticent.tables.source import VALUE, Spans, read_source
from reticent.tables.wording import holder_notes, rounding_guarantee

_MOST_STEPS = 3
_SECONDS_A_TRY = 30.0


def round_table(
    data: TableLike,
    *,
    by: Spans,
    base: int = 5,
    sum: str | None = None,
    min_count: int = 3,
    p_percent: float | None = None,
    dominance: tuple[int, float] | None = None,
    hierarchies: Mapping[str, HierarchyLike] | None = None,
    public_labels: Sequence[str] = (),
    person: str | None = None,
    one_row_per_person: bool = False,
) -> ProtectedTable:
    """Round every cell and margin at random to a multiple of `base`, so that all sums still hold.

    A cell goes to one of the two nearest multiples. Beyond two dimensions that can be impossible;
    then some go further, and the guarantee says how far. Other arguments are those of `tabulate`.

    Raises:
        PrivacyError: The base is too small to protect a sensitive cell.
    """
    rules = Rules(sum is None, min_count, p_percent, dominance)
    require_number("base", base, least=2, most=1e15, whole=True)
    if rules.counts and base < min_count:
        raise InputError(f"A base of {base} would not hide counts below {min_count}. Raise it.")
    source = read_source(
        data, by, sum, hierarchies, person, one_row_per_person, min_count, public_labels
    )
    layout = lay_out(source)
    step = int(base) * 10**source.amounts.decimals
    with progress("Rounding"):
        multiples, steps = _round(layout, rules, step, int(base))
    printed = len(layout.labels)
    texts = [str(int(multiple) * int(base)) for multiple in multiples[:printed]]
    table = layout.labels.with_columns(pl.Series(VALUE, texts))
    claim = Claim(source, rules, base=step, reach=steps * step - 1)
    headline = (
        f"Rounded {count(printed, 'cell')} to multiples of {base:,}, each by at most "
        f"{source.amounts.spell(claim.reach)}. The check passed."
    )
    cells = claim.check(table)
    guarantee = rounding_guarantee(claim)
    return ProtectedTable(table, guarantee, cells, headline, holder_notes(claim), claim)


def _round(layout: Layout, rules: Rules, step: int, base: int) -> tuple[Floats, int]:
    """Each cell as a number of steps, and how many steps from its value a cell may lie."""
    values = layout.values
    below, above = rules.margins(layout.rows, layout.amounts)
    exempt = np.arange(len(values)) >= len(layout.labels)
    exempt |= rules.counts & (values == np.diff(layout.rows.indptr))
    below, above = below * ~exempt, above * ~exempt
    # The multiples that lie less than a step from both ends of a cell's margin.
    least, most = np.ceil((values + above + 1) / step) - 1, (values - below - 1) // step + 1
    if (least > most).any():
        enough = int(np.ceil(((below + above).max() + 2) * base / step))
        raise PrivacyError(
            f"A base of {base:,} is too small to protect the sensitive cells. Try one of at least "
            f"{enough:,}, or hide cells instead."
        )
    # Up is the cheaper way with the probability that would leave a cell unbiased.
    costs = uniform(len(values)) - (values / step - least)
    free = (above == 0) & (values > 0)
    for steps in range(1, _MOST_STEPS + 1):
        slack = (steps - 1) * free
        if (found := _nearest(layout, least, most, slack, costs)) is not None:
            return found, steps
    raise PrivacyError("No rounding that adds up was found. Use another base or fewer columns.")


def _nearest(
    layout: Layout, least: Floats, most: Floats, slack: Floats, costs: Floats
) -> Floats | None:
    """Columns: the step to the upper multiple, steps beyond it, and steps below the lower one."""
    lines = layout.lines
    gap = -(lines @ least)
    solver = program(
        sparse.hstack([lines, lines, -lines]),
        np.r_[costs, 2 + costs, 2 - costs],
        (0, np.r_[most - least, slack, np.minimum(slack, least)]),
        (gap, gap),
        whole=True,
    )
    solver.setOptionValue("mip_abs_gap", 0.05 * len(costs))  # The costs only steer.
    solver.setOptionValue("time_limit", _SECONDS_A_TRY)
    if (found := solve(solver)) is None:
        return None
    up, beyond, down = found.round().reshape(3, -1)
    return np.asarray(least + up + beyond - down)
