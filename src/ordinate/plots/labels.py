"""Labels that keep clear of each other, of the markers and of the frame, however the figure is resized."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import textalloc
from matplotlib import patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from ordinate.core.arrays import Matrix, Vector
from ordinate.core.notices import counted
from ordinate.plots.canvas import PLAIN, add_caption, wrapped

_MARGIN = 1.2
"""Around a label. Like every length here, it is in points."""
_NEEDS_LEADER = 5.0
_GRID = 5.0


@dataclass(frozen=True, eq=False)
class Label:
    text: str
    xy: Vector
    radius: float
    colour: str
    size: float
    weight: str = "normal"
    style: str = "normal"


@dataclass(frozen=True, eq=False)
class Obstacles:
    """What labels avoid if they can."""

    markers: Matrix
    lines: Sequence[Matrix]


class Labels(Artist):
    """Draws nothing itself: it moves the labels just before they are drawn, when the axes have their final size."""

    zorder = -1

    def __init__(self, ax: Axes, labels: Sequence[Label], obstacles: Obstacles, notes: Sequence[str]) -> None:
        super().__init__()
        self._ax, self._labels, self._obstacles, self._notes = ax, labels, obstacles, notes
        self._texts = [_annotation(ax, label) for label in labels]
        self._caption = add_caption(ax, notes)
        self._view: tuple[float, ...] = ()
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        ax, unit = self._ax, 72 / self._ax.figure.dpi
        size = ax.bbox.size * unit
        if self._view == (view := (*size.round(1), *ax.viewLim.bounds)):
            return
        self._view = view

        def in_points(xy: Any) -> Matrix:
            return np.asarray((ax.transData.transform(np.reshape(xy, (-1, 2))) - ax.bbox.min) * unit)

        anchors = in_points([label.xy for label in self._labels])
        in_view = ((anchors >= 0) & (anchors <= size)).all(axis=1)
        obstacles = Obstacles(in_points(self._obstacles.markers), [in_points(line) for line in self._obstacles.lines])
        boxes = _Sheet(size, self._labels, anchors, obstacles).boxes(np.flatnonzero(in_view).tolist())
        for at, text in enumerate(self._texts):
            text.set_visible(at in boxes)
            if at in boxes:
                _move(text, boxes[at].translated(*-anchors[at]), self._labels[at].radius)
        left_out = in_view.sum() - len(boxes)
        more = [f"No room for {counted(left_out, 'label')}."] if left_out else []
        self._caption.set_text(wrapped(ax, [*self._notes, *more]))


def _annotation(ax: Axes, label: Label) -> Annotation:
    leader = {"arrowstyle": "-", "color": label.colour, "linewidth": 0.5, "alpha": 0.7, "patchA": None, "shrinkA": 0.5}
    text = ax.annotate(
        label.text,
        tuple(label.xy),
        (0, 0),
        textcoords="offset points",
        arrowprops=leader | {"shrinkB": label.radius},
        color=label.colour,
        fontsize=label.size,
        fontweight=label.weight,
        fontstyle=label.style,
        ha="center",
        va="center",
        zorder=6,
        gid=None,
        **PLAIN,
    )
    text.set_path_effects([patheffects.withStroke(linewidth=2, foreground="white", alpha=0.85)])
    text.set_in_layout(False)
    return text


def _move(text: Annotation, box: Bbox, radius: float) -> None:
    """The box is measured from the labelled point."""
    nearest = np.clip(0, box.min, box.max)
    text.xyann = tuple((box.min + box.max) / 2)
    assert text.arrow_patch is not None
    text.arrow_patch.set_visible(bool(np.hypot(*nearest) > radius + _NEEDS_LEADER))
    text._arrow_relpos = tuple((nearest - box.min) / np.maximum(box.size, 1e-9))  # type: ignore[attr-defined]


class _Sheet:
    """Empty axes, one point to the unit, on which textalloc tries labels without drawing the real figure."""

    def __init__(self, size: Vector, labels: Sequence[Label], anchors: Matrix, obstacles: Obstacles) -> None:
        self.size, self.labels, self.anchors, self.obstacles = size, labels, anchors, obstacles
        self.ax = Figure(figsize=tuple(size / 72), dpi=216, layout="none").add_axes((0, 0, 1, 1))
        self.ax.set(xlim=(0, size[0]), ylim=(0, size[1]))
        self.ax.set_axis_off()
        self.placed: dict[int, Bbox] = {}

    def boxes(self, wanted: list[int]) -> dict[int, Bbox]:
        """Where the labels go. Each round lets those that are left move further, or cover more."""
        markers = np.unique((self.obstacles.markers / _GRID).round(), axis=0) * _GRID
        lines, nothing = self.obstacles.lines, np.empty((0, 2))
        for reach, avoided, crossed in (
            (0, markers, lines),
            (40, markers, lines),
            (0, nothing, lines),
            (70, nothing, lines),
            (150, nothing, []),
        ):
            if left := [at for at in wanted if at not in self.placed]:
                self._allocate(left, reach, avoided, crossed)
        return self.placed

    def _allocate(self, left: list[int], reach: float, markers: Matrix, lines: Sequence[Matrix]) -> None:
        """With no `reach`, only the places that touch a point's marker are tried."""
        width, pixels = self.size[0], self.ax.figure.dpi / 72
        radii = np.array([label.radius for label in self.labels])
        points = np.concatenate([self.anchors, markers])
        lines = [*lines, *(line for at, box in self.placed.items() for line in _outline(box, self.anchors[at]))]
        # textalloc prints when nothing fits.
        with contextlib.redirect_stdout(io.StringIO()):
            *_, texts, _ = textalloc.allocate(
                self.ax,
                *self.anchors[left].T,
                [self.labels[at].text for at in left],
                textsize=[self.labels[at].size for at in left],
                fontweight=[self.labels[at].weight for at in left],
                x_scatter=points[:, 0],
                y_scatter=points[:, 1],
                scatter_sizes=np.concatenate([0.8 * radii, np.full(len(markers), 0.5)]) * pixels,
                text_scatter_sizes=0.8 * radii[left] * pixels,
                x_lines=[line[:, 0] for line in lines] or None,
                y_lines=[line[:, 1] for line in lines] or None,
                xlims=(2, width - 2),
                ylims=(2, self.size[1] - 2),
                margin=_MARGIN / width,
                min_distance=(_MARGIN + 0.3) / width,
                max_distance=max(reach, 2 * _MARGIN) / width,
                nbr_candidates=900 if reach else 12,
                avoid_label_lines_overlap=bool(reach and len(lines)),
                draw_all=False,
                draw_lines=False,
                va="bottom",
                **PLAIN,
            )
        for at, text in zip(left, texts, strict=True):
            if text is not None:
                self.placed[at] = text.get_window_extent().transformed(self.ax.transData.inverted())
                text.remove()


def _outline(box: Bbox, anchor: Vector) -> list[Matrix]:
    """Lines that keep later labels off a placed one and its leader."""
    (left, bottom), (right, top) = box.min, box.max
    around = np.array([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom], [right, top]])
    return [around, np.array([anchor, np.clip(anchor, box.min, box.max)])]
