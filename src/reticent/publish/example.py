"""A generated hospital table and its recipe, for trying Reticent out. Nobody in it is real."""

from pathlib import Path

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.io.output import drafted, save_table

_RECIPE = """\
data = "visits.csv"
person = "patient_id"
missing = ["?"]

[assessment]
title = "Hospital visits, 2026"
purpose = "A study of the length of stay."
recipient = "A university research group."
controls = "A data use agreement; no onward sharing."

[privacy]
k = 11                  # nobody holds more than 1/11 of the rows that look alike
max_dropped = 0.05      # at most 5% of the rows may be left out

[columns]
patient_id = "drop"
phone = "drop"
age = { role = "quasi", hierarchy = "age", importance = 4 }
sex = "quasi"
ethnicity = "quasi"
zip = { role = "quasi", hierarchy = "us-zip" }
admitted = { role = "quasi", hierarchy = "date" }
diagnosis = { role = "sensitive", distinct_l = 3 }
nights = "keep"
readmitted = "keep"

[[findings]]
linear = "nights"
on = ["age", "sex"]

[[findings]]
crosstab = ["diagnosis", "readmitted"]
"""

# Each with its usual nights, and how much likelier it gets from the youngest to the oldest.
_DIAGNOSES = {
    "Asthma": (2, -1.5),
    "Depression": (5, -0.5),
    "Diabetes": (3, 0.8),
    "Fracture": (3, 0.0),
    "Heart failure": (6, 2.0),
    "HIV": (5, -2.5),
    "Pneumonia": (4, 1.0),
}
_ETHNICITIES = {"White": 0.58, "Hispanic": 0.19, "Black": 0.14, "Asian": 0.07, "?": 0.02}


def hospital(patients: int = 20_000, *, seed: int = 0) -> pl.DataFrame:
    """Visits of made-up patients, some of whom come several times."""
    random = np.random.default_rng(seed)
    areas = [f"{area:03}{town:02}" for area in (10, 11, 12, 21) for town in range(1, 40, 3)]
    people = pl.DataFrame(
        {
            "patient_id": [f"P{number:06}" for number in random.permutation(patients)],
            "phone": [f"(413) 555-{line:04}" for line in random.integers(0, 10_000, patients)],
            "age": (18 + 80 * random.beta(2.4, 2.2, patients)).astype(int),
            "sex": random.choice(["F", "M"], patients),
            "ethnicity": random.choice(list(_ETHNICITIES), patients, p=list(_ETHNICITIES.values())),
            "zip": random.choice(areas, patients, p=random.dirichlet(np.full(len(areas), 2))),
        }
    )
    visits = people[np.repeat(np.arange(patients), random.geometric(0.85, patients))]
    seniority = (visits["age"].to_numpy() - 18) / 80
    usual_nights, trend = np.array(list(_DIAGNOSES.values())).T
    diagnosis = (np.outer(seniority, trend) + random.gumbel(size=(len(visits), len(trend)))).argmax(
        1
    )
    nights = 1 + random.poisson(usual_nights[diagnosis] * (0.6 + 0.8 * seniority))
    return visits.with_columns(
        admitted=np.datetime64("2026-01-01") + random.integers(0, 365, len(visits)),
        diagnosis=np.array(list(_DIAGNOSES))[diagnosis],
        nights=nights,
        readmitted=np.where(random.random(len(visits)) < 0.04 + 0.02 * nights, "yes", "no"),
    ).sort("admitted", "patient_id")


def write_example(folder: Path, force: bool = False) -> Path:
    """Write `visits.csv` and `recipe.toml`, and return the recipe's path."""
    data, recipe = folder / "visits.csv", folder / "recipe.toml"
    if not force and (taken := [path for path in (data, recipe) if path.exists()]):
        raise InputError(f"{taken[0]} already exists. Choose another folder, or use --force.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    with drafted(recipe, force=force, endings=(".toml",)) as draft:
        draft.write_text(_RECIPE, "utf-8")
        save_table(hospital(), data, force=force)
    return recipe
