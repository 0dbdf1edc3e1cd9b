"""Draw the gallery from made-up patients: `python docs/gallery/draw.py`."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

import reticent as rt

MEASURES = ["age", "weight", "pressure", "fitness", "glucose"]


def patients(rows: int) -> pl.DataFrame:
    draw = np.random.default_rng(7)
    ward = draw.choice(3, rows, p=[0.45, 0.35, 0.2])
    age = (18 + 72 * draw.beta(np.array([2, 5, 4])[ward], np.array([5, 3, 4])[ward])).round()
    weight = draw.normal(72 + np.array([0, 4, 22])[ward], 9)
    day = np.arange(rows) * 2 * np.pi / 24
    return pl.DataFrame(
        {
            "ward": np.array(["sports", "heart", "diabetes"])[ward],
            "age": age.astype(int),
            "weight": weight,
            "pressure": draw.normal(112 + 30 / (1 + np.exp((55 - age) / 6)), 7),
            "fitness": draw.normal(75 - 0.45 * age - 0.2 * weight, 3.5),
            "glucose": draw.lognormal(np.log(weight.clip(30) / 14), 0.09),
            "admissions": draw.poisson(30 - 18 * np.cos(day) - 10 * (day // (2 * np.pi) % 7 > 4)),
        }
    )


def pictures() -> dict[str, object]:
    plot, few, many = rt.explore.plot, patients(2_000), patients(1_000_000)
    bands = rt.Hierarchy.builtin("age", widths=[20])
    release = rt.anonymize(
        few, quasi={"age": bands, "ward": None}, keep=["pressure"], k=30, one_row_per_person=True
    ).table
    hours = patients(24 * 7 * 26).with_columns(
        temperature=11 - 9 * (pl.row_index() / 1400).cos() - 3 * (pl.row_index() * np.pi / 12).cos()
    )
    return {
        "histogram": plot(few, "histogram", columns=["age", "ward"], release=release),
        "box": plot(many, "box", columns=["age", "glucose"], by="ward"),
        "quantile": plot(few, "quantile", columns="age", release=release),
        "qq": plot(many, "qq", columns="glucose"),
        "scatter": plot(few[:600], "scatter", columns=["age", "pressure"]),
        "scatter-binned": plot(many, "scatter", columns=["weight", "fitness"], by="ward"),
        "matrix": plot(many, "matrix", columns=MEASURES),
        "parallel": plot(many, "parallel", columns=MEASURES, by="ward"),
        "spider": plot(few, "spider", columns=MEASURES, by="ward"),
        "pixels": plot(
            hours,
            "pixels",
            columns=["admissions", "temperature"],
            pattern=[(24, 1), (1, 7), (2, 13)],
        ),
        "faces": plot(few[:12], "faces", columns=MEASURES, label="ward"),
        "sticks": plot(many, "sticks", columns=["age", "weight", "fitness", "pressure", "glucose"]),
    }


if __name__ == "__main__":
    for name, chart in pictures().items():
        chart.set_dpi(100)
        (canvas := FigureCanvasAgg(chart)).draw()
        # A palette makes the files a third as large.
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        small = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
        small.save(Path(__file__).with_name(f"{name}.png"), optimize=True)
