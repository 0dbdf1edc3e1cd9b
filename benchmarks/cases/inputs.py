"""Generated inputs of any size."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.cases.people import FIELDS, two_files

NUMBERS = ["a", "b", "c", "d"]
QUASI = ["age", "sex", "zip"]
WARDS = [f"ward {letter}" for letter in "ABCDEFGH"]
DIAGNOSES = ["E11.9", "E11.65", "I10", "I25.1", "J45.0", "J18.9", "K21.0", "M54.5"]
HOLDERS = ("north", "south", "west")
_RECIPE = """\
data = "{data}"
one_row_per_person = true
[columns]
age = {{ role = "quasi", hierarchy = "age" }}
sex = "quasi"
zip = {{ role = "quasi", hierarchy = "us-zip" }}
diagnosis = {{ role = "sensitive", distinct_l = 2 }}
"""
_SCHEMA = f"""\
one_row_per_person = true
[columns]
age = {{ bounds = [0, 100] }}
cost = {{ bounds = [0, 2000] }}
ward = {{ values = {WARDS} }}
sex = {{ values = ["F", "M"] }}
ill = {{ values = ["no", "yes"] }}
"""
_POLICY = """\
[[allow]]
recipients = ["university"]
purposes = ["research"]
columns = ["age", "sex"]
k = 11
"""


@dataclass
class Inputs:
    """Everything has `size` rows, baskets, edges or events, and is made when first asked for."""

    size: int
    work: Path

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.size)

    def new(self, ending: str = "") -> Path:
        return self.work / f"{uuid4().hex}{ending}"

    def written(self, content: str | pl.DataFrame, ending: str = ".csv") -> Path:
        path = self.new(ending)
        path.write_text(content) if isinstance(content, str) else content.write_csv(path)
        return path

    def _drawn(self, values: Any, count: int = 0) -> pl.Series:
        """The first values are the commonest."""
        places = len(values) * self.random.random(count or self.size) ** 1.5
        return pl.Series(values).gather(places.astype(np.int64))

    @cached_property
    def table(self) -> pl.DataFrame:
        random, size = self.random, self.size
        age, group = random.integers(18, 90, size), random.integers(3, size=size)
        points = 3 * random.normal(size=(3, 4))[group] + random.normal(size=(size, 4))
        return pl.DataFrame(
            {
                "id": np.arange(size),
                "age": age,
                "sex": self._drawn(["F", "M"]),
                "zip": self._drawn([str(code) for code in range(10_000, 13_000, 15)]),
                "ward": self._drawn(WARDS),
                "diagnosis": self._drawn(DIAGNOSES),
                "ill": pl.Series(["no", "yes"])[(random.random(size) < age / 120).astype(int)],
                "cost": random.gamma(2, 3 * age).round(2),
                **dict(zip(NUMBERS, points.T.round(3), strict=True)),
            }
        )

    @property
    def ages(self) -> np.ndarray:
        return self.table["age"].to_numpy()

    @cached_property
    def csv(self) -> Path:
        return self.written(self.table)

    @cached_property
    def numbers(self) -> pl.DataFrame:
        return self.table[NUMBERS]

    @cached_property
    def noisy(self) -> pl.DataFrame:
        return self.numbers + pl.DataFrame(self.random.normal(size=self.numbers.shape))

    @cached_property
    def gappy(self) -> pl.DataFrame:
        return self.table.select(pl.when(pl.col("id") % 10 > 0).then(pl.col(*NUMBERS, "ward")))

    @cached_property
    def baskets(self) -> list[list[int]]:
        """Eight draws from 500 items. A tenth of the baskets share three more."""
        baskets = (500 ** self.random.random((self.size, 8))).astype(int).tolist()
        for basket in baskets[::10]:
            basket += [501, 502, 503]
        return baskets

    @cached_property
    def basket_file(self) -> Path:
        return self.written("".join(" ".join(map(str, b)) + "\n" for b in self.baskets), ".dat")

    @cached_property
    def log(self) -> pl.DataFrame:
        event = np.arange(self.size)
        return pl.DataFrame({"case": event // 8, "activity": self._drawn(WARDS), "time": event})

    @cached_property
    def edges(self) -> np.ndarray:
        """Five edges a node: a ring, and others, half of them within blocks of twenty nodes."""
        nodes = np.arange(self.size // 100 * 20)
        ends = np.tile(nodes, 2)
        near = ends // 20 * 20 + self.random.integers(20, size=len(ends))
        far = self.random.integers(len(nodes), size=len(ends))
        pairs = np.column_stack([np.tile(nodes, 5), np.r_[np.roll(nodes, 1), near, far]])
        return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)

    @cached_property
    def node_counts(self) -> pl.DataFrame:
        counts = self.random.poisson(5, (self.edges.max() + 1, 4))
        counts[:20, 0] += 20
        return pl.DataFrame(counts, schema=NUMBERS).with_row_index("id")

    @cached_property
    def molecules(self) -> list[Any]:
        atoms = self._drawn([*"CONS"], 6 * self.size).reshape((-1, 6)).to_list()
        return [(row, [(at // 2, at + 1, "single") for at in range(5)]) for row in atoms]

    @cached_property
    def strings(self) -> list[str]:
        """`size` letters in all."""
        letters = self.random.choice([*"ACGT"], (self.size // 100, 100))
        return ["".join(row) for row in letters]

    @cached_property
    def recipe(self) -> Path:
        data = self.written(self.table[[*QUASI, "diagnosis"]])
        return self.written(_RECIPE.format(data=data.name), ".toml")

    @cached_property
    def released(self) -> Path:
        rt.release(self.recipe, folder := self.new())
        return folder

    @cached_property
    def schema(self) -> Path:
        return self.written(_SCHEMA, ".toml")

    @cached_property
    def policy(self) -> Path:
        return self.written(_POLICY, ".toml")

    @cached_property
    def ledger(self) -> Path:
        rt.dp.Ledger.create(path := self.new(), schema=self.schema, epsilon=20, delta=1e-6)
        return path

    @cached_property
    def itemsets(self) -> Any:
        return rt.mine.itemsets(self.baskets, min_support=0.01)

    @cached_property
    def clusters(self) -> Any:
        return rt.mine.cluster(self.table, k=3, columns=NUMBERS)

    @cached_property
    def model(self) -> Any:
        return rt.mine.classify(self.table, target="ill", columns=["age", "a"], method="tree")

    @cached_property
    def published(self) -> Path:
        by = ["ward", "diagnosis"]
        return self.written(rt.tables.tabulate(self.table, by=by, one_row_per_person=True).table)

    @cached_property
    def auditor(self) -> Path:
        asked = {"sum": "cost", "public": ["ward", "sex"], "one_row_per_person": True}
        return rt.tables.Auditor.create(self.new(), data=self.table, **asked).path

    @cached_property
    def people(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        return two_files(self.size)

    @cached_property
    def key(self) -> Path:
        rt.link.new_key().save(path := self.new(".key"))
        return path

    @cached_property
    def encoded(self) -> list[Path]:
        folders = [self.new(), self.new()]
        for people, folder in zip(self.people, folders, strict=True):
            rt.link.encode(people, key=self.key, id="id", fields=FIELDS).share(folder)
        return folders

    @cached_property
    def shares(self) -> list[Path]:
        return [folder / "share" for folder in self.encoded]

    @cached_property
    def watchlist(self) -> Path:
        """At most 2,000 entries, however many records are screened."""
        listed = rt.link.encode(self.people[1].head(2_000), key=self.key, id="id", fields=FIELDS)
        listed.share(folder := self.new())
        return folder / "share"

    @cached_property
    def pairs(self) -> Path:
        return self.written(rt.link.match(*self.shares).table)

    @cached_property
    def identities(self) -> dict[Path, Any]:
        return {folder: rt.joint.identity(folder) for folder in (self.new() for _ in HOLDERS)}

    def job(self) -> Path:
        keys = zip(HOLDERS, self.identities.values(), strict=True)
        parties = "".join(f'{name} = "{identity.public}"\n' for name, identity in keys)
        task = f'name = "{uuid4().hex}"\ntask = "sum"\ncolumns = ["cost"]\n'
        return self.written(f"{task}[parties]\n{parties}", ".toml")
