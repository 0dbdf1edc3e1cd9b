"""Recounting l-diversity, t-closeness and a reader's gain, straight from their definitions."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from reticent.check.claim import Rule
from reticent.core.text import PLACEHOLDERS, as_text, meaning

_SLACK = 1e-9
_weight = pl.col("weight")
_share = _weight / _weight.sum()


def with_input_shares(rule: Rule, cells: pl.Series, person: pl.Series | None) -> Rule:
    """A t rule with the distribution of the input's cells, in which every person weighs 1."""
    if rule.name != "t" or rule.shares:
        return rule
    rows = pl.DataFrame({"value": cells, "person": person})
    totals = (
        rows.with_columns(weight=pl.lit(1.0) if person is None else 1 / pl.len().over("person"))
        .group_by("value")
        .agg(_weight.sum())
    )
    totals = totals.with_columns(as_text(totals["value"])).drop_nulls("value")
    shares = totals.group_by("value").agg(_weight.sum()).with_columns(_share).sort("value")
    return replace(rule, shares=dict(shares.iter_rows()))


def failing_groups(rows: pl.DataFrame, rule: Rule) -> int:
    """How many groups break a rule. `rows` has group, value, weight and perhaps person."""
    keys = [name for name in ("group", "value", "person") if name in rows.columns]
    rows = rows.group_by(keys).agg(_weight.sum())
    distinct = rows["value"].unique()
    text = as_text(distinct)
    spelled = pl.DataFrame({"value": distinct, "text": text if rule.name == "t" else meaning(text)})
    rows = rows.join(spelled.drop_nulls(), on="value").with_columns(value="text")
    if rule.distance == "gain":
        return _too_telling(rows, rule)
    if rule.name == "t":
        values = rows.group_by("group", "value").agg(_weight.sum())
        if not values["value"].is_in(list(rule.shares)).all():
            return values.filter(~pl.col("value").is_in(list(rule.shares)))["group"].n_unique()
        return int((_distances(values, rule) > rule.bound + _SLACK).sum()) if len(values) else 0
    failing = _not_diverse(rows, rule)
    if (placeholders := rows["value"].is_in(PLACEHOLDERS)).any():
        failing = pl.concat([failing, _not_diverse(rows.filter(~placeholders), rule)])
    return failing.n_unique()


def _too_telling(rows: pl.DataFrame, rule: Rule) -> int:
    """The groups in which some value is over `c` times as common as the reader expects."""
    listed = pl.Series(list(rule.shares), dtype=pl.String)
    prior = pl.DataFrame(
        {"value": meaning(listed), "prior": pl.Series(rule.shares.values(), dtype=pl.Float64)}
    )
    values = (
        rows.with_columns(value=meaning(rows["value"]))
        .group_by("group", "value")
        .agg(_weight.sum())
        .join(prior.group_by("value").sum(), on="value", how="left")
    )
    ceiling = rule.c * pl.col("prior").fill_null(0)
    return values.filter(_share.over("group") > ceiling + _SLACK)["group"].n_unique()


def _not_diverse(rows: pl.DataFrame, rule: Rule) -> pl.Series:
    values = rows.group_by("group", "value").agg(_weight.sum())
    failing = values.group_by("group").agg(ok=_diverse(rule)).filter(~pl.col("ok"))["group"]
    if "person" in rows.columns and rule.bound > 1:
        person = pl.col("person")
        shared = person.n_unique().over("group", "value") == person.n_unique().over("group")
        failing = pl.concat([failing, rows.filter(shared)["group"]])
    return failing


def _diverse(rule: Rule) -> pl.Expr:
    match rule.name:
        case "entropy_l":
            return -(_share * _share.log()).sum() >= math.log(rule.bound) - _SLACK
        case "probabilistic_l":
            return _share.max() * rule.bound <= 1 + _SLACK
        case "recursive_cl":
            tail = _weight.sort(descending=True).slice(int(rule.bound) - 1).sum()
            return _weight.max() * (1 + _SLACK / 10) < rule.c * tail
        case _:
            return pl.len() >= rule.bound


def _distances(values: pl.DataFrame, rule: Rule) -> pl.Series:
    """Each group's earth mover's distance from the input."""
    known = list(rule.shares)
    places = np.array([rule.ground[value] for value in known])
    whole = np.array([rule.shares[value] for value in known])
    values = values.select("group", "value", share=_share.over("group"))
    by_level = []
    for nodes in places.T:
        node = pl.col("value").replace_strict(known, nodes).alias("node")
        held = values.group_by("group", node).agg(pl.col("share").sum()).sort("group", "node")
        expected = np.bincount(nodes, whole)
        if rule.distance == "ordered":
            return _ordered_distances(held, expected)
        above = pl.col("share") - pl.lit(pl.Series(expected)).gather(pl.col("node"))
        by_level.append(held.group_by("group").agg(above.clip(0).sum()))
    return pl.concat(by_level).group_by("group").agg(pl.col("share").mean())["share"]


def _ordered_distances(held: pl.DataFrame, expected: np.ndarray) -> pl.Series:
    """The area between two staircases: each group's cumulative shares, and the input's."""
    ranks = len(expected)
    stairs = np.cumsum(expected)
    area = np.concatenate([[0], np.cumsum(stairs)])
    steps = held.with_columns(
        height=pl.col("share").cum_sum().over("group"),
        stop=pl.col("node").shift(-1).over("group").fill_null(ranks),
    )
    start, stop, height = (steps[name].to_numpy() for name in ("node", "stop", "height"))
    crossing = np.searchsorted(stairs, height).clip(start, stop)
    over = height * (crossing - start) - (area[crossing] - area[start])
    under = (area[stop] - area[crossing]) - height * (stop - crossing)
    before_first = area[start] * steps["group"].is_first_distinct().to_numpy()
    gaps = steps.select("group", gap=pl.Series(over + under + before_first))
    return gaps.group_by("group").agg(pl.col("gap").sum())["gap"] / max(ranks - 1, 1)
