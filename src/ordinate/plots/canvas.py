"""What every static figure shares: its axes, title and caption, and users' text kept as text."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.text import Annotation

from ordinate.core.notices import quoted
from ordinate.plots.styles import FAINT, INK, MUTED

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_CAPTION_SIZE = 8


def axes_for(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's axes, or those of a new figure of this many inches."""
    if ax is None:
        # Only a new figure needs pyplot, which is how notebooks and `plt.show` get to see it.
        from matplotlib import pyplot

        return pyplot.figure(figsize=(width, height), dpi=150, layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes, or None for a new figure, not {quoted(type(ax).__name__)}.")
    return ax


def dress(ax: Axes, title: str, x_title: str, y_title: str, spines: Sequence[str]) -> None:
    ax.set_title(title, loc="left", fontsize=12, fontweight="bold", color=INK, pad=9, **PLAIN)
    ax.set_xlabel(x_title, fontsize=10, color=INK, **PLAIN)
    ax.set_ylabel(y_title, fontsize=10, color=INK, **PLAIN)
    ax.tick_params(labelsize=8.5, labelcolor=MUTED, color=FAINT, length=3)
    ax.grid(False)
    for side, spine in ax.spines.items():
        spine.set(visible=side in spines, color=FAINT)


def add_caption(ax: Axes, notes: Sequence[str]) -> Annotation:
    """Under the x axis's title, where layout engines make room for it."""
    text = wrapped(ax, notes)
    style = {"fontsize": _CAPTION_SIZE, "color": MUTED, "va": "top", "linespacing": 1.35, "gid": "caption", **PLAIN}
    return ax.annotate(text, (0, 0), (0, -6), xycoords=(ax, ax.xaxis.label), textcoords="offset points", **style)


def wrapped(ax: Axes, notes: Sequence[str]) -> str:
    """The notes in lines no wider than the axes."""
    points = ax.bbox.width * 72 / ax.figure.dpi
    return textwrap.fill(" ".join(notes), max(30, int(points / (0.54 * _CAPTION_SIZE))))
