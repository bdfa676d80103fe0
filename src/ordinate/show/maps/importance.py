"""Which points matter on an axis. Labels, regions and the report's sentences all follow this, and so agree."""

from dataclasses import replace

import numpy as np

from ordinate.linalg.arrays import Codes, Mask, Vector, ratio
from ordinate.show.maps.layers import Layer
from ordinate.show.sections import largest

_MAKES_AN_AXIS = 0.05
_CLEAR_CORRELATION = 0.3
_CLEAR_CONSTRAINT = 0.4
"""Constrained axes are made of the constraints, so that even a useless one correlates with them a little."""
_CLEAR_TEST_VALUE = 3.0
_CLEAR_MEAN = 0.4
"""This is in standard deviations of the axis."""


def plane_contributions(layer: Layer, axes: list[int]) -> Vector:
    """Each point's share of these axes together, which weigh as their variances do."""
    deviations = layer.points.deviations[axes]
    return np.asarray(np.average(layer.contributions[:, axes], axis=1, weights=(deviations / deviations.max()) ** 2))


def ends(layer: Layer, axis: int) -> tuple[Codes, Codes]:
    """The few points that characterise the negative and the positive end of an axis, the clearest first."""
    strengths, least, most = _strengths(layer, axis)
    strengths = strengths if layer.is_doubted is None else np.where(layer.is_doubted, 0.0, strengths)
    is_strict = layer.is_supplementary or layer.has_code_labels or layer.kind == "means" or not layer.has_contributions
    sides, leeway = [], 1.0 if is_strict else 0.6
    for sign in (-1, 1):
        # An end with nothing clear is still worth its first name, unless that is negligible.
        on_side = np.flatnonzero((sign * layer.coordinates[:, axis] > 0) & (strengths >= least * leeway))
        leading = on_side[largest(strengths[on_side], most)]
        sides.append(leading[: max((strengths[leading] >= least * (1 - 1e-9)).sum(), 1)])
    return sides[0], sides[1]


def is_shared_out(layer: Layer, axis: int) -> bool:
    """Whether points that are not distinct on their own make three quarters of an axis, or half and all of one end."""
    if layer.is_doubted is None or layer.is_supplementary or not layer.source:
        return False
    share = layer.contributions[layer.is_doubted, axis].sum()
    return bool(share > (0.75 if all(map(len, ends(layer, axis))) else 0.5))


def ends_of_real_axis(layer: Layer, axis: int) -> tuple[Codes, Codes]:
    """Give the `ends` of a real axis. If it is shared out, doubted points count too, or a few would misdescribe it."""
    return ends(replace(layer, is_doubted=None) if is_shared_out(layer, axis) else layer, axis)


def _strengths(layer: Layer, axis: int) -> tuple[Vector, float, int]:
    """Give how clearly each point belongs to its end, the least that counts, and how many points to name."""
    places, z_scores = np.abs(layer.points.coordinates[:, axis]), layer.points.z_scores
    if layer.kind == "variables":  # By what the arrow shows. A variable's weight in the axis may have the other sign.
        return places, _CLEAR_CORRELATION if layer.has_contributions or layer.is_overlay else _CLEAR_CONSTRAINT, 3
    if layer.kind == "means" or layer.are_centroids:
        return ratio(places, layer.points.deviations[axis]), _CLEAR_MEAN, 3
    if layer.is_supplementary:
        tests = np.zeros(len(layer)) if z_scores is None else np.abs(z_scores[:, axis])
        return tests if layer.is_rare is None else tests * ~layer.is_rare, _CLEAR_TEST_VALUE, 2
    shares = layer.contributions[:, axis]
    least = _MAKES_AN_AXIS if layer.has_code_labels else min(max(shares.mean(), 1e-9), _MAKES_AN_AXIS)
    return shares, least, 4 if layer.is_named else 0


def must_label(layer: Layer, axes: list[int]) -> Mask:
    """The points that a map of these axes must label."""
    mask = np.zeros(len(layer), dtype=bool)
    if layer.is_named:
        mask[np.concatenate([end for axis in axes for end in ends(layer, axis)])] = True
        if layer.kind != "variables":
            mask |= (layer.contributions[:, axes] >= _MAKES_AN_AXIS).any(axis=1)
    return mask


def importance(layer: Layer, axes: list[int]) -> Vector:
    """Score each point by its largest contribution, or its cos2 if supplementary. One that must be labelled gains 1."""
    scores = layer.cos2[:, axes].sum(axis=1) if layer.is_supplementary else layer.contributions[:, axes].max(axis=1)
    return np.asarray(scores + must_label(layer, axes) - (0 if layer.is_rare is None else layer.is_rare)).round(12)


def by_importance(layer: Layer, axes: list[int], mask: Mask) -> Codes:
    """The marked points, the most important first."""
    marked = np.flatnonzero(mask)
    return marked[largest(importance(layer, axes)[marked])] if len(marked) else marked
