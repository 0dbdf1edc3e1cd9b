import matplotlib
import pytest

from reticent.core.errors import InputError
from reticent.report.figures import Chart

NOT_A_FORMULA = r"$5 \nonsense{ to $10"


@pytest.fixture
def chart():
    chart = Chart()
    axes = chart.panel(yscale="log", title=NOT_A_FORMULA)
    axes.bar(["a", "b", NOT_A_FORMULA], [1, 30, 2000], label=NOT_A_FORMULA)
    axes.legend()
    return chart


def test_text_is_drawn_as_typed_and_powers_of_ten_as_powers(chart):
    settings = dict(matplotlib.rcParams)
    image = chart.svg()
    assert image.count(NOT_A_FORMULA.encode()) == 3
    assert b"<dc:date>" not in image
    assert all(label.get_parse_math() for label in chart.axes[0].get_yticklabels())
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_extension_chooses_the_format_and_nothing_is_overwritten(tmp_path, name, start):
    Chart().save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(InputError, match="exists"):
        Chart().save(tmp_path / name)
    with pytest.raises(InputError, match="must end in"):
        Chart().save(tmp_path / "a.gif")
