from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.core.protocols import LocalPatterns
from reticent.mine.layering import Arrow, lay_out

events = st.tuples(st.sampled_from(["1", "2", "NA"]), st.sampled_from("abc"), st.integers(0, 6))
CLEAN = (
    "case,activity,time\n1,Admit,2024-01-31 23:00\n1,Test,2024-02-01 00:30\n"
    "2,Test,2024-02-13 13:30\n2,Admit,2024-02-13 12:00\n3,Admit,2024-02-14\n"
)


def log_of(rows):
    return pl.DataFrame(rows, ["case", "activity", "time"], orient="row")


@settings(max_examples=40)
@given(st.lists(events, min_size=1, max_size=14))
def test_agrees_with_counting_by_hand(rows):
    traces, waits, cases = defaultdict(list), defaultdict(list), defaultdict(set)
    for case, activity, time in sorted(rows, key=lambda row: row[2]):
        traces[case].append((activity, time))
    for case, trace in traces.items():
        for (source, start), (target, end) in pairwise(trace):
            waits[source, target].append(end - start)
            cases[source, target].add(case)
    found = rt.mine.process(log := log_of(rows))
    columns = ["source", "target", "occurrences", "count", "median_time", "max_time"]
    assert set(found.table[columns].rows()) == {
        (*step, len(took), len(cases[step]), median(took), max(took))
        for step, took in waits.items()
    }
    paths = Counter(tuple(activity for activity, _ in trace) for trace in traces.values())
    assert {tuple(path): n for path, n in found.variants["activities", "count"].rows()} == paths
    for end, at in (("starts", 0), ("ends", -1)):
        counted = Counter(dict(found.activities["activity", end].rows()))
        assert counted == Counter(path[at] for path in paths.elements())
    extended = found.extend(log)
    for name, step in zip(found.names(), found.table["source", "target"].rows(), strict=True):
        assert set(extended["case"].filter(extended[name])) == cases[step]


def test_the_sepsis_log_has_its_known_shape(public_data):
    found = rt.mine.process(public_data / "health/sepsis_events.csv")
    assert isinstance(found, LocalPatterns)
    assert (found.total, found.variants.height, found.activities.height) == (1050, 846, 16)
    assert found.table["occurrences"].sum() == 15214 - 1050


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Ward log\n\nCase ID;Activity;Timestamp\n1;Admit;31.01.2024 23:00\n1;Test;01.02.2024 0:30\n"
        "\n2;Test;13.02.2024 13:30\n2; ADMIT;13.02.2024 12:00\n3;Admit;14.02.2024\n",
        "case,activity,time\n1,Admit,1/31/2024 11:00 PM\n1,Test,2/1/2024 12:30 AM\n"
        "2,Test,2/13/2024 1:30 PM\n2,Admit,2/13/2024 12:00 PM\n3,Admit,2/14/2024\n",
        "case,activity,time,lifecycle:transition\n1,Admit,2024-02-01T00:00+01:00,complete\n"
        "1,Test,2024-02-01T00:10Z,start\n1,Test,2024-02-01T00:30Z,COMPLETE\n"
        "2,Test,2024-02-13T13:30Z,complete\n2,Admit,2024-02-13T12:00Z,\n3,Admit,2024-02-14,\n",
    ],
)
def test_logs_as_people_save_them(tmp_path, text):
    (path := tmp_path / "log.csv").write_text(text)
    found = rt.mine.process(path)
    assert found.table.rows() == [("Admit", "Test", 2, 2, 5400, 5400, 5400, 2 / 3)]
    assert found.evaluate(path)["count"].to_list() == [2]
    assert rt.mine.process(path, min_count=2).variants.height == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("case,", "who,", "--case"),
        ("3,Admit", "3,", "row 6, column 'activity' is empty"),
        ("3,Admit", ",Admit", "row 6, column 'case' is empty"),
        ("13:30", "13:70", "row 4, column 'time'"),
        ("2024-02-14", "soon", "row 6"),
    ],
)
def test_a_bad_log_is_explained(tmp_path, old, new, message):
    (path := tmp_path / "log.csv").write_text(CLEAN.replace(old, new))
    with pytest.raises(rt.InputError, match=message):
        rt.mine.process(path)


@pytest.mark.parametrize("names", [["a"], ["$5 to $10", "<b>", "<b>", "start", "$5 to $10"]])
def test_the_drawing_shows_every_activity_as_typed(names):
    chart = rt.mine.process({"case": [1] * len(names), "activity": names}).plot()
    texts = {text.get_text() for text in chart.axes[0].texts}
    assert {f"{name}\n{names.count(name)}" for name in names} <= texts
    assert b"<b>" not in chart.svg()


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5)), max_size=10))
def test_boxes_never_overlap_and_arrows_join_their_ends(pairs):
    arrows = [Arrow(source, target, 0.3) for source, target in pairs if source != target]
    nodes, routes = lay_out([1.0] * 7, arrows)
    for arrow, route in zip(arrows, routes, strict=True):
        assert (route[0], route[-1]) == (nodes[arrow.source], nodes[arrow.target])
    passing = [point for route in routes for point in route[1:-1]]
    for at, (x, layer) in enumerate(nodes):
        assert all(abs(x - other) >= 1 for other, same in nodes[:at] if same == layer)
        assert all(abs(x - other) >= 0.5 for other, same in passing if same == layer)
