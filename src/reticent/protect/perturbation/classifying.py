"""A naive Bayes classifier of true rows, trained on perturbed ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.io.load import TableLike, read_frame
from reticent.protect.perturbation.counting import answers_in, crossed
from reticent.protect.perturbation.reconstructing import METHODS, edges_of, mined, reconstructed
from reticent.protect.perturbation.subject import Perturbed
from reticent.report.words import count
from reticent.risk.matrices import numbers_in, numbers_or_none
from reticent.risk.randomizers import Noise, Transition


@dataclass(frozen=True, eq=False)
class _Feature:
    name: str
    labels: tuple[str, ...]
    edges: Floats | None
    counts: Floats
    """The estimated number of rows, by class and by bin or value."""

    @property
    def shares(self) -> Floats:
        smoothed = np.maximum(self.counts, 0) + 0.5
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))

    def places(self, table: Table) -> Ints:
        """Each row's bin or value; -1 for a blank or an unknown value."""
        if self.edges is not None:
            return _binned(numbers_in(table, self.name), self.edges)
        column, known = table.column(self.name), {v: at for at, v in enumerate(self.labels)}
        return np.array([known.get(value, -1) for value in column.values], np.int64)[column.codes]


@dataclass(frozen=True, eq=False, repr=False)
class Classifier(Result):
    """`table` has the estimated `share` of each `column`'s `value` within each `class`."""

    table: pl.DataFrame
    target: str
    classes: pl.Series
    _priors: Floats
    _features: tuple[_Feature, ...]

    def summary(self) -> str:
        return (
            f"Naive Bayes for {self.target!r}, from the reconstructed distributions of "
            f"{count(len(self._features), 'column')}."
        )

    def predict(self, data: TableLike) -> pl.Series:
        """Each row's likeliest class. The rows are true ones; blanks are passed over."""
        table = mined(data)
        scores = np.tile(np.log(self._priors), (len(table), 1))
        for feature in self._features:
            evidence = np.vstack([np.log(feature.shares).T, np.zeros(len(self.classes))])
            scores += evidence[feature.places(table)]
        return self.classes.gather(scores.argmax(axis=1)).alias("predicted")

    def extend(self, data: TableLike, *, name: str = "predicted") -> pl.DataFrame:
        """The data with each row's prediction."""
        frame = read_frame(data)
        if name in frame.columns:
            raise InputError(f"The data already has a column {name!r}. Choose another `name`.")
        return pl.DataFrame([*frame, self.predict(data).alias(name)])

    def filter(self, data: TableLike, *, wrong: bool = False) -> pl.DataFrame:
        """The rows that are predicted rightly, or the `wrong` ones."""
        return read_frame(data).filter(self._hits(data) != wrong)

    def evaluate(self, data: TableLike) -> pl.DataFrame:
        """The number of `rows` that have a class, and the `accuracy` on them."""
        hits = self._hits(data)
        return pl.DataFrame({"rows": [hits.count()], "accuracy": [hits.mean()]})

    def compare(self, other: Self) -> pl.DataFrame:
        """Both models' shares side by side."""
        keys = ["column", "value", "class"]
        return self.table.join(
            other.table, on=keys, how="full", coalesce=True, suffix="_other", maintain_order="left"
        )

    def _hits(self, data: TableLike) -> pl.Series:
        table = mined(data)
        return self.predict(table).cast(pl.String) == table.column(self.target).to_text()


def classifier(
    data: TableLike | Perturbed,
    *,
    target: str,
    columns: Sequence[str] | None = None,
    noises: Mapping[str, Noise] | None = None,
    transitions: Mapping[str, Transition] | None = None,
    bins: int = 30,
    method: str = "em",
) -> Classifier:
    """Reconstruct each column's distribution within each class, and classify by them.

    Args:
        data: What an additive or a randomizing method returned, or its table.
        target: The class, which was kept unchanged. Predictions are its values as text.
        columns: The columns to learn from; by default all others.
        noises: The noise in each noisy column. A `Perturbed` knows it.
        transitions: How each randomized column was changed. A `Perturbed` knows it.
        bins: The number of bins for a column of numbers.
        method: As for `distribution`.
    """
    require_choice("method", method, METHODS)
    table = mined(data)
    label = table.column(target)
    noises = {table.resolve(name): each for name, each in (noises or {}).items()}
    transitions = {table.resolve(name): each for name, each in (transitions or {}).items()}
    if isinstance(data, Perturbed):
        noises, transitions = {**data.noises, **noises}, {**data.transitions, **transitions}
    if label.name in (*noises, *transitions):
        raise InputError(f"The target {label.name!r} must be unchanged: name it in `keep`.")
    if (size := label.values.count()) < 2:
        raise InputError(f"The target {label.name!r} needs at least two classes.")
    chosen = map(table.resolve, table.frame.columns if columns is None else names(columns))
    features = []
    for name in dict.fromkeys(name for name in chosen if name != label.name):
        numbers = numbers_in(table, name) if name in noises else numbers_or_none(table, name)
        if numbers is None or name in transitions:
            answers = answers_in(table, [label.name, name], transitions)
            features.append(_Feature(name, tuple(answers[1].values), None, crossed(answers)[0]))
            continue
        edges = edges_of(name, numbers, bins)
        known = ~np.isnan(numbers)
        by_class = (numbers[known & (label.codes == code)] for code in range(size))
        counts = np.array([_counts(seen, edges, noises.get(name), method) for seen in by_class])
        features.append(_Feature(name, tuple(f"from {e:.6g}" for e in edges[:-1]), edges, counts))
    if not features:
        raise InputError("There is no column to learn from, besides the target.")
    classes = label.values.drop_nulls()
    rows = [
        (feature.name, value, of, share)
        for feature in features
        for of, shares in zip(classes, feature.shares.tolist(), strict=True)
        for value, share in zip(feature.labels, shares, strict=True)
    ]
    frame = pl.DataFrame(rows, schema=["column", "value", "class", "share"], orient="row")
    priors = label.counts[:size] / label.counts[:size].sum()
    return Classifier(frame, label.name, classes, priors, tuple(features))


def _counts(seen: Floats, edges: Floats, noise: Noise | None, method: str) -> Floats:
    if noise is None or not len(seen):
        return np.bincount(_binned(seen, edges), minlength=len(edges) - 1).astype(np.float64)
    return reconstructed(seen, edges, noise, method) * len(seen)


def _binned(numbers: Floats, edges: Floats) -> Ints:
    return np.where(np.isnan(numbers), -1, np.searchsorted(edges[1:-1], numbers, side="right"))
