"""Where labels go, so that each can belong to only one point. Lengths are in points, from the frame's corner."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import textalloc
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from scipy.optimize import isotonic_regression

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.show.draw.canvas import PLAIN

GAP = 2.2
"""Between a label and its marker."""
_BETWEEN_LABELS = np.array([3.5, 0.4])
_FROM_OTHER_POINTS = 2.8
_FROM_FRAME = 3.0
_FROM_LINE = 20.0
_MISSES_WHEN_FULL = 10
"""After so many labels in a row find no room, the rest are not tried."""
_DIRECTIONS = {
    "east": (1, 0), "west": (-1, 0), "north": (0, 1), "south": (0, -1),
    "northeast": (1, 1), "northwest": (-1, 1), "southeast": (1, -1), "southwest": (-1, -1),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Label:
    text: str
    xy: Vector
    radius: float
    colour: str
    font: FontProperties
    side: int = 0
    """For a point on a line, whether its label stands above (1) or below (-1)."""


@dataclass(frozen=True, eq=False)
class Place:
    box: Matrix
    """The lower left corner, then the upper right."""
    is_upright: bool = False


class Sheet:
    """Empty axes, one point to the unit, on which labels are tried without drawing the real figure."""

    def __init__(
        self, size: Vector, dpi: float, labels: Sequence[Label], markers: Matrix, lines: Sequence[Matrix]
    ) -> None:
        self.size, self.labels, self.markers, self.lines = size, labels, markers, lines
        self.anchors = np.reshape([label.xy for label in labels], (-1, 2))
        self.radii = np.array([label.radius for label in labels])
        self.figure = Figure(figsize=tuple(size / 72), dpi=dpi)
        self.figure.set_layout_engine("none")
        self.ax = self.figure.add_axes((0, 0, 1, 1), xlim=(0, size[0]), ylim=(0, size[1]))
        self.ax.set_axis_off()
        self.placed: dict[int, Place] = {}

    def places(self, origin: Vector) -> dict[int, Place]:
        """For the labels that fit. The first have the first choice."""
        for side in (1, -1):
            self._line_up([at for at, label in enumerate(self.labels) if label.side == side], side)
        misses = 0
        for at, label in enumerate(self.labels):
            if not label.side and misses < _MISSES_WHEN_FULL:
                box = self._box(at, self._outward(at, origin))
                misses = misses + 1 if box is None else 0
                if box is not None:
                    self.placed[at] = Place(box)
        return self.placed

    def _outward(self, at: int, origin: Vector) -> Vector:
        """Away from a point's neighbours, or if it has none, from the origin."""
        offsets = self.anchors[at] - self.anchors
        nearness = np.exp(-((offsets / 40) ** 2).sum(axis=1))
        return np.asarray(np.average(offsets, axis=0, weights=nearness) + 0.02 * (self.anchors[at] - origin))

    def _box(self, at: int, outward: Vector) -> Matrix | None:
        """The nearest box that meets the strictest demands that any box can meet."""
        anchor, touching = self.anchors[at], 1.5 * (self.radii[at] + GAP)
        directions = sorted(_DIRECTIONS, key=lambda name: -np.dot(_DIRECTIONS[name], outward * (2, 1)))
        directions.sort(key=lambda name: all(_DIRECTIONS[name]))
        nothing, shadows = np.empty((0, 2)), self._shadows(anchor)
        for markers, lines, reach, may_cross in (
            (self.markers, [*self.lines, *shadows], 45, False),
            (nothing, shadows, 85, False),
            (nothing, [], 90, True),
        ):
            boxes = [self._allocate(at, directions, 0, markers, lines)]
            if boxes[0] is None or _distance(anchor, boxes[0]) > touching:
                boxes.append(self._allocate(at, directions, reach, markers, lines))
            if free := [box for box in boxes if box is not None and (may_cross or not self._crosses(anchor, box))]:
                return min(free, key=lambda box: _distance(anchor, box))
        return None

    def _crosses(self, anchor: Vector, box: Matrix) -> bool:
        """Whether the leader to this box would run through a label."""
        leader = Path([anchor, np.clip(anchor, *box)])
        return any(leader.intersects_bbox(Bbox(place.box), filled=False) for place in self.placed.values())

    def _allocate(
        self, at: int, directions: list[str], reach: float, markers: Matrix, lines: list[Matrix]
    ) -> Matrix | None:
        """The nearest free box in one of the `directions`, or else anywhere within `reach`."""
        label, width, pixels = self.labels[at], self.size[0], self.figure.dpi / 72
        # Other points are kept further off than the label's own, so that no reader can take it for theirs.
        clearances = np.where(np.arange(len(self.radii)) == at, self.radii, self.radii + _FROM_OTHER_POINTS)
        points, clearances = np.vstack([self.anchors, markers]), np.append(clearances, np.full(len(markers), 2.0))
        lines = [
            *lines,
            *(line for other, place in self.placed.items() for line in _fence(place.box, self.anchors[other])),
        ]
        # textalloc's time goes into its obstacles, so it gets only those that the label could meet.
        span = (reach or 9 * (label.radius + GAP)) + label.font.get_size() * np.array([len(label.text), 3])
        is_near = (np.abs(points - label.xy) < span + clearances[:, None]).all(axis=1)
        points, clearances = points[is_near], clearances[is_near]
        lines = [
            line for line in lines if (np.abs(np.clip(label.xy, line.min(0), line.max(0)) - label.xy) < span).all()
        ]
        # textalloc prints when nothing fits.
        with contextlib.redirect_stdout(io.StringIO()):
            (text,) = textalloc.allocate(
                self.ax,
                *label.xy[:, None],
                [label.text],
                textsize=label.font.get_size(),
                fontweight=label.font.get_weight(),
                x_scatter=points[:, 0],
                y_scatter=points[:, 1],
                scatter_sizes=clearances * pixels,
                x_lines=[line[:, 0] for line in lines] or None,
                y_lines=[line[:, 1] for line in lines] or None,
                xlims=(_FROM_FRAME, width - _FROM_FRAME),
                ylims=(_FROM_FRAME, self.size[1] - _FROM_FRAME),
                margin=0.5 / width,
                min_distance=(label.radius + GAP) / width,
                max_distance=(label.radius + GAP + reach) / width,
                direction=directions,
                nbr_candidates=400 if reach else 0,
                draw_all=False,
                draw_lines=False,
                va="bottom",
                **PLAIN,
            )[2]
        return None if text is None else self._measured(text)

    def _measured(self, text: Text) -> Matrix:
        box = self.ax.transData.inverted().transform(text.get_window_extent().get_points())
        text.remove()
        return box

    def _shadows(self, anchor: Vector) -> list[Matrix]:
        """Rays behind the placed labels, as seen from a point: a leader to there would cross one."""
        near = [place.box for place in self.placed.values() if _distance(anchor, place.box) < 70]
        starts = (start for box in near for start in (np.clip(anchor, *box), box[0], box.mean(axis=0), box[1]))
        return [np.array([start, start + 150 * (start - anchor) / np.hypot(*(start - anchor))]) for start in starts]

    def _line_up(self, wanted: list[int], side: int) -> None:
        """A row of labels beside the line, in their points' order and as near them as can be. Upright if crowded."""
        if not wanted:
            return
        texts = (self.ax.text(0, 0, self.labels[at].text, font=self.labels[at].font, **PLAIN) for at in wanted)
        sizes = np.array([np.ptp(self._measured(text), axis=0) for text in texts])
        room, line = self.size[0] - 2 * _FROM_FRAME, self.anchors[wanted[0], 1]
        is_upright = bool((sizes[:, 0] + 8).sum() > 0.6 * room)
        sizes, gap = (sizes[:, ::-1], 0.8) if is_upright else (sizes, 8.0)
        fits = sizes[:, 1] <= (self.size[1] - line if side > 0 else line) - _FROM_LINE - _FROM_FRAME
        fits &= np.cumsum((sizes[:, 0] + gap) * fits) <= room
        if not fits.any():
            return
        order = np.flatnonzero(fits)[np.argsort(self.anchors[wanted, 0][fits], kind="stable")]
        widths, heights = sizes[order].T
        packed = np.cumsum(widths + gap) - widths - gap
        shifts = isotonic_regression(self.anchors[wanted, 0][order] - widths / 2 - packed).x
        lefts = packed + np.clip(shifts, _FROM_FRAME, _FROM_FRAME + room - packed[-1] - widths[-1])
        for at, left, width, height in zip(order, lefts, widths, heights, strict=True):
            bottom, top = sorted([line + side * _FROM_LINE, line + side * (_FROM_LINE + height)])
            self.placed[wanted[at]] = Place(np.array([[left, bottom], [left + width, top]]), is_upright)


def _distance(anchor: Vector, box: Matrix) -> float:
    return float(np.hypot(*(np.clip(anchor, *box) - anchor)))


def _fence(box: Matrix, anchor: Vector) -> list[Matrix]:
    """Lines that keep later labels off a placed one and its leader. textalloc takes no boxes."""
    (left, bottom), (right, top) = box[0] - _BETWEEN_LABELS, box[1] + _BETWEEN_LABELS
    around = np.array([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom], [right, top]])
    return [around, np.array([anchor, np.clip(anchor, *box)])]
