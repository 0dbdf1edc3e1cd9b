import math
import subprocess
import sys
from typing import get_args

from bs4 import BeautifulSoup

from reticent.core.guarantee import Guarantee
from reticent.report import blocks as b
from reticent.report.page import render_page

MARKUP = '"><script>x</script><a href="x">{{ 7*7 }}'


def parsed(*blocks, text="Title", confidential=False):
    page = render_page(text, text, blocks, confidential=confidential, meta={text: text})
    return BeautifulSoup(page, "html.parser")


def one_of_each(text):
    return [
        b.Verdict(True, text, text),
        b.Paragraph(text),
        b.Notice(text),
        b.Bullets([text]),
        b.Facts([(text, text), (text, [text])]),
        b.Tiles([b.Tile(text, text, text), (1, text)]),
        b.Grid([text], [[text]]),
        b.Bars(text, [text], {text: [1], "after": [2]}, text),
        b.Intervals(text, [text], {text: [(1, 0, 2)], "after": [None]}, 0),
        b.Figure(f"<svg>{text}</svg>".encode(), text),
        b.Side([b.Paragraph(text)]),
        b.Code(text),
        b.SignOff([text]),
        b.Section(text, [b.Paragraph(text)], new_page=True),
    ]


def test_text_stays_text_in_every_block():
    blocks = one_of_each(MARKUP)
    assert {type(block) for block in blocks} == set(get_args(b.Block))
    for block in blocks:
        page = parsed(block, text=MARKUP)
        assert not page.select("script, a")
        assert MARKUP in page.header.find_next_sibling().get_text()
        assert page.find("meta", {"name": MARKUP})["content"] == MARKUP


def test_page_loads_nothing():
    page = parsed(*one_of_each("text"))
    assert [tag["src"][:19] for tag in page.select("[src], [href]")] == ["data:image/svg+xml;"]
    assert "url(" not in str(page)
    assert "default-src 'none'" in page.find("meta", {"http-equiv": True})["content"]


def test_only_a_confidential_page_says_so():
    assert "Confidential" in parsed(confidential=True).header.get_text()
    assert "Confidential" not in str(parsed())


def test_columns_of_numbers_align_right():
    page = parsed(b.Grid("abcd", [["x", 1200, "<0.1%", "20 to 39"], ["1", None, "5%", "40"]]))
    assert [cell["class"][0] for cell in page("th")] == ["text", "number", "number", "text"]
    assert page("td")[1].text == "1,200"


def test_bars_are_in_proportion():
    page = parsed(b.Bars("t", ["a", "b"], {"x": [0.5, 0], "y": [0.25, math.nan]}, "%"))
    assert [bar["style"] for bar in page.select(".bar i")] == ["--length:1.0", "--length:0.5"]
    assert [bar.text for bar in page.select(".bar")] == ["50%", "25%", "0%", "–"]


def test_endless_and_empty_intervals_stay_on_the_page():
    estimates = [(1, 0, math.inf), (2, 2, 2), (1, math.nan, math.nan), (math.nan,) * 3]
    page = parsed(b.Intervals("t", "abcd", {"x": estimates}))
    assert [dot["cx"] for dot in page("circle")] == ["96.0%", "50.0%", "50.0%"]
    assert page.select(".interval")[0].text.strip() == "1 (0 to ∞)"


def test_a_measured_method_is_not_called_a_promise():
    guarantee = Guarantee(("noise was added",), "a person", "an analyst", formal=False)
    text = parsed(*b.guarantee_blocks(guarantee)).main.get_text()
    assert "no formal guarantee" in text
    assert "Promised" not in text


def test_rendering_imports_nothing_heavy():
    code = "import sys, reticent.report.page; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "numpy", "polars"} & set(loaded)
