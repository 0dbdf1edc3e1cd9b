"""diffprivlib's histogram and learners, from a pandas frame whose categories are coded."""

from typing import Any

import numpy as np
import pandas as pd
from diffprivlib import models, tools

from benchmarks.harness.timing import warm


def learn(data: str, columns: list[str], bounds: list[float], repeats: int) -> dict[str, Any]:
    """For each job, its seconds and, for a classifier, its accuracy."""
    frame = pd.read_parquet(data)
    box, length = (bounds[0], bounds[1]), max(map(abs, bounds)) * len(columns) ** 0.5

    def fit(model: Any, target: str | None = None) -> Any:
        return model.fit(frame[columns].to_numpy(), target and frame[target].to_numpy())

    jobs = {
        "histogram": lambda: tools.histogram(frame[columns[0]], epsilon=1, bins=10, range=box),
        "naive_bayes": lambda: fit(models.GaussianNB(epsilon=1, bounds=box), "kind"),
        "decision_tree": lambda: fit(
            models.DecisionTreeClassifier(epsilon=1, bounds=box, classes=[0, 1]), "kind"
        ),
        "kmeans": lambda: fit(models.KMeans(3, epsilon=1, bounds=box)),
        "linear_regression": lambda: fit(
            models.LinearRegression(epsilon=1, bounds_X=box, bounds_y=box), "amount"
        ),
        "logistic_regression": lambda: fit(
            models.LogisticRegression(epsilon=1, data_norm=length), "kind"
        ),
    }
    found = {}
    for name, job in jobs.items():
        seconds, model = warm(job, repeats)
        found[name] = {"seconds": seconds}
        if hasattr(model, "classes_"):
            right = model.predict(frame[columns].to_numpy()) == frame["kind"]
            found[name]["accuracy"] = float(np.mean(right))
    return found
