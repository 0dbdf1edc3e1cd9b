from pathlib import Path

from reticent.cli.reference import page


def test_the_reference_is_current():
    written = (Path(__file__).parents[2] / "docs" / "reference.md").read_text("utf-8")
    assert written == page(), "Run: python -m reticent.cli.reference > docs/reference.md"
