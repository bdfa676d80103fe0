"""Where labels go, so that each can belong to only one point. Lengths are in points, from the frame's corner.

A box is its centre and its half size, and a line its two ends. Both are arrays whose last two axes are (2, 2).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ordinate.linalg.arrays import Mask, Matrix, Vector

GAP = 2.2
"""This much lies between a label and its marker."""
SHORT_LEADER = 18.0
BETWEEN_LABELS = (3.5, 0.6)
_FROM_OTHER_POINTS = 1.5
_FROM_FRAME = 3.0
_FROM_LINE = 20.0


def _spots() -> Matrix:
    """The places that a label may take: its direction, its leader's length, how its box hangs there, and the cost."""
    angles, leaders = (grid.ravel() for grid in np.meshgrid(np.arange(16) * np.pi / 8, [0, 6, 12, 18, 28, 42, 60]))
    directions = np.column_stack([np.cos(angles), np.sin(angles)]).round(3)
    hangs = np.clip(directions * 1.5, -1, 1)
    costs = leaders + 4.0 * (leaders > 0) + 1.5 * directions.all(axis=1)
    return np.column_stack([directions, leaders, hangs, costs])


SPOTS = _spots()


@dataclass(frozen=True, eq=False)
class Place:
    box: Matrix
    leader: Matrix | None
    is_upright: bool = False


@dataclass(frozen=True, eq=False)
class Placement:
    """The labels to place, of which the first have the first choice, and what they should keep off."""

    size: Vector
    anchors: Matrix
    radii: Vector
    sizes: Matrix
    needed: Mask
    """These labels may have a long leader, or at the worst cover a marker."""
    sides: Vector
    """For a point on a line, whether its label stands above (1) or below (-1)."""
    markers: Matrix
    arrows: Matrix
    offsets: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    """The labels that the user has placed, each by its centre's offset from its point."""

    def places(self) -> dict[int, Place]:
        """Give a place to each label that fits."""
        placed = self._lined_up(1) | self._lined_up(-1) | {at: self._pinned(at) for at in self.offsets}
        directions, lengths = SPOTS[:, :2], SPOTS[:, 2]
        tips = self.anchors[:, None] + directions * (self.radii[:, None] + GAP + lengths)[:, :, None]
        halves = np.broadcast_to(self.sizes[:, None] / 2, tips.shape)
        boxes = np.stack([tips + SPOTS[:, 3:5] * halves, halves], axis=2)
        leaders = np.stack([np.broadcast_to(self.anchors[:, None], tips.shape), tips], axis=2)
        is_free = (np.abs(boxes[:, :, 0] - self.size / 2) + halves <= self.size / 2 - _FROM_FRAME).all(axis=2)
        is_free &= (self.needed[:, None] | (lengths <= SHORT_LEADER)) & (self.sides == 0)[:, None]
        faults = np.array([self._faults(at, boxes[at]) for at in range(len(boxes))]).reshape(is_free.shape)
        is_free[list(self.offsets)] = False
        for place in placed.values():
            is_free &= ~_overlap(boxes, place.box, BETWEEN_LABELS)
        for at in np.argsort(~self.needed, kind="stable").tolist():
            options, is_free[at] = np.flatnonzero(is_free[at] & (self.needed[at] | (faults[at] == 0))), False
            if not len(options):
                continue
            costs = 100 * faults[at, options] + self._costs(at, boxes[at, options], options)
            costs += _harm(boxes[at, options], boxes[:, lengths == 0], (is_free & (faults == 0))[:, lengths == 0])
            spot = options[costs.argmin()]
            placed[at] = Place(box := boxes[at, spot], leader := leaders[at, spot] if lengths[spot] else None)
            is_free &= ~_overlap(boxes, box, BETWEEN_LABELS)
            faults += _meet(leaders, box) & (lengths > 0)
            if leader is not None:
                faults += _meet(leader, boxes) | _cross(leaders, leader) & (lengths > 0)
        return placed

    def _pinned(self, at: int) -> Place:
        """Put a label where the user did, inside the frame. It has a leader unless it is beside its point."""
        anchor, half = self.anchors[at], self.sizes[at] / 2
        middle = np.minimum(np.maximum(anchor + self.offsets[at], half), self.size - half)
        tip = np.clip(anchor, middle - half, middle + half)
        is_apart = np.hypot(*(tip - anchor)) > self.radii[at] + GAP + _FROM_FRAME
        return Place(np.array([middle, half]), np.array([anchor, tip]) if is_apart else None)

    def _faults(self, at: int, boxes: Matrix) -> Vector:
        """For each spot, how many other points its label would cover, or could be taken for."""
        others = np.arange(len(self.anchors)) != at
        gaps = _gaps(boxes, self.anchors[others]) - self.radii[others]
        return np.asarray((gaps < np.where(SPOTS[:, 2] == 0, GAP + _FROM_OTHER_POINTS, 1.0)[:, None]).sum(axis=1))

    def _costs(self, at: int, boxes: Matrix, spots: Vector) -> Vector:
        """A label is best near its point, on the side away from its neighbours, and off other markers and arrows."""
        offsets = self.anchors[at] - self.anchors
        outward = np.exp(-((offsets / 40) ** 2).sum(axis=1)) @ offsets + 0.02 * (self.anchors[at] - self.size / 2)
        turn = SPOTS[spots, :2] @ outward / (np.hypot(*outward) or 1.0)
        covered = (_gaps(boxes, self.markers) < 2.5).sum(axis=1) + _meet(self.arrows, boxes[:, None]).sum(axis=1)
        return np.asarray(SPOTS[spots, 5] - 1.5 * turn + 9 * np.minimum(covered, 3))

    def _lined_up(self, side: int) -> dict[int, Place]:
        """Set labels in a row beside the line, in order and near their points. They stand upright if it is crowded."""
        if not len(wanted := np.flatnonzero(self.sides == side)):
            return {}
        from scipy.optimize import isotonic_regression  # Slow to import, and only a line needs it.

        sizes, room, line = self.sizes[wanted], self.size[0] - 2 * _FROM_FRAME, self.anchors[wanted[0], 1]
        is_upright = bool((sizes[:, 0] + 8).sum() > 0.6 * room)
        sizes, gap = (sizes[:, ::-1], 0.8) if is_upright else (sizes, 8.0)
        fits = sizes[:, 1] <= (self.size[1] - line if side > 0 else line) - _FROM_LINE - _FROM_FRAME
        fits &= np.cumsum((sizes[:, 0] + gap) * fits) <= room
        if not fits.any():
            return {}
        order = np.flatnonzero(fits)[np.argsort(self.anchors[wanted, 0][fits], kind="stable")]
        widths = sizes[order, 0]
        packed = np.cumsum(widths + gap) - widths - gap
        shifts = isotonic_regression(self.anchors[wanted, 0][order] - widths / 2 - packed).x
        middles = packed + widths / 2 + np.clip(shifts, _FROM_FRAME, _FROM_FRAME + room - packed[-1] - widths[-1])
        return {
            int(at): Place(
                np.array([[x, line + side * (_FROM_LINE + half[1])], half]),
                np.array([self.anchors[at], *([x, line + side * (_FROM_LINE - short)] for short in (6, 2))]),
                is_upright,
            )
            for at, x, half in zip(wanted[order], middles, sizes[order] / 2, strict=True)
        }


def _harm(options: Matrix, boxes: Matrix, is_open: Mask) -> Vector:
    """What each option costs the labels still to come, by the share of their open `boxes` that it takes."""
    low, high = (options[:, 0] - options[:, 1]).min(axis=0), (options[:, 0] + options[:, 1]).max(axis=0)
    near = (is_open & _overlap(boxes, np.array([low + high, high - low]) / 2, BETWEEN_LABELS)).any(axis=1)
    lost = _overlap(options[:, None, None], boxes[near], BETWEEN_LABELS) & is_open[near]
    return np.asarray(12 * ((lost.sum(axis=2) / is_open[near].sum(axis=1)) ** 2).sum(axis=1))


def _gaps(boxes: Matrix, points: Matrix) -> Matrix:
    """Give the distance from each box to each point."""
    across, up = (np.abs(boxes[:, 0, axis, None] - points[:, axis]) - boxes[:, 1, axis, None] for axis in (0, 1))
    return np.asarray(np.hypot(np.maximum(across, 0), np.maximum(up, 0)))


def _overlap(boxes: Matrix, others: Matrix, margin: tuple[float, float] = (0, 0)) -> Mask:
    across, up = (
        np.abs(boxes[..., 0, axis] - others[..., 0, axis]) < boxes[..., 1, axis] + others[..., 1, axis] + margin[axis]
        for axis in (0, 1)
    )
    return np.asarray(across & up)


def _side(lines: Matrix, points: Matrix) -> Vector:
    """How far to the left of each line a point lies, times the line's length."""
    run, offset = lines[..., 1, :] - lines[..., 0, :], points - lines[..., 0, :]
    return np.asarray(run[..., 0] * offset[..., 1] - run[..., 1] * offset[..., 0])


def _meet(lines: Matrix, boxes: Matrix) -> Mask:
    """Whether lines run through boxes: neither an axis nor the line's normal separates them."""
    run = np.abs(lines[..., 1, :] - lines[..., 0, :])
    bounds = np.stack([(lines[..., 0, :] + lines[..., 1, :]) / 2, run / 2], axis=-2)
    reach = boxes[..., 1, 0] * run[..., 1] + boxes[..., 1, 1] * run[..., 0]
    return np.asarray(_overlap(bounds, boxes) & (np.abs(_side(lines, boxes[..., 0, :])) < reach))


def _cross(lines: Matrix, others: Matrix) -> Mask:
    def straddle(one: Matrix, other: Matrix) -> Mask:
        return _side(one, other[..., 0, :]) * _side(one, other[..., 1, :]) < 0

    return straddle(lines, others) & straddle(others, lines)
