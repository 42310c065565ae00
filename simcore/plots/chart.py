"""A chart is some panels, a title and a footer."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")


Panel = Callable[["Axes"], object]


def panel(drawing: str, *figures: Any, **options: Any) -> Panel:
    """A panel by its name, such as "grids.heatmap", so that matplotlib loads only to draw it."""
    module, function = drawing.split(".")
    return lambda ax: getattr(import_module(f"simcore.plots.{module}"), function)(
        ax, *figures, **options
    )


@dataclass(frozen=True)
class Chart:
    title: str
    panels: Sequence[Panel]
    #: Of one panel, in inches.
    size: tuple[float, float] = (5.6, 3.7)
    columns: int = 2
    #: What a reader must know to read it rightly.
    caption: str = ""
    footer: str = ""
    #: Its panels are parts of one picture, so none can stand for the whole.
    is_faceted: bool = False

    def draw(self, figure: "Figure") -> list["Axes"]:
        from simcore.plots.style import GREY, literal

        columns = min(self.columns, len(self.panels))
        rows = -(-len(self.panels) // columns)
        width = self.size[0] * columns
        title = _wrapped([self.title], width * 9.5)
        footer = _wrapped([self.caption, self.footer], width * 17.5)
        extra = 0.25 * len(title) + 0.13 * len(footer)
        figure.set_size_inches(width, self.size[1] * rows + extra)
        figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.07)
        left: dict[str, Any] = {"x": 0.012, "ha": "left"}
        figure.suptitle(literal("\n".join(title)), fontsize=12, fontweight="bold", **left)
        figure.supxlabel(literal("\n".join(footer)), fontsize=7, color=GREY, **left)
        axes = [figure.add_subplot(rows, columns, n + 1) for n in range(len(self.panels))]
        self._fill(axes)
        return axes

    def draw_on(self, axes: Sequence["Axes"]) -> None:
        """On a user's own axes, which get the title if there is only one."""
        from simcore.plots.style import literal

        self._fill(axes)
        if len(axes) == 1:
            title = literal("\n".join(_wrapped([self.title], 55)))
            axes[0].set_title(title, loc="left", fontsize=11)
        if self.caption:
            caption = literal("\n".join(_wrapped([self.caption], 70)))
            axes[0].set_xlabel(f"{axes[0].get_xlabel()}\n{caption}", fontsize=8)

    def _fill(self, axes: Sequence["Axes"]) -> None:
        from simcore.plots.style import dress

        for panel, ax in zip(self.panels, axes, strict=True):
            dress(ax)
            panel(ax)

    def rendered(self, kind: str, dpi: int = 130) -> bytes:
        """A file's bytes, the same each time."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        figure, out = Figure(), io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        with rc_context({"svg.hashsalt": "simcore"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.draw(figure)
            figure.savefig(out, format=kind, dpi=dpi, metadata=undated)
        return out.getvalue()


def _wrapped(paragraphs: Sequence[str], letters: float) -> list[str]:
    return [
        line
        for text in paragraphs
        for line in textwrap.wrap(" ".join(text.split()), int(letters), max_lines=4)
    ]
