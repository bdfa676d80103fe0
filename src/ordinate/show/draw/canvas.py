"""What every static figure shares: its axes, title and caption, and users' text kept as text."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Annotation

from ordinate.messages import InputError, quoted
from ordinate.show.draw.fonts import use_installed_fonts
from ordinate.show.draw.styles import FAINT, INK, MUTED

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_CAPTION_SIZE = 8


def _figure_settings(width: float, height: float) -> dict[str, Any]:
    return {"figsize": (width, height), "dpi": 150, "layout": ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.12)}


def axes_for(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's axes, or those of a new figure of this many inches."""
    if ax is None:
        # Only a new figure needs pyplot, which is how notebooks and `plt.show` get to see it.
        from matplotlib import pyplot

        return pyplot.figure(**_figure_settings(width, height)).add_subplot()
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, or None for a new figure, not {quoted(type(ax).__name__)}.")
    return ax


def axes_for_file(width: float, height: float) -> Axes:
    return Figure(**_figure_settings(width, height)).add_subplot()


def image_of(figure: Figure, suffix: str) -> bytes:
    # An SVG file gets the date and random names for its parts, which would make equal results differ.
    with mpl.rc_context({"svg.hashsalt": "ordinate"}):
        figure.savefig(image := io.BytesIO(), format=suffix, metadata={"Date": None} if suffix == "svg" else None)
    return image.getvalue()


def style_axes(ax: Axes, title: str, x_title: str, y_title: str, spines: Sequence[str]) -> None:
    ax.set_title(title, loc="left", fontsize=12, fontweight="bold", color=INK, pad=9, **PLAIN)
    ax.set_xlabel(x_title, fontsize=10, color=INK, **PLAIN)
    ax.set_ylabel(y_title, fontsize=10, color=INK, **PLAIN)
    ax.tick_params(labelsize=8.5, labelcolor=MUTED, color=FAINT, length=3)
    ax.grid(False)
    for side, spine in ax.spines.items():
        spine.set(visible=side in spines, color=FAINT)


def add_colour_bar(ax: Axes, colours: ScalarMappable, title: str, height: float) -> None:
    """Add a colour bar beside the axes, with this share of their height."""
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((1.03, 0.0, 0.028, height)))
    bar.set_label(title, fontsize=9, color=INK, **PLAIN)
    bar.ax.tick_params(labelsize=8.5, labelcolor=MUTED, color=FAINT)
    bar.ax.spines[:].set_visible(False)


def add_caption(ax: Axes, notes: Sequence[str]) -> "Caption":
    """Add the caption, after all else. Without a layout engine, the axes shrink to make room for it and the legend."""
    caption, figure = Caption(ax, notes), ax.figure.canvas.figure
    use_installed_fonts(ax)
    if figure.get_layout_engine() is None:
        whole, (left, bottom, width, height) = ax.figure.bbox, ax.get_position(original=True).bounds
        beside = min(((ax.get_tightbbox() or ax.bbox).x1 - ax.bbox.x1) / whole.width, width / 2)
        ax.set_position((left, bottom, width - beside, height))
        below = min((caption.get_window_extent().height + 0.2 * figure.dpi) / whole.height, height / 2) * bool(notes)
        ax.set_position((left, bottom + below, width - beside, height - below))
        ax.set_in_layout(True)
    return caption


class Caption(Annotation):
    """Notes under the x axis's title, in lines as wide as the axes are at the time."""

    def __init__(self, ax: Axes, notes: Sequence[str]) -> None:
        style = {"fontsize": _CAPTION_SIZE, "color": MUTED, "va": "top", "linespacing": 1.35, "clip_on": False, **PLAIN}
        super().__init__(
            " ".join(notes), (0, 0), (0, -6), (ax, ax.xaxis.label), "offset points", gid="caption", **style
        )
        self._ax, self.notes = ax, list(notes)
        ax.add_artist(self)

    def update_positions(self, renderer: RendererBase) -> None:
        """matplotlib calls this before it measures or draws."""
        points = self._ax.bbox.width * 72 / self._ax.figure.dpi
        self.set_text(textwrap.fill(" ".join(self.notes), max(36, int(points / (0.54 * _CAPTION_SIZE)))))
        super().update_positions(renderer)
