"""Rare points that lie far out. They would squeeze all the others, and so are drawn at the edge of the map."""

from collections.abc import Sequence

import numpy as np

from ordinate.linalg.arrays import Mask, Matrix, Vector
from ordinate.show.maps.layers import Layer

_LIGHT = 0.2
"""A point is rare if it has less than this share of the mean mass of its kind."""
_FAR, _MOST_FAR = 1.0, 8
"""A rare point is far out if it lies this many widths beyond the others, and few others do."""
_MARGIN = 0.08


def far_out(layers: Sequence[Layer], axes: list[int], usual: list[Mask], labelled: list[Mask]) -> list[Mask]:
    """Mark the labelled points to draw at the edge. `usual` marks those that would otherwise set the frame."""
    is_rare, is_usual = np.concatenate([_rare(layer, layers) for layer in layers]), np.concatenate(usual)
    far = wanted = is_rare & np.concatenate(labelled)
    if wanted.any():
        xy = np.concatenate([layer.coordinates[:, axes] for layer in layers])
        has_units = np.concatenate([np.full(len(layer), layer.has_units) for layer in layers])

        def is_beyond(others: Mask, widths: float) -> Mask:
            low, high = _corners(xy[others & is_usual & has_units])
            room = widths * (high - low).max()
            # Others that all but coincide would make no map of their own.
            return np.asarray(((xy < low - room) | (xy > high + room)).any(axis=1) & (np.abs(xy).max() < 1e6 * room))

        far = wanted & is_beyond(~is_rare, _FAR)
        # Rare points that lie near widen the frame, and may so bring the far ones within reach.
        far &= is_beyond(~far, 0.75 * _FAR)
        far &= far.sum() <= _MOST_FAR
        far |= wanted & ~is_usual & is_beyond(~far, _MARGIN)
    return np.split(far, np.cumsum([len(layer) for layer in layers])[:-1])


def at_edge_of(framed: Matrix, far: Matrix) -> Matrix:
    """Bring far points in along their lines from the origin, until they lie just outside the framed ones."""
    low, high = _corners(framed)
    room = _MARGIN * (high - low).max()
    return np.asarray(far / np.maximum(far / (high + room), far / (low - room)).max(axis=1, keepdims=True))


def _rare(layer: Layer, layers: Sequence[Layer]) -> Mask:
    if layer.kind not in ("rows", "columns") or not layer.has_units:
        return np.zeros(len(layer), dtype=bool)
    usual_mass = next(other for other in layers if other.kind == layer.kind).points.weights.mean()
    is_light = np.asarray(layer.points.weights < _LIGHT * usual_mass)
    return is_light if layer.is_rare is None else is_light | layer.is_rare


def _corners(xy: Matrix) -> tuple[Vector, Vector]:
    """The lowest and the highest corner of the box around some points and the origin."""
    return xy.min(axis=0, initial=0.0), xy.max(axis=0, initial=0.0)
