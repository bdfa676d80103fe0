"""A map's labels, placed anew whenever its frame changes size or limits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.messages import counted
from ordinate.show.draw.canvas import PLAIN, add_caption
from ordinate.show.draw.placement import GAP, Label, Place, Sheet

_FINE = 288
_MOST = 300
"""More than any figure has room for."""


class MapLabels(Artist):
    """Draws nothing itself: it moves the labels just before they are drawn, when the axes have their final size."""

    zorder = -1

    def __init__(
        self, ax: Axes, labels: Sequence[Label], markers: Matrix, lines: Sequence[Matrix], notes: Sequence[str]
    ) -> None:
        """Labels avoid the `markers` and the `lines` if they can."""
        super().__init__()
        self._ax, self._labels, self._markers, self._lines, self._notes = ax, labels, markers, lines, notes
        self._texts = [_annotation(ax, label) for label in labels[:_MOST]]
        self._leaders = LineCollection([], linewidths=0.5, alpha=0.75, zorder=7, in_layout=False, gid="leaders")
        self._caption = add_caption(ax, notes)
        self._view = np.full(7, np.nan)
        self.set_in_layout(False)
        ax.add_collection(self._leaders, autolim=False)
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        size = np.array(self._ax.bbox.size) * 72 / self._ax.figure.dpi
        # Text is fitted to the pixels, so on a coarse image its width depends on them.
        dpi = min(self._ax.figure.dpi, _FINE) if isinstance(renderer, RendererAgg) else _FINE
        view = np.hstack([dpi, size, *self._in_points([self._ax.dataLim.min, self._ax.dataLim.max])])
        # Layout engines never quite settle, and a shift of under a point needs no new places.
        if not np.allclose(view, self._view, rtol=0, atol=0.7):
            self._view = view
            self._arrange(size, dpi)

    def _in_points(self, xy: Any) -> Matrix:
        pixels = self._ax.transData.transform(np.reshape(xy, (-1, 2))) - self._ax.bbox.min
        return np.asarray(pixels * 72 / self._ax.figure.dpi)

    def _in_data(self, points: Matrix) -> Matrix:
        return self._ax.transData.inverted().transform(points * self._ax.figure.dpi / 72 + self._ax.bbox.min)

    def _arrange(self, size: Vector, dpi: float) -> None:
        anchors = self._in_points([label.xy for label in self._labels])
        in_view = np.flatnonzero(((anchors >= 0) & (anchors <= size)).all(axis=1)).tolist()
        labels = [replace(self._labels[at], xy=anchors[at]) for at in in_view if at < _MOST]
        sheet = Sheet(size, dpi, labels, self._in_points(self._markers), list(map(self._in_points, self._lines)))
        places, leaders, colours = sheet.places(self._in_points([0, 0])[0]), [], []
        for text in self._texts:
            text.set_visible(False)
        for at, place in places.items():
            offset = place.box.mean(axis=0) - labels[at].xy
            self._texts[in_view[at]].set(visible=True, position=tuple(offset), rotation=90 * place.is_upright)
            if (leader := _leader(labels[at], place)) is not None:
                leaders.append(self._in_data(leader))
                colours.append(labels[at].colour)
        self._leaders.set(segments=leaders, color=colours)
        more = [f"No room for {counted(len(in_view) - len(places), 'label')}."] if len(places) < len(in_view) else []
        self._caption.notes = [*self._notes, *more]


def _annotation(ax: Axes, label: Label) -> Annotation:
    # A halo would turn the label into outlines in an SVG or PDF.
    veil = {"boxstyle": "round,pad=0.08,rounding_size=0.3", "facecolor": "white", "edgecolor": "none", "alpha": 0.72}
    style = {"color": label.colour, "font": label.font, "ha": "center", "va": "center", "zorder": 6, **PLAIN}
    return ax.annotate(
        label.text, tuple(label.xy), (0, 0), textcoords="offset points", bbox=veil, in_layout=False, **style
    )


def _leader(label: Label, place: Place) -> Matrix | None:
    """The line from a point to a label that does not touch its marker."""
    end = np.clip(label.xy, *place.box)
    if label.side:
        foot = np.array([place.box[:, 0].mean(), end[1] - 2 * label.side])
        return np.array([label.xy, foot - (0, 4 * label.side), foot])
    return np.array([label.xy, end]) if np.hypot(*(end - label.xy)) > label.radius + GAP + 1.5 else None
