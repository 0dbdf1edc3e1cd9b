"""For each limit, a command or a call that passes it."""

from typing import NamedTuple


class Refusal(NamedTuple):
    command: str
    says: str | None = None
    """A part of the message, where that is not the limit in figures."""
    lowered: int | None = None
    """The limit to run with, where input that reaches the real one would itself fill the cap."""
    status: int = 2


_UNIT = "--one-row-per-person"
_BITS = "dict.fromkeys('ab', {'values': [0, 1]})"
_BREACH = "sensitive='c0', known=['c1'], prior='uniform', rho1=0.5, rho2=0.9, **ONE"

REFUSALS = {
    "MAX_COLUMNS": [Refusal("summarize wide.csv")],
    "MAX_ROW_BYTES": [Refusal("summarize row.csv", "32 MB")],
    "MAX_UNPACKED_RATIO": [Refusal("summarize bomb.csv.gz"), Refusal("summarize bomb.xlsx")],
    "MAX_SHEET_CELLS": [Refusal("summarize far.xlsx")],
    "MAX_SETTINGS_BYTES": [
        Refusal("policy explain huge.toml", "4 MB"),
        Refusal("policy explain nested.toml", "nested too deeply"),
    ],
    "MAX_HIERARCHY_LEVELS": [Refusal("rt.Hierarchy.read('deep.csv')")],
    "MAX_HIERARCHY_LEAVES": [Refusal("rt.Hierarchy.read('many.csv')", lowered=1000)],
    "MAX_QUASI_COLUMNS": [Refusal("rt.anonymize(wide(501), quasi=headers(501), **ONE)")],
    "MAX_UNIQUES_WORK": [
        Refusal("rt.risk.assess(wide(60), quasi=headers(60), max_set_size=30)", "too many sets")
    ],
    "MAX_LABEL_PAIRS": [
        Refusal(
            "rt.risk.assess({'a': [f'{n}-{n + 20000}' for n in range(9000)]}, quasi='a', "
            "against=numbered(20000))"
        )
    ],
    "MAX_RANDOMIZED_VALUES": [
        Refusal("rt.perturb.randomized_response('many.csv', columns='x', truth=0.5, **ONE)")
    ],
    "MAX_ESTIMATED_CELLS": [
        Refusal(
            "rt.perturb.counts(wide(3), columns=headers(3), transitions=dict.fromkeys(headers(3), "
            "rt.risk.Transition.response([str(n) for n in range(1000)], 0.5)))"
        )
    ],
    "MAX_ESTIMATED_COLUMN_SETS": [
        Refusal(
            "rt.perturb.itemsets(wide(500, values=1), columns=headers(500), min_count=1, "
            "transitions=dict.fromkeys(headers(500), rt.risk.Transition.response('01', 0.5)))",
            "too many itemsets",
        )
    ],
    "MAX_BASKET_CELLS": [Refusal("rt.mine.read_baskets([[1, 2, 3]] * 999)", lowered=1000)],
    "MAX_ITEMSETS": [Refusal("rt.mine.itemsets([list(range(60))] * 2, min_count=1)")],
    "MAX_RULES": [
        Refusal("rt.mine.rules([list(range(60))] * 2, min_count=1)"),
        Refusal("rt.mine.rules([list(range(17))] * 2, min_count=1, max_consequent=17)"),
    ],
    "MAX_SUBGROUPS": [Refusal("mine subgroups many.csv --target a --top 10001")],
    "MAX_SUBGROUP_CONDITIONS": [
        Refusal(
            "rt.mine.subgroups(wide(30, 9000), target='c0', categorical=headers(30)[1:])",
            "too many",
        )
    ],
    "MAX_COVER_CELLS": [
        Refusal("rt.mine.subgroups(wide(3, 500_000, 9000), target='c0', categorical='c1')", "rows")
    ],
    "MAX_COMPARED_PATTERNS": [
        Refusal(
            "rt.check_patterns(rt.mine.sequences(rows := [list(range(13))] * 2, min_count=1), "
            "rows, **ONE)"
        )
    ],
    "MAX_ORDERED_PATTERNS": [Refusal("rt.mine.sequences([list(range(24))] * 2, min_count=1)")],
    "MAX_ORDERED_PATTERN_ITEMS": [Refusal("rt.mine.sequences([[1] * 20000] * 2, min_count=1)")],
    "MAX_SUBGRAPHS": [Refusal("rt.mine.subgraphs(clique('abcdefgh'), min_count=2)", lowered=2000)],
    "MAX_SUBGRAPH_MATCH_CELLS": [
        Refusal("rt.mine.subgraphs(clique('a' * 60), min_count=2)", "too many ways")
    ],
    "MAX_FEATURE_CELLS": [
        Refusal("rt.mine.itemsets([list(range(15))], min_count=1).extend([[1]] * 20000)")
    ],
    "MAX_PAIRWISE_ROWS": [Refusal("rt.mine.cluster('many.csv', k=2, columns='x', method='ward')")],
    "MAX_GML_DEPTH": [Refusal("rt.surprise.read_graph('deep.gml')")],
    "MAX_PLAN_DEPTH": [Refusal("steps(rt.source('many.csv'), 101)")],
    "MAX_SEARCH_VARIANTS": [
        Refusal("rt.algebra.search(rt.source('many.csv'), steps, over={'count': range(10**12)})")
    ],
    "MAX_POLICY_RULES": [Refusal("policy combine rules.toml rules.toml")],
    "MAX_BINS": [Refusal("rt.explore.discretize('many.csv', bins=10**10)")],
    "MAX_NOISY_TOTALS": [
        Refusal("query many.csv --ledger many.ledger --by x,y --count --epsilon 1")
    ],
    "MAX_TOTALS": [
        Refusal(
            "rt.dp.linear_regression('many.csv', target='x', "
            "**ledger({'x': {'bounds': [0, 9]}, 'y': {'values': list(range(20000))}}))"
        )
    ],
    "MAX_ROWS_PER_PERSON": [
        Refusal(
            f"rt.dp.preview(**ledger({_BITS}, person='x', max_rows_per_person=10**7))", "1000000"
        )
    ],
    "MAX_SYNTHETIC_CELLS": [
        Refusal(
            "rt.dp.synthesize('many.csv', ledger='many.ledger', epsilon=1, rows=10**10)",
            "250,000,000",
        )
    ],
    "MAX_SYNTHETIC_COLUMNS": [
        Refusal(
            "rt.dp.synthesize(wide(201), **ledger(dict.fromkeys(headers(201), {'values': [0, 1]})))"
        )
    ],
    "MAX_SYNTHETIC_VALUES": [
        Refusal("rt.dp.synthesize('many.csv', **ledger({'x': {'values': list(range(100_001))}}))")
    ],
    "MAX_TABLE_CELLS": [Refusal(f"tabulate many.csv --by a,b,c {_UNIT} -o out")],
    "MAX_SENSITIVE_CELLS": [
        Refusal("rt.tables.tabulate(wide(2, 60000, 250), by=headers(2), **ONE)")
    ],
    "MAX_TABLE_CONTRIBUTIONS": [
        Refusal("rt.tables.tabulate(wide(10, 200_000, 2), by=headers(10), **ONE)")
    ],
    "MAX_BOUNDED_CELLS": [
        Refusal(
            "rt.tables.cell_bounds([{k: list(range(3000)), 'value': [1] * 3000} for k in 'abc'])"
        )
    ],
    "MAX_MARGINAL_COLUMNS": [
        Refusal(f"rt.tables.safe_marginals(wide(40), columns=headers(40), {_BREACH})")
    ],
    "MAX_AUDITOR_ENTRIES": [
        Refusal("audit sum cost.audit", "auditor is full", lowered=0, status=1),
    ],
    "MAX_LINK_FIELDS": [
        Refusal("rt.link.encode(wide(18), id='c17', key=rt.link.new_key(), fields=headers(17))")
    ],
    "MAX_LINK_VALUE_LENGTH": [Refusal("encoded(['a' * 10**7])")],
    "MAX_LINK_HOLDERS": [Refusal("rt.link.match(*['vast.npz'] * 33)")],
    "MAX_SUBLIST_BIGRAMS": [Refusal("encoded(words(1, 40), level='blindfold')")],
    "MAX_SUBLIST_DIGESTS": [Refusal("encoded(words(20000, 18), level='blindfold')")],
    "MAX_SUBLIST_COMPARISONS": [
        Refusal("rt.link.deduplicate(encoded(words(150_000, 2), level='blindfold'))")
    ],
    "MAX_SCREEN_HITS": [Refusal("rt.link.screen(both := encoded(['ann']), both, top=1001)")],
    "MAX_JOINT_PARTIES": [Refusal("trial('many.csv', headers(257), task='sum')")],
    "MAX_JOINT_PAYLOAD_BYTES": [
        Refusal(
            "rt.joint.rehearse(rt.joint.secure_sum, dict.fromkeys('abc', np.ones(9999)))",
            "One step would send",
            lowered=1000,
        )
    ],
    "MAX_JOINT_TOTAL": [Refusal("trial(numbered(9) * 1e19, task='sum', columns=['a'])", "large")],
    "MAX_JOINT_GROUPS": [
        Refusal(
            "trial('many.csv', task='count', by=[*'abc'], "
            "variables=dict.fromkeys('abc', {'values': list(range(3000))}))"
        )
    ],
    "MAX_JOINT_CELLS": [
        Refusal(
            "trial('many.csv', 'ab', dealer=True, task='naive_bayes', key='x', "
            "target='a', holds={'a': ['a'], 'b': ['b']}, "
            "variables=dict.fromkeys('ab', {'values': list(range(3000))}))",
            "rows",
        )
    ],
    "MAX_JOINT_KEY_BYTES": [
        Refusal(
            "trial(pl.DataFrame({'a': ['k' * 10**6], 'b': [1]}), 'ab', "
            "dealer=True, task='alerts', key='a', columns=['b'], threshold=1)"
        )
    ],
    "MAX_JOINT_TERMS": [
        Refusal(
            "trial('many.csv', dealer=True, task='svm', target='a', "
            "variables={'a': {'values': [0, 1]}, 'b': {'values': list(range(3000))}})"
        )
    ],
    "MAX_BELIEF_GROUPS": [Refusal("rt.surprise.communities(chain(9), max_size=10**6)")],
    "MAX_NODE_KINDS": [
        Refusal("rt.surprise.graph_beliefs(chain(9000), blocks={n: n for n in range(9000)})")
    ],
    "MAX_BELIEF_COLUMNS": [Refusal("rt.surprise.value_beliefs(wide(1001))")],
    "MAX_SURPRISES": [Refusal("rt.surprise.tiles([[1, 2]], top=10**6)")],
    "MAX_SURPRISE_TARGETS": [Refusal("rt.surprise.subgroups(wide(30), target=headers(21))")],
    "MAX_SURPRISE_CELLS": [Refusal("rt.surprise.biclusters('many.csv')", lowered=10000)],
    "MAX_EMBEDDING_DIMENSIONS": [Refusal("rt.surprise.embed(chain(9), dimensions=10**9)")],
    "MAX_EMBEDDING_STEPS": [Refusal("rt.surprise.embed(chain(9), rounds=10**9)")],
    "MAX_RELATIONAL_ENTITIES": [
        Refusal("rt.surprise.relational_patterns('many.csv', columns=['x', 'y'])")
    ],
    "MAX_RELATIONSHIP_TYPES": [
        Refusal("rt.surprise.relational_patterns(wide(7), columns=headers(7))")
    ],
    "MAX_BALL_MEMBERS": [
        Refusal(
            "rt.surprise.cohesive_subgraphs(star(20000), "
            "counts=wide(2, 20000, 9).with_row_index('id'))"
        )
    ],
    "MAX_TREE_NODES": [Refusal("rt.surprise.connecting_trees(star(200), nodes=list(range(101)))")],
    "MAX_TREE_DEPTH": [Refusal("rt.surprise.connecting_trees(chain(9000), nodes=[0, 8999])")],
    "MAX_GRAPH_PROJECTION_ROWS": [
        Refusal("rt.surprise.graph_projection(wide(3, 45000), similar=chain(45000))")
    ],
    "MAX_TSNE_ROWS": [Refusal("rt.surprise.conditional_tsne(wide(3, 45000))")],
    "MAX_PIVOT_CELLS": [Refusal("cube many.csv --by a,b --pivot b")],
    "MAX_SCALED_ROWS": [Refusal("rt.explore.mds('many.csv', columns=['x'], metric='manhattan')")],
    "MAX_DISTANCE_CELLS": [Refusal("rt.explore.index('many.csv').matrix()")],
    "MAX_RADIUS_HITS": [
        Refusal("rt.explore.search('many.csv', 'many.csv', radius=10**9)"),
    ],
    "MAX_EDIT_LENGTH": [Refusal("rt.explore.distance('a' * 10**7, 'b' * 10**7, metric='edit')")],
    "MAX_DEPENDENCY_COLUMNS": [Refusal("rt.explore.suggest_hierarchy(wide(201))")],
    "MAX_PLOT_COLUMNS": [Refusal("rt.explore.plot(wide(37), 'box', columns=headers(37))")],
    "MAX_SEARCH_COLUMNS": [Refusal("rt.explore.index(wide(4097))")],
    "MAX_PREDICTORS": [Refusal("release predictors.toml -o out")],
    "MAX_PRIVATE_BINS": [
        Refusal("query many.csv --ledger many.ledger --by x --bins x:100001 --count --epsilon 1")
    ],
    "MAX_PRIVATE_ITEMSETS": [Refusal(f"rt.dp.itemsets('many.csv', top=10**9, **ledger({_BITS}))")],
    "MAX_CLUSTERS": [Refusal("rt.dp.kmeans('many.csv', k=10**9, ledger='many.ledger', epsilon=1)")],
    "MAX_GRID_CELLS": [
        Refusal("rt.dp.Locations(*'xy', epsilon=1, x_bounds=(0, 1), y_bounds=(0, 1), cells=10**6)")
    ],
    "MAX_SUBGROUP_LENGTH": [Refusal("mine subgroups many.csv --target a --max-length 33")],
    "MAX_SUBGROUP_BINS": [Refusal("surprise subgroups many.csv --target a --bins 1000000000")],
    "MAX_PLOT_BINS": [Refusal("plot histogram many.csv --columns a --bins 1000000000 -o out.png")],
    "MAX_DRAWN_STEPS": [Refusal("steps(rt.source('many.csv'), 9).plot(optimize=False)", lowered=5)],
    "MAX_FREQUENCY_LINES": [Refusal("risk many.csv --quasi x --stream", lowered=1000)],
}

# These refuse no input, or only input that comes over a connection.
OTHERS = {
    "MAX_ROWS": "the range of a row's number",
    "MAX_PROVABLE_NODES": "a larger search gives the best that it found",
    "MAX_DRAWN_ACTIVITIES": "the commonest are drawn",
    "MAX_DISCLOSURES": "the list is cut, and says so",
    "MAX_LOADED_ROWS": "a larger file is streamed",
    "MAX_LOADED_BYTES": "a larger file is streamed",
    **dict.fromkeys(
        [
            "MAX_JOINT_MESSAGE_BYTES",
            "MAX_RELAY_BYTES",
            "MAX_RELAY_MESSAGES",
            "MAX_RELAY_REQUESTS_PER_SECOND",
            "MAX_RELAY_CONNECTIONS",
        ],
        "tests/joint/test_processes.py tries its size, rate and room, but not its two counts",
    ),
}
