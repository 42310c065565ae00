"""A whole chart: its panels, title and footer."""

import io
import textwrap
import warnings
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simcore.charts.chart import Chart
from simcore.charts.drawing.panels import draw_panel
from simcore.charts.drawing.style import GREY, Pen, literal


def draw(chart: Chart, figure: Figure, pen: Pen | None = None) -> list[Axes]:
    columns = min(chart.columns, len(chart.panels))
    rows = -(-len(chart.panels) // columns)
    width = chart.size[0] * columns
    title = _wrapped([chart.title], width * 9.5)
    footer = _wrapped([chart.caption, chart.footer], width * 17.5, 12)
    extra = 0.25 * len(title) + 0.13 * len(footer)
    figure.set_size_inches(width, chart.size[1] * rows + extra)
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.07)
    figure.suptitle("\n".join(title), fontsize=12, fontweight="bold", x=0.012, ha="left")
    figure.supxlabel("\n".join(footer), fontsize=7, color=GREY, x=0.012, ha="left")
    axes = [figure.add_subplot(rows, columns, n + 1) for n in range(len(chart.panels))]
    for panel, ax in zip(chart.panels, axes, strict=True):
        draw_panel(panel, ax, pen or Pen())
    return axes


def draw_on(chart: Chart, axes: Sequence[Axes], pen: Pen) -> None:
    """On a user's own axes, which get the title if there is only one."""
    for panel, ax in zip(chart.panels, axes, strict=True):
        draw_panel(panel, ax, pen)
    if len(axes) == 1:
        axes[0].set_title("\n".join(_wrapped([chart.title], 55)), loc="left", fontsize=11)
    if chart.caption:
        caption = "\n".join(_wrapped([chart.caption], 70))
        axes[0].set_xlabel(f"{axes[0].get_xlabel()}\n{caption}", fontsize=8)


def rendered(chart: Chart, kind: str, dpi: int = 130) -> bytes:
    """A file's bytes, the same each time."""
    figure, out = Figure(), io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with rc_context({"svg.hashsalt": "simcore"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(chart, figure)
        figure.savefig(out, format=kind, dpi=dpi, metadata=undated)
    return out.getvalue()


def _wrapped(paragraphs: Sequence[str], letters: float, most: int = 4) -> list[str]:
    return [
        literal(line)
        for text in paragraphs
        for line in textwrap.wrap(" ".join(text.split()), int(letters), max_lines=most)
    ]
