"""The scree plot, the bars of contributions and the heat map of residuals."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from ordinate.show.charts import Residuals, Scree
from ordinate.show.draw.canvas import PLAIN, add_caption, add_colour_bar, axes_for, style_axes
from ordinate.show.draw.styles import GREY, INK, MUTED, PALETTE
from ordinate.show.sections import largest
from ordinate.show.shortening import shortened_apart
from ordinate.show.summary import label_text

_MOST_NUMBERED_CELLS = 400
_VEIL = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


def draw_scree(scree: Scree, ax: Axes | None = None) -> Axes:
    count = len(scree.eigenvalues)
    ax = axes_for(ax, max(5.5, 1.5 + 0.44 * count), 3.8)
    style_axes(ax, "Scree plot", "Dimension", "Eigenvalue", ["left"])
    places = np.arange(1, count + 1)
    bars = ax.bar(places, scree.eigenvalues, 0.72, color=[PALETTE[0] if at <= scree.kept else GREY for at in places])
    shares = ["" if np.isnan(share) else f"{share:.1f}%" for share in scree.percentages]
    ax.bar_label(bars, shares, padding=2, fontsize=8, color=INK, **PLAIN)
    ax.axhline(0, color=MUTED, linewidth=0.7)
    ax.set(xticks=places, xlim=(0.4, max(count, 4) + 0.6), ymargin=0.1)
    ax.tick_params(axis="x", length=0)
    add_caption(ax, [*(["Blue axes are kept."] if count > scree.kept else []), *scree.notes])
    return ax


def draw_contributions(sets: dict[str, pd.Series], top: int, axis_title: str, ax: Axes | None = None) -> Axes:
    """Draw each set's `top` shares of an axis. A share is negative for a point on the negative side."""
    leading = {name: signed.iloc[largest(signed.abs().to_numpy(), top)] for name, signed in sets.items()}
    leading = {name: signed.sort_values(ascending=False, kind="stable") for name, signed in leading.items()}
    texts = [text for signed in leading.values() for text in _texts(signed.index)]
    ax = axes_for(ax, 5.8 + 0.07 * max(map(len, texts)), 1.9 + 0.21 * (len(texts) + len(sets)))
    style_axes(ax, "Contributions", f"Share of {axis_title[0].lower()}{axis_title[1:]}", "", ["bottom"])
    ticks: list[int] = []
    notes = ["A bar points to its side of the axis. Dotted lines mark the average share."]
    for (name, signed), colour in zip(leading.items(), PALETTE, strict=False):
        places, count = np.arange(len(signed)) + (ticks[-1] + 2 if ticks else 0), len(sets[name])
        bars = ax.barh(places, 100 * signed, 0.72, color=colour, label=name.capitalize())
        shares = [f"{abs(share):.1%}" for share in signed]
        ax.bar_label(bars, shares, padding=3, fontsize=8, color=MUTED, bbox=_VEIL, **PLAIN)
        average = [-100 / count, 100 / count]
        ax.vlines(average, places[0] - 0.5, places[-1] + 0.5, colors=MUTED, linewidth=0.8, linestyles=":", zorder=0.5)
        ticks += places.tolist()
        if len(signed) < count:
            notes.append(f"The {len(signed)} largest of {count:,}{f' {name}' * (len(sets) > 1)}.")
    ax.axvline(0, color=MUTED, linewidth=0.7)
    ax.set_yticks(ticks, texts, fontsize=9, **PLAIN)
    ax.tick_params(axis="y", length=0, labelcolor=INK)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):g}%"))
    ax.use_sticky_edges = False
    ax.set(xmargin=0.13, ylim=(ticks[-1] + 0.8, -0.8))
    if len(sets) > 1:
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=9, borderaxespad=0)
    add_caption(ax, notes)
    return ax


def draw_residuals(residuals: Residuals, ax: Axes | None = None) -> Axes:
    values = residuals.table.to_numpy()
    rows, columns = _texts(residuals.table.index), _texts(residuals.table.columns)
    is_numbered = values.size <= _MOST_NUMBERED_CELLS
    cell = (max(0.45, min(1.0, 4.5 / len(columns))), max(0.3, min(0.55, 3 / len(rows)))) if is_numbered else (0.22, 0.2)
    longest = 0.075 * max(map(len, columns))
    is_slanted = longest > cell[0]
    width = max(4.0, cell[0] * len(columns)) + 1.4 + 0.07 * max(map(len, rows))
    ax = axes_for(ax, width, cell[1] * len(rows) + 1.4 + 0.7 * longest * is_slanted)
    style_axes(ax, "Pearson residuals", "", "", [])
    # Residuals that are all slight must look slight.
    limit = max(np.abs(values).max(), 4.0)
    mesh = ax.pcolormesh(values, cmap="RdBu_r", vmin=-limit, vmax=limit, edgecolors="white", linewidth=0.6)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
    ax.set_xticks(np.arange(len(columns)) + 0.5, columns, **slant, **PLAIN)
    ax.set_yticks(np.arange(len(rows)) + 0.5, rows, **PLAIN)
    ax.set_ylim(len(rows), 0)
    ax.tick_params(length=0, labelcolor=INK, labelsize=9)
    for (row, column), value in np.ndenumerate(values) if is_numbered else ():
        text = f"{value:z.{int(abs(value) < 100)}f}".replace("-", "\N{MINUS SIGN}")
        colour = "white" if abs(value) > 0.6 * limit else INK
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=8.5, color=colour, **PLAIN)
    add_colour_bar(ax, mesh, "", 1.0)
    add_caption(ax, residuals.notes)
    return ax


def _texts(labels: Iterable[object]) -> list[str]:
    texts = list(map(label_text, labels))
    return list(map(shortened_apart(texts).__getitem__, texts))
