"""The one look of every Matplotlib figure, without pyplot or any change to global settings."""

from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text

from reticent.io.output import FIGURE_ENDINGS, drafted
from reticent.io.source import PathLike

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#F0E442", "#000000")
INK, MUTED, FAINT = "#1F2933", "#616E7C", "#E4E7EB"
SEQUENTIAL, DIVERGING = "cividis", "RdBu_r"

_DOTS_PER_INCH = 150
# By default a file would tell when it was made.
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Chart(Figure):
    """A Matplotlib figure whose text is drawn as typed: `$5 to $10` is not a formula."""

    def __init__(self, width: float = 6.4, height: float = 4.0) -> None:
        """The size is in inches."""
        super().__init__(figsize=(width, height), layout="constrained", facecolor="white")

    def panel(self, *place: Any, **options: Any) -> Axes:
        """Add axes in the project's look. The arguments are those of `add_subplot`."""
        axes: Axes = self.add_subplot(*place, **options)
        axes.set_prop_cycle(color=PALETTE)
        axes.set_axisbelow(True)
        axes.grid(color=FAINT, linewidth=0.6)
        axes.tick_params(color=MUTED, labelcolor=INK, labelsize=9)
        for side, spine in axes.spines.items():
            spine.set(color=MUTED, visible=side not in ("top", "right"))
        return axes

    def draw(self, renderer: RendererBase) -> None:
        # Matplotlib writes the powers of ten on a logarithmic axis as formulas.
        powers = {
            label
            for axes in self.axes
            for axis, scale in ((axes.xaxis, axes.get_xscale()), (axes.yaxis, axes.get_yscale()))
            if scale != "linear"
            for label in axis.get_ticklabels(which="both")
            if label.get_text().startswith(r"$\mathdefault")
        }
        for text in self.findobj(Text):
            text.set(parse_math=text in powers, usetex=False)
        super().draw(renderer)

    def svg(self) -> bytes:
        """The image for `report.blocks.Figure`. Letters are outlines, so it needs no font."""
        return self._image("svg")

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write SVG, PNG or PDF, by the extension. An existing file is replaced only by force."""
        with drafted(Path(path), force=force, endings=FIGURE_ENDINGS) as draft:
            draft.write_bytes(self._image(draft.name.lower().rpartition(".")[2]))

    def _repr_png_(self) -> bytes:
        return self._image("png")

    def _image(self, kind: str) -> bytes:
        image = BytesIO()
        self.savefig(image, format=kind, dpi=_DOTS_PER_INCH, metadata=_METADATA.get(kind))
        return image.getvalue()
