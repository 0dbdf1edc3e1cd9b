"""What the plots draw, read back from their figures."""

from itertools import pairwise, permutations
from typing import get_args

import numpy as np
import polars as pl
import pytest
from matplotlib.text import Text

import reticent as rt
from reticent.explore import plot
from reticent.explore.plots.loess import loess
from reticent.explore.plots.ordering import best_order
from reticent.explore.plots.pixels import arranged
from reticent.explore.plots.plotting import Kind

KINDS = get_args(Kind)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def table(rows):
    draw = np.random.default_rng(0)
    a, b = draw.normal(size=(2, rows))
    frame = {"a": a, "b": b, "$c$_{": draw.normal(-a, 0.1), "age": draw.integers(20, 80, rows)}
    return pl.DataFrame(frame | {"ward": draw.choice(["_n", "s"], rows)})


def drawn(frame, kind, **options):
    return plot(
        frame, kind, columns=frame.columns[: 2 if kind in ("qq", "scatter") else 3], **options
    )


def words(chart):
    return " ".join(" ".join(text.get_text() for text in chart.findobj(Text)).split())


@pytest.mark.parametrize("kind", KINDS)
def test_many_rows_are_binned(kind):
    by = None if kind in ("pixels", "faces") else "ward"
    assert len(drawn(table(70_000), kind, by=by).svg()) < 2_000_000


@pytest.mark.parametrize("kind", KINDS)
def test_odd_columns(kind):
    frame = table(30)
    for odd in (
        frame[:1],
        frame.with_columns(a=7, b=1e18),
        table(3_500).with_columns(a=0.5, b=0),
        frame.with_columns(a=pl.Series([None, np.nan, np.inf] + [1.5] * 27)),
    ):
        chart = drawn(odd, kind)
        assert all(np.isfinite([*axes.get_xlim(), *axes.get_ylim()]).all() for axes in chart.axes)
    assert chart.svg()
    with pytest.raises(rt.InputError, match="no rows"):
        drawn(frame[:0], kind)
    for dtype in (pl.Float64, pl.String):
        with pytest.raises(rt.InputError, match="'b' has no values"):
            drawn(frame.with_columns(b=pl.lit(None, dtype)), kind)


def test_histograms_count_every_row():
    frame = table(999)
    heights, edges, _ = plot(frame, "histogram", columns="a", bins=10).axes[0].patches[0].get_data()
    assert heights.tolist() == np.histogram(frame["a"], 10)[0].tolist()
    chart = plot(frame, "histogram", columns="a", bins=9, method="equal-height")
    heights, edges, _ = chart.axes[0].patches[0].get_data()
    assert heights * np.diff(edges) == pytest.approx([111] * 9)
    bars = plot(frame, "histogram", columns="ward").axes[0].patches
    assert sorted(bar.get_width() for bar in bars) == sorted(frame["ward"].value_counts()["count"])


def test_boxes_and_quantiles():
    lines = plot({"v": [1, 2, 3, 4, 5, 6, 7, 8, 99]}, "box").axes[0].lines
    assert [list(line.get_ydata()) for line in lines] == [
        [3, 1],
        [7, 8],
        [1, 1],
        [8, 8],
        [5, 5],
        [99],
    ]
    assert plot({"v": [3, 1, 2]}, "quantile").axes[0].lines[0].get_ydata() == pytest.approx(
        [1, 2, 3]
    )
    pairs = plot({"x": [3, 1, 2], "y": [10, 30, 20]}, "qq").axes[0].lines[0].get_xydata()
    assert np.allclose(pairs, [[1, 10], [2, 20], [3, 30]])


def test_loess():
    from statsmodels.nonparametric.smoothers_lowess import lowess

    draw = np.random.default_rng(0)
    for rows, tolerance in ((200, 0.01), (20_000, 0.005)):
        y = draw.normal(np.sin(x := draw.uniform(0, 6, rows)), 0.3)
        grid, curve = loess(x, y, 0.3, 1)
        assert curve == pytest.approx(lowess(y, x, 0.3, it=0, xvals=grid), abs=tolerance)
    grid, curve = loess(x[:99], x[:99] ** 2, 0.3, 2)
    assert curve == pytest.approx(grid**2)


def test_axes_that_move_together_stand_together():
    def labels(**options):
        return [
            text.get_text()
            for text in drawn(table(99), "parallel", **options).axes[0].get_xticklabels()
        ]

    assert labels(reorder=False) == ["a", "b", "$c$_{"]
    (a,), (c,) = ([at for at, text in enumerate(labels()) if name in text] for name in "ac")
    assert abs(a - c) == 1
    assert ("↓" in labels()[a]) != ("↓" in labels()[c])
    strength = abs(np.corrcoef(np.random.default_rng(0).normal(size=(6, 9))))
    worths = {
        order: sum(strength[pair] for pair in pairwise(order)) for order in permutations(range(6))
    }
    assert worths[tuple(best_order(strength))] == pytest.approx(max(worths.values()))
    places = np.random.default_rng(0).permutation(14)
    chain = places[best_order(0.9 ** abs(np.subtract.outer(places, places)))]
    assert (abs(np.diff(chain)) == 1).all()


def test_the_recursive_pattern():
    assert arranged([(2, 2), (2, 2)]).tolist() == [
        [0, 1, 4, 5],
        [3, 2, 7, 6],
        [12, 13, 8, 9],
        [15, 14, 11, 10],
    ]
    image = plot({"v": [0, 1, 2, 3, 4, 5, 6, 7]}, "pixels", pattern=[(2, 2)]).axes[0].images[0]
    assert np.allclose(image.get_array() * 3, [[0, 1], [3, 2]])


@pytest.mark.parametrize("kind", KINDS[:5])
def test_a_release_over_its_source(kind):
    frame = table(400)
    release = rt.anonymize(frame, quasi=["age"], keep=["a"], k=50, one_row_per_person=True).table
    chart = plot(frame, kind, columns=["age", "a"], release=release)
    assert "source release" in words(chart)
    assert "spread evenly" in words(chart)


def test_bands_are_spread_over_what_they_hold():
    source = {"age": list(range(10, 40)), "day": ["2024-02-15"] * 30}
    release = {"age": ["<20", "20 to 29", "30+"] * 10, "day": ["2024-Q1"] * 29 + ["*"]}
    pairs = plot(source, "qq", columns="age", release=release).axes[0].lines[0].get_xydata()
    assert np.allclose(pairs[:, 0], pairs[:, 1])
    chart = plot(source, "quantile", columns="day", release=release)
    assert all(2024 < year < 2024.25 for line in chart.axes[0].lines for year in line.get_ydata())
    assert "1 cell with no value" in words(chart)


def test_bad_input():
    frame = table(9)
    for message, call in {
        "Did you mean 'scatter'": lambda: plot(frame, "scater"),
        "takes 2 columns, and 4 hold": lambda: plot(frame, "scatter"),
        "row 1, column 'ward'": lambda: plot(frame, "box", columns="ward"),
        "takes no release": lambda: plot(frame, "faces", release=frame),
        "Choose one": lambda: plot(frame, "box", release=frame, by="ward"),
        "no column 'b'": lambda: plot(frame, "box", columns="b", release=frame[:, :1]),
        "bins must": lambda: plot(frame, "histogram", bins=10**9),
        "at most 1,048,576": lambda: plot(frame, "pixels", pattern=[(9999, 9999)]),
        "No row has": lambda: plot({"x": [1, None], "y": [None, 1]}, "scatter"),
    }.items():
        with pytest.raises(rt.InputError, match=message):
            call()


def test_a_plot_of_private_rows_is_private_in_a_plan(tmp_path):
    frame, out = table(200), tmp_path / "out"
    frame.write_csv(file := tmp_path / "rows.csv")
    private = rt.source(frame, one_row_per_person=True)
    release = private.pipe(rt.anonymize, quasi=["age"], k=20)
    overlays = [
        release.pipe(plot, "box", columns="age", release=rows) for rows in (private, frame, file)
    ]
    for plan in (
        private.pipe(plot, "box"),
        private.pipe(plot, "box", columns="age", release=release),
        *overlays,
    ):
        assert plan.run().axes
        with pytest.raises(rt.PrivacyError):
            plan.share(out)
        assert not out.exists()
    assert release.pipe(plot, "histogram", columns="age").share(out).data.name == "figure.svg"


def test_the_command(reticent, tmp_path):
    table(50).write_csv(data := tmp_path / "rows.csv")
    out = tmp_path / "rows.png"
    ran = reticent("plot", "pixels", data, "--columns", "A,age", "--pattern", "5x1,1x10", "-o", out)
    assert "as confidential as the data" in ran.out
    assert out.read_bytes().startswith(b"\x89PNG")
    assert "--force" in reticent("plot", "box", data, "-o", out).err
    assert reticent("plot", "pie", data, "-o", out, "--force").status == 2
