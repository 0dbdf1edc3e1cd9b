"""The optimizer changes no result, and no plan shares a private value."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import reticent as rt
from reticent import col, ops
from reticent.algebra.flow import standings
from reticent.algebra.rewrites import optimized

NUMBERS = {"id": 1100, "age": 50, "cost": 20, "floor": 1, "count": 2}


def condition(draw, columns):
    name = draw.choice(columns)
    simple = col(name) >= NUMBERS[name] if name in NUMBERS else col(name).is_in(["f", "north", "m"])
    return draw.choice(
        [
            lambda: simple,
            lambda: simple,
            lambda: ~simple,
            lambda: simple & condition(draw, columns),
            lambda: simple | condition(draw, columns),
        ]
    )()


def grown(draw, plans, more=()):
    """One more random step over earlier plans."""
    plan, other = plans[-1] if draw.random() < 0.8 else draw.choice(plans), draw.choice(plans)
    columns = list(plan.columns)
    some = draw.sample(columns, draw.randint(1, len(columns)))
    common = [name for name in columns if name in other.columns]
    how = draw.choice(["inner", "inner", "left", "semi", "anti"])
    return draw.choice(
        [
            lambda: plan.pipe(ops.select, condition(draw, columns)),
            lambda: plan.pipe(ops.select, condition(draw, columns)),
            lambda: plan.pipe(ops.project, some),
            lambda: plan.pipe(ops.join, other, on=common or columns, how=how),
            lambda: plan.pipe(ops.join, other, on=common[:1] or columns, how=how),
            lambda: plan.pipe(ops.union, other.pipe(ops.project, columns)),
            lambda: plan.pipe(ops.difference, other.pipe(ops.project, columns)),
            lambda: plan.pipe(ops.aggregate, by=[name for name in some if name != "count"]),
            *(lambda step=step: step(plan) for step in more),
        ]
    )()


def random_plan(seed, sources, more=(), steps=6):
    draw, plans = random.Random(seed), list(sources)
    draw.shuffle(plans)
    while len(plans) < len(sources) + steps:
        try:
            plan = grown(draw, plans, more)
        except rt.SignatureError:
            continue
        if len(set(plan.columns)) == len(plan.columns):
            plans.append(plan)
    return plans[-1]


WARDS = pl.DataFrame({"ward": ["north", "south", None], "floor": [1, 2, 0]})


def test_random_relational_plans_agree(visits):
    rows = visits[:14]
    tables = [rows.drop("name"), rows.select("id", "name").unique(maintain_order=True), WARDS]
    done = set()
    for seed in range(300):
        plan = random_plan(seed, [rt.source(t) for t in tables])
        assert_frame_equal(plan.run(), plan.run(optimize=False))
        done |= set(optimized([plan.step])[1])
    moves = {f"select runs before {name}" for name in ("join", "union", "aggregate", "project")}
    assert moves | {"unused columns are left out before join"} <= done


def test_no_random_plan_shares_a_private_value(visits, tmp_path):
    def anonymize(plan):
        return plan.pipe(rt.anonymize, quasi=["sex"], k=5, max_dropped=0.5)

    shared = refused = 0
    for seed in range(150):
        # Exact ages, ids and names are never asked to be released, so none may appear.
        private = rt.source(visits[:40], person="id")
        sources = [private, anonymize(private), rt.source(WARDS, public="the floor plan")]
        plan = random_plan(seed, sources, [anonymize, anonymize], steps=1 + seed % 4)
        (step,), _ = optimized([plan.step])
        assert standings(step)[step.key].protected >= plan.protected
        try:
            result = plan.share(tmp_path, force=True)
        except rt.ReticentError:
            refused += 1
            continue
        shared += 1
        assert {name.removesuffix("_right") for name in result.table.columns} <= {
            *("sex", "count", "ward", "floor")
        }
        assert not any("SECRET" in file.read_text() for file in result.share.iterdir())
        # Whatever the protecting step does not see cannot change what is shared.
        (origin,) = standings(plan.step)[plan.step.key].origins.values()
        released = rt.source(rt.Plan(origin).run().table)
        assert_frame_equal(without_sources(plan, origin, released).run(), result.table)
    assert min(shared, refused) > 25


def without_sources(plan, origin, released):
    """The plan over the protected table, with every private source emptied."""
    from reticent.algebra.steps import rewritten

    def swap(written, step):
        if written.key == origin.key:
            return released.step
        return step if step.inputs or step["public"] else rt.source(step["data"].data.clear()).step

    plan = rt.Plan(rewritten([plan.step], swap)[0])
    return plan.pipe(ops.to_table)


def test_nothing_moves_across_a_protecting_step(protected):
    plan = protected.pipe(ops.select, col("sex") == "f").pipe(ops.project, "sex")
    steps = [line for line in plan.explain().splitlines() if line.startswith("#")]
    assert steps[1].startswith("#2 anonymize(#1,")


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
def test_constraints_in_the_miner_change_nothing(kind):
    draw = random.Random(1)
    baskets = rt.source([draw.sample("abcdefgh", draw.randint(1, 6)) for _ in range(30)])
    for _ in range(25):
        parts = [
            col("count") > draw.randint(0, 9) / 2,
            col("support") >= draw.randint(1, 9) / 30,
            col("items") <= draw.randint(0, 4),
            col("items") > draw.randint(0, 2),
            col("items").has(draw.choice("abz")),
        ]
        first, second = draw.sample(parts, 2)
        mined = baskets.pipe(rt.mine.itemsets, min_count=2, kind=kind)
        plan = mined.pipe(ops.select_patterns, first & second).pipe(ops.rank, by="count", top=7)
        assert plan.run().table.rows() == plan.run(optimize=False).table.rows()
    plan = mined.pipe(ops.select_patterns, col("count") >= 5)
    assert ("min_count=5" in plan.explain()) == (kind != "maximal")


@pytest.mark.parametrize("miner", [rt.mine.itemsets, rt.mine.sequences])
@pytest.mark.parametrize("kind", ["frequent", "closed"])
def test_a_lower_support_answers_a_higher(miner, kind):
    draw = random.Random(2)
    data = rt.source([draw.sample("abcdef", 4) for _ in range(40)])
    low, high = (data.pipe(miner, min_count=count, kind=kind) for count in (3, 8))
    plan = low.pipe(ops.pair, high)
    assert plan.explain().count(f"mine.{miner.__name__}(") == 1
    assert sorted(plan.run()[1].table.rows()) == sorted(high.run().table.rows())


def test_common_steps_run_once(private, counted):
    watched, calls = counted
    private.pipe(watched).pipe(ops.union, private.pipe(watched, tag=0)).run()
    assert calls == [0]
