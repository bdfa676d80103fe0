"""Pair weights from a numeric target."""

from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Matrix, Vector, rescaled, spans
from ordinate.linalg.tables import CELLS_PER_BLOCK
from ordinate.linalg.target_moments import TargetMoments
from ordinate.pairs.cloud import Cloud
from ordinate.pairs.tiles import tiled_scatter
from ordinate.pairs.weights import PairWeights, Reads


@dataclass(repr=False, eq=False)
class TargetDifference(PairWeights):
    """A pair has weight |y_i - y_j|^power, for a numeric y.

    Parameters
    ----------
    power : float, default 2
        Powers 1 and 2 take near-linear time, and with 2 the rows may come in chunks. Others weigh every pair.
    """

    power: float = 2

    @property
    def reads(self) -> Reads:
        return "numbers"

    @property
    def has_summary(self) -> bool:
        return self.power == 2

    def check(self) -> None:
        self._require_number("power")

    def scatter(self, cloud: Cloud) -> Matrix:
        if self.power == 2:
            plain = cloud.table.moments(cloud.centre, cloud.weights)
            return rescaled(TargetMoments.of(cloud.table, cloud.weights, cloud.target, plain).scatter, cloud.scale)
        if self.power == 1:
            return _absolute_difference_scatter(cloud)
        y = np.asarray(cloud.target)
        remedy = "The powers 1 and 2 take seconds."
        return tiled_scatter(cloud, lambda a, b, _: np.abs(y[a, None] - y[b]) ** self.power, remedy=remedy)


def _absolute_difference_scatter(cloud: Cloud) -> Matrix:
    """For the power 1, with no pass over the pairs."""
    target = np.asarray(cloud.target)
    weights = np.ones(len(target)) if cloud.weights is None else cloud.weights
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
        points, block_y = cloud.points(order[span]), y[span, None]
        weighted = points * weights[span, None]
        sums, sums_y = carried + np.cumsum(weighted, axis=0), carried_y + np.cumsum(weighted * block_y, axis=0)
        half += weighted.T @ (points * (degrees[span, None] / 2) - (block_y * sums - sums_y))
        carried, carried_y = sums[-1], sums_y[-1]
    return half + half.T
