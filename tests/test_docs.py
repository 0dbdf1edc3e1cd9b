"""Every example in the manual runs, a page at a time, in an empty folder."""

import re

import pytest

from tests.manual import BLOCK, PAGES, WITH_EXAMPLES, run_examples


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, reticent):
    def command(words):
        run = reticent(*words)
        assert run.status == 0, f"reticent {words}\n{run.err}"

    monkeypatch.chdir(tmp_path)
    run_examples(page, command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", re.sub(r"`[^`\n]*`", "", prose))
    assert [target for target in targets if not (page.parent / target).exists()] == []
