"""`verify` on `share/` alone, whose page nothing vouches for."""

import pytest

import reticent as rt

RECIPE = 'data = "t.csv"\none_row_per_person = true\ncolumns = { sex = "quasi" }'


@pytest.fixture
def share(steward):
    return steward(RECIPE, t={"sex": ["F", "M"] * 11}).folder / "share"


def test_the_page_is_not_said_to_be_unchanged(share):
    assert "README.html aside" in rt.verify(share).checked[0]
    assert "aside" not in rt.verify(share.parent).checked[0]


def test_a_claim_about_an_absent_column_fails(share):
    page = share / "README.html"
    text = page.read_text("utf-8")
    page.write_text(text.replace("quasi&#34;:[&#34;sex", "quasi&#34;:[&#34;age"), "utf-8")
    with pytest.raises(rt.PrivacyError, match="not released"):
        rt.verify(share)
