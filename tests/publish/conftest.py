import json
from types import SimpleNamespace

import polars as pl
import pytest


@pytest.fixture
def steward(tmp_path, reticent):
    """Write tables and a recipe, run `release`, and read what it left."""

    def release(recipe, *arguments, out="out", **tables):
        for name, table in tables.items():
            pl.DataFrame(table).write_csv(tmp_path / f"{name}.csv")
        (tmp_path / "recipe.toml").write_text(recipe, "utf-8")
        folder = tmp_path / out
        run = reticent("release", tmp_path / "recipe.toml", "-o", folder, *arguments)
        return SimpleNamespace(
            **vars(run),
            folder=folder,
            table=lambda name="data": pl.read_csv(folder / f"share/{name}.csv", infer_schema=False),
            manifest=lambda: json.loads((folder / "internal/manifest.json").read_text("utf-8")),
            report=lambda: (folder / "internal/report.html").read_text("utf-8"),
        )

    return release
