from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

COLUMNS = {
    "pid": '"drop"',
    "age": '{ role = "quasi", hierarchy = "age" }',
    "sex": '"quasi"',
    "region": '"quasi"',
    "illness": '{ role = "sensitive", distinct_l = 2, t = 0.45 }',
    "cost": '"keep"',
    "ward": '"keep"',
}


def _visits(rows=6000, seed=0):
    """With gaps, untidy text, and people whose rows lie far apart and are spelled two ways."""
    random = np.random.default_rng(seed)

    def some(values, shares=None):
        return pl.Series(values).gather(random.choice(len(values), rows, p=shares))

    people = random.integers(0, rows * 2, rows)
    return pl.DataFrame(
        {
            "pid": [f"{'Pp'[row % 2]}{person}" for row, person in enumerate(people)],
            "age": some([*range(18, 90), None]),
            "sex": some(["F", "M", " F", None], [0.46, 0.46, 0.03, 0.05]),
            "region": some(["N", "S", "E", "W", "Isle", "?"], [0.3, 0.3, 0.2, 0.1, 0.01, 0.09]),
            "illness": some(["flu", "gout", "cold", None], [0.4, 0.2, 0.3, 0.1]),
            "cost": random.integers(0, 100, rows),
            "ward": some(["a", "b ", "c", "?"]),
        }
    )


def _as_folder(frame, folder, files=3):
    folder.mkdir()
    for at, part in enumerate(frame.iter_slices(-(-frame.height // files))):
        part.write_parquet(folder / f"part-{at}.parquet")
    (folder / "_SUCCESS").touch()
    return folder


def _recipe(path, top='person = "pid"', privacy="k = 5", **columns):
    listed = "\n".join(f"{name} = {role}" for name, role in (COLUMNS | columns).items())
    path.write_text(f'{top}\nmissing = ["?"]\n[privacy]\n{privacy}\n[columns]\n{listed}\n')
    return path


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(visits=_visits, folder=_as_folder, recipe=_recipe)


@pytest.fixture(scope="session")
def visits(tmp_path_factory):
    """One table as a frame, as a file to load, and as a folder of Parquet."""
    frame, place = _visits(), tmp_path_factory.mktemp("visits")
    frame.write_parquet(place / "visits.parquet")
    folder = _as_folder(frame, place / "visits")
    return SimpleNamespace(frame=frame, file=place / "visits.parquet", folder=folder)
