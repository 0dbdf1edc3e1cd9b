import json

import polars as pl
import pytest

from reticent.risk import assess

VISITS = """\
id,town,k,illness,w
1,Ashby,a,gout,10
1,Ashby,a,gout,10
2,Ashby,a,?,20
3,<b>Brill,b,mumps,30
"""


@pytest.fixture
def visits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "visits.csv").write_text(VISITS)
    return tmp_path / "visits.csv"


@pytest.fixture
def risk(reticent, visits):
    options = ["--quasi", "Town, k", "--sensitive", "illness", "--missing", "-9,?"]
    return lambda *more: reticent("risk", *options, visits, *more)


def test_the_summary_and_the_figures_quote_no_cell(risk, visits):
    run = risk("--person", "id", "--weight", "w", "--against", visits, "-o", "risk.json")
    written = visits.with_name("risk.json").read_text()
    assert run.status == 0
    assert "4 rows, 3 people, 2 classes" in run.out
    assert "taken as one person" not in run.out
    figures = json.loads(written)
    assert (figures["format_version"], figures["k"], figures["population"]["size"]) == (1, 1, 60)
    assert figures["sensitive"]["illness"]["homogeneous_people"] == 3
    result = assess(visits, quasi="town", sensitive="illness")
    for cell in ("Ashby", "Brill", "gout", "mumps"):
        assert cell not in run.out + written + repr(result) + result._repr_html_()


def test_without_a_person_the_assumption_is_stated(risk):
    assert "Each row is taken as one person" in risk().out


def test_the_report_names_classes_but_no_sensitive_value(risk, visits):
    assert risk("--weight", "w", "--against", visits, "-o", "risk.html").status == 0
    page = visits.with_name("risk.html").read_text("utf-8")
    assert "&lt;b&gt;Brill" in page
    assert "Confidential" in page
    assert "mumps" not in page


def test_the_table_lists_the_weakest_class_first(risk):
    assert risk("-o", "classes.csv").status == 0
    table = pl.read_csv("classes.csv").select("town", "k", "k_")
    assert table.rows() == [("<b>Brill", "b", 1), ("Ashby", "a", 3)]


def test_nothing_is_overwritten_by_accident(risk, visits):
    assert risk("-o", "risk.html").status == 0
    assert "--force" in risk("-o", "risk.html").err
    assert risk("-o", "risk.html", "--force").status == 0
    assert risk("-o", visits, "--force").status == 2
    assert visits.read_text() == VISITS
    assert sorted(path.name for path in visits.parent.iterdir()) == ["risk.html", "visits.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--quasi", "twon"], "Did you mean 'town'?"),
        (["--quasi", "illness"], "both quasi and sensitive"),
        (["--k", "0"], "whole number"),
        (["--weight", "town"], "row 5, column 'town'"),
        (["-o", "risk.pdf"], "must end in"),
        (["-o", "nowhere/risk.html"], "no folder"),
    ],
)
def test_bad_input_is_explained(risk, arguments, message):
    run = risk(*arguments)
    assert run.status == 2
    assert message in run.err


def test_a_table_without_rows_is_refused(risk, visits):
    visits.write_text(VISITS.splitlines()[0] + "\n")
    assert risk().status == 2
