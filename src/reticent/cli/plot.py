"""`reticent plot`."""

from pathlib import Path
from typing import Literal, cast

from reticent.cli.options import (
    Force,
    Missing,
    Names,
    Output,
    Sheet,
)
from reticent.cli.patterns_output import WROTE
from reticent.core.errors import InputError


def command(
    kind: str,
    data: Path,
    /,
    *,
    output: Output,
    columns: Names = (),
    release: Path | None = None,
    by: str | None = None,
    label: str | None = None,
    bins: int | None = None,
    method: Literal["equal-width", "equal-height"] = "equal-width",
    smoothing: float = 0.5,
    degree: int = 1,
    reorder: bool = True,
    pattern: Names = (),
    title: str | None = None,
    missing: Missing = (),
    sheet: Sheet = None,
    force: Force = False,
) -> None:
    """Draw a table, for your own eyes.

    For example:

    ```
    reticent plot histogram visits.csv --columns age --release out/share/data.csv -o age.png
    ```

    Parameters
    ----------
    kind
        histogram, box, quantile, qq, scatter, matrix, parallel, spider, pixels, faces or sticks.
    data
        The rows.
    output
        The picture: PNG, SVG or PDF.
    columns
        What to draw, separated by commas. By default, all columns of numbers.
    release
        A released table to lay over the data, in any of the first five kinds.
    by
        A column whose groups get a colour each.
    label
        A column that names the rows of faces and spider.
    bins
        How many bins an axis gets.
    method
        The bins of a histogram.
    smoothing
        The share of rows behind each piece of the loess curve. 0 draws none.
    degree
        That of the loess curve's polynomials.
    reorder
        Order the axes of matrix and parallel to cut clutter.
    pattern
        For pixels, the blocks from the innermost out, such as 24x1,1x7,4x13.
    title
        A line above the picture.
    """
    from reticent.explore.plots.plotting import Kind, plot
    from reticent.io.load import load
    from reticent.io.output import FIGURE_ENDINGS, check_target

    check_target(output, force=force, inputs=[data], endings=FIGURE_ENDINGS)
    table = load(data, missing=missing, sheet=sheet, expect=columns)
    chart = plot(
        table,
        cast("Kind", kind.lower()),
        columns=columns,
        release=release and load(release, missing=missing, expect=columns),
        by=by,
        label=label,
        bins=bins,
        method=method,
        smoothing=smoothing or None,
        degree=degree,
        reorder=reorder,
        pattern=[_block(text) for text in pattern] or None,
        title=title,
    )
    chart.save(output, force=force)
    print("\n".join([*table.notes, WROTE.format(output)]))


def _block(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().split("x"))
    except ValueError:
        raise InputError(f"--pattern lists blocks such as 24x1,1x7; {text!r} is not one.") from None
    return width, height
