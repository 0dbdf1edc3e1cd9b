import re

import pytest

import reticent as rt


@pytest.fixture
def recipe(tmp_path, reticent):
    assert reticent("example", "-o", tmp_path).status == 0
    assert reticent("example", "-o", tmp_path).status == 2
    return tmp_path / "recipe.toml"


def test_each_option_is_what_its_recipe_line_releases(recipe, tmp_path):
    comparison = rt.compare(recipe)
    assert {option.k for option in comparison.options} == {5, 11, 20}
    assert not list(tmp_path.rglob("share"))
    original = recipe.read_text()
    chosen = [o for o in comparison.options if o.lines and o.lines[0].startswith("[privacy]")]
    for option in chosen:
        line = option.lines[0].removeprefix("[privacy] ")
        recipe.write_text(re.sub(rf"(?m)^{line.split()[0]} = \S+", line, original))
        made = rt.release(recipe, tmp_path / "out", force=True)
        assert (made.loss, made.rows_dropped) == (pytest.approx(option.loss), option.rows_dropped)
        assert option.highest_risk <= 1 / option.k


def test_a_recipe_that_cannot_be_met_still_shows_what_can(recipe, reticent):
    recipe.write_text(recipe.read_text().replace("k = 11 ", "k = 99999 "))
    run = reticent("compare", recipe, "--k", "11")
    assert run.status == 0
    assert re.search(r"held.*A: \[privacy\] k = 11.*as it stands is refused", run.out, re.DOTALL)
