"""A map's labels and caption, made anew whenever its frame changes size or limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.text import Annotation

from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector
from ordinate.show.draw.canvas import PLAIN, add_caption
from ordinate.show.draw.placement import Placement
from ordinate.show.draw.styles import obstacles
from ordinate.show.maps.map import Map

_MOST = 300
"""No figure has room for more labels than this."""


@dataclass(frozen=True, eq=False)
class Label:
    layer: int
    position: int
    text: str
    radius: float
    colour: str
    font: FontProperties


@dataclass(frozen=True, eq=False)
class Marks:
    """The markers of some labelled points of a layer. One whose label finds no room fades."""

    collection: PathCollection
    layer: int
    positions: Codes


class MapLabels(Artist):
    """Draws nothing itself: it moves the labels just before they are drawn, when the axes have their final size."""

    zorder = -1

    def __init__(self, ax: Axes, picture: Map, labels: Sequence[Label], marks: Sequence[Marks]) -> None:
        super().__init__()
        self._ax, self._picture, self._labels, self._marks = ax, picture, labels[:_MOST], marks
        self._texts = [_annotation(ax, one, picture.positions[one.layer][one.position]) for one in self._labels]
        self._leaders = LineCollection([], linewidths=0.5, alpha=0.75, zorder=7, in_layout=False, gid="leaders")
        self._caption = add_caption(ax, picture.notes)
        self._view = np.full(7, np.nan)
        self.set_in_layout(False)
        ax.add_collection(self._leaders, autolim=False)
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        size = np.array(self._ax.bbox.size) * 72 / self._ax.figure.dpi
        # Text is fitted to the pixels, so on a coarse image its width depends on them.
        dpi = self._ax.figure.dpi if isinstance(renderer, RendererAgg) else 0
        view = np.hstack([dpi, size, *self._in_points(self._picture.extent)])
        # Layout engines never quite settle, and a shift of under a point needs no new places.
        if not np.allclose(view, self._view, rtol=0, atol=0.7):
            self._view = view
            labelled = [np.zeros(len(layer), dtype=bool) for layer in self._picture.layers]
            for label in self._arrange(size, renderer):
                labelled[label.layer][label.position] = True
            for marks in self._marks:
                marks.collection.set_alpha(np.where(labelled[marks.layer][marks.positions], 1.0, 0.4).tolist())
            beyond = ~self._in_view(self._picture.places(self._picture.drawn), size)
            self._caption.notes = self._picture.caption(labelled, int(beyond.sum()))

    def _in_points(self, xy: Any) -> Matrix:
        pixels = self._ax.transData.transform(np.reshape(xy, (-1, 2))) - self._ax.bbox.min
        return np.asarray(pixels * 72 / self._ax.figure.dpi)

    def _in_data(self, points: Matrix) -> Matrix:
        return self._ax.transData.inverted().transform(points * self._ax.figure.dpi / 72 + self._ax.bbox.min)

    def _in_view(self, xy: Any, size: Vector) -> Mask:
        points = self._in_points(xy)
        return np.asarray(((points >= 0) & (points <= size)).all(axis=1))

    def _arrange(self, size: Vector, renderer: RendererBase) -> list[Label]:
        """Move the labels that fit, and give them."""
        picture = self._picture
        in_view = np.flatnonzero(self._in_view([text.xy for text in self._texts], size)).tolist()
        labels, texts = [self._labels[at] for at in in_view], [self._texts[at] for at in in_view]
        for text in texts:
            text.set(visible=True, rotation=0)
        markers, arrows = obstacles(picture)
        placement = Placement(
            size,
            self._in_points([text.xy for text in texts]),
            np.array([label.radius for label in labels]),
            np.reshape([text.get_window_extent(renderer).size for text in texts], (-1, 2)) * 72 / self._ax.figure.dpi,
            np.array([picture.needed[label.layer][label.position] for label in labels], dtype=bool),
            np.array([picture.side(picture.layers[label.layer]) for label in labels]),
            self._in_points(markers),
            self._in_points(arrows).reshape(-1, 2, 2),
            {at: offset for at, one in enumerate(labels) if (offset := picture.pinned.get((one.layer, one.position)))},
        )
        places = placement.places()
        for text in self._texts:
            text.set_visible(False)
        for at, place in places.items():
            offset = tuple(place.box[0] - placement.anchors[at])
            texts[at].set(visible=True, position=offset, rotation=90 * place.is_upright)
        leaders = {at: self._in_data(place.leader) for at, place in places.items() if place.leader is not None}
        self._leaders.set(segments=list(leaders.values()), color=[labels[at].colour for at in leaders])
        return [labels[at] for at in places]


def _annotation(ax: Axes, label: Label, xy: Vector) -> Annotation:
    # A halo would turn the label into outlines in an SVG or PDF.
    veil = {"boxstyle": "round,pad=0.08,rounding_size=0.3", "facecolor": "white", "edgecolor": "none", "alpha": 0.72}
    style = {"color": label.colour, "font": label.font, "ha": "center", "va": "center", "zorder": 6, **PLAIN}
    return ax.annotate(label.text, tuple(xy), (0, 0), textcoords="offset points", bbox=veil, in_layout=False, **style)
