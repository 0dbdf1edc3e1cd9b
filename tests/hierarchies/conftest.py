import polars as pl
import pytest

from reticent.core.columns import encode
from reticent.hierarchies.fitting import fit


@pytest.fixture(scope="session")
def fitted():
    """Fit a hierarchy to a list of cells, and check what every ladder promises."""

    def call(hierarchy, cells, name="x", **options):
        texts = [None if cell is None else str(cell) for cell in cells]
        ladder = fit(hierarchy, encode(pl.Series(name, texts, dtype=pl.String)), **options)
        assert sorted(ladder.leaf_order) == list(range(len(ladder.column.values)))
        for level in ladder.levels:
            assert level.labels.to_list() == level.labels.unique().sort(nulls_last=True).to_list()
            assert set(level.codes) == set(range(len(level.labels))) or not cells
            assert len(level.leaves) == len(level.labels)
        if ladder.kind != "file":
            sizes = [len(level.labels) for level in ladder.levels[:-1]]
            assert ladder.nested
            assert sizes == sorted(set(sizes), reverse=True)
            assert len(ladder.levels) <= 8
            assert ladder.levels[-1].labels.to_list() == ["*"]
            assert {level.leaves.sum() for level in ladder.levels} == {ladder.leaves}
        return ladder

    return call


@pytest.fixture(scope="session")
def labels(fitted):
    """Each level's label for each cell."""

    def call(*arguments, **options):
        ladder = fitted(*arguments, **options)
        return [ladder.at(level).to_text().to_list() for level in range(len(ladder.levels))]

    return call
