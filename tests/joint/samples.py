"""Made-up patients, and ways to split them."""

import numpy as np
import polars as pl

NAMES = ["north", "south", "west"]
VARIABLES = {
    "age": {"bounds": [0, 100]},
    "sugar": {"bounds": [0, 20]},
    "ward": {"values": ["a", "b", "c"]},
    "ill": {"values": ["no", "yes"]},
}
HOLDS = {"north": ["age"], "south": ["ward", "sugar"], "west": ["ill"]}


def patients(count):
    random = np.random.default_rng(7)
    age, sugar = random.integers(1, 100, count), random.uniform(2, 18, count).round(2)
    ill = age / 25 + sugar / 4 + random.logistic(size=count) > 4.5
    frame = pl.DataFrame(
        {
            "id": [f"patient-{row}" for row in range(count)],
            "age": age,
            "sugar": sugar,
            "ward": random.choice(["a", "b", "c"], count),
            "ill": np.where(ill, "yes", "no"),
        }
    )
    return frame.with_columns(
        pl.when(pl.Series(random.random(count) > 0.03)).then(name).alias(name)
        for name in ("sugar", "ward", "ill")
    )


def job(task, holders=3, *, dealer=False, **keys):
    parties = dict.fromkeys(NAMES[:holders] + ["dealer"] * dealer, "")
    named = {"dealer": "dealer"} if dealer else {}
    return {"name": "test", "task": task, **named, **keys, "parties": parties}


def by_rows(frame):
    return {name: frame[at::3] for at, name in enumerate(NAMES)}


def by_columns(frame):
    """Each party's columns, of most of the people and in its own order; and the inner join."""
    parts = {
        name: frame.select("id", *held).sample(fraction=0.9, shuffle=True, seed=seed)
        for seed, (name, held) in enumerate(HOLDS.items())
    }
    return parts, parts["north"].join(parts["south"], "id").join(parts["west"], "id")
