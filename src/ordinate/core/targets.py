"""The scatter under pair weights |y_i - y_j|^power, for the two powers that need no pass over the pairs."""

from dataclasses import dataclass

import numpy as np

from ordinate.core.arrays import Codes, Matrix, Vector, spans
from ordinate.core.cloud import Cloud, Sample
from ordinate.core.moments import Moments
from ordinate.core.tables import CELLS_PER_BLOCK


@dataclass(frozen=True)
class TargetMoments:
    """The rows' moments, weighted by (y - origin) to the powers 0, 1 and 2: all that squared differences need."""

    origin: float
    powers: tuple[Moments, ...]

    @classmethod
    def of(cls, sample: Sample, plain: Moments) -> "TargetMoments":
        """`plain` is the moments for the power 0."""
        target, weights = _target_and_weights(sample)
        origin = float(np.average(target, weights=weights))
        higher = (sample.table.moments(plain.anchor, weights * (target - origin) ** power) for power in (1, 2))
        return cls(origin, (plain, *higher))

    @property
    def scatter(self) -> Matrix:
        zeroth, first, second = (moments.about(self.powers[0].anchor) for moments in self.powers)
        own = zeroth.weight * second.second - 2 * first.weight * first.second + second.weight * zeroth.second
        cross = np.outer(second.first, zeroth.first) - np.outer(first.first, first.first)
        return np.asarray(own - cross - cross.T)

    def widened(self, positions: Codes, width: int) -> "TargetMoments":
        return TargetMoments(self.origin, tuple(moments.widened(positions, width) for moments in self.powers))

    def __add__(self, other: "TargetMoments") -> "TargetMoments":
        origin = max(self, other, key=lambda moments: moments.powers[0].weight).origin
        return TargetMoments(
            origin, tuple(a + b for a, b in zip(self._about(origin), other._about(origin), strict=True))
        )

    def _about(self, origin: float) -> tuple[Moments, ...]:
        shift = self.origin - origin
        zeroth, first, second = self.powers
        return zeroth, first + zeroth * shift, second + first * (2 * shift) + zeroth * shift**2


def absolute_difference_scatter(cloud: Cloud) -> Matrix:
    """For the power 1."""
    target, weights = _target_and_weights(cloud)
    scatter = _sorted_scatter(cloud, target, weights)
    if cloud.split is not None:
        before = np.arange(len(target)) < cloud.split
        scatter -= _sorted_scatter(cloud, target, weights * before) + _sorted_scatter(cloud, target, weights * ~before)
    return scatter


def _sorted_scatter(cloud: Cloud, target: Vector, weights: Vector) -> Matrix:
    """In order of y, a row's weights to all earlier rows follow from two running sums."""
    order = np.argsort(target)
    y, weights = target[order] - target[order[len(order) // 2]], weights[order]
    below, below_y = np.cumsum(weights), np.cumsum(weights * y)
    degrees = y * (2 * below - below[-1]) - (2 * below_y - below_y[-1])
    width = len(cloud.scale)
    half, carried, carried_y = np.zeros((width, width)), np.zeros(width), np.zeros(width)
    for span in spans(len(y), max(256, CELLS_PER_BLOCK // 8 // width)):
        points, own_y = cloud.points(order[span]), y[span, None]
        weighted = points * weights[span, None]
        sums, sums_y = carried + np.cumsum(weighted, axis=0), carried_y + np.cumsum(weighted * own_y, axis=0)
        half += weighted.T @ (points * (degrees[span, None] / 2) - (own_y * sums - sums_y))
        carried, carried_y = sums[-1], sums_y[-1]
    return half + half.T


def _target_and_weights(sample: Sample) -> tuple[Vector, Vector]:
    assert sample.target is not None
    return sample.target, np.ones(len(sample.target)) if sample.weights is None else sample.weights
