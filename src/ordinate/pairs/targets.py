"""Pair weights from a numeric target."""

from dataclasses import dataclass

import numpy as np

from ordinate.data.parameters import require_number
from ordinate.linalg.arrays import Matrix, Vector, rescaled, spans
from ordinate.linalg.tables import CELLS_PER_BLOCK
from ordinate.linalg.target_moments import TargetMoments
from ordinate.pairs.scaled_rows import ScaledRows
from ordinate.pairs.tiles import tiled_scatter
from ordinate.pairs.weights import PairWeights


@dataclass(repr=False, eq=False)
class TargetDifference(PairWeights):
    """A pair has weight |y_i - y_j|^power, for a numeric y.

    Parameters
    ----------
    power : float, default 2
        Powers 1 and 2 take near-linear time, and with 2 the rows may come in chunks. Others weigh every pair.
    """

    power: float = 2

    reads = "numbers"

    @property
    def has_summary(self) -> bool:
        return self.power == 2

    def check(self) -> None:
        require_number("TargetDifference's power", self.power)

    def scatter(self, scaled: ScaledRows) -> Matrix:
        if self.power == 2:
            plain = scaled.table.moments(scaled.centre, scaled.weights)
            return rescaled(TargetMoments.of(scaled.table, scaled.weights, scaled.target, plain).scatter, scaled.scale)
        if self.power == 1:
            return _absolute_difference_scatter(scaled)
        y = np.asarray(scaled.target)
        remedy = "The powers 1 and 2 take seconds."
        return tiled_scatter(scaled, lambda a, b, _: np.abs(y[a, None] - y[b]) ** self.power, remedy=remedy)


def _absolute_difference_scatter(scaled: ScaledRows) -> Matrix:
    """Sum |y_i - y_j| (x_i - x_j)(x_i - x_j)' with no pass over the pairs."""
    target = np.asarray(scaled.target)
    weights = np.ones(len(target)) if scaled.weights is None else scaled.weights
    scatter = _sorted_scatter(scaled, target, weights)
    if scaled.split is not None:
        before = np.arange(len(target)) < scaled.split
        scatter -= _sorted_scatter(scaled, target, weights * before) + _sorted_scatter(
            scaled, target, weights * ~before
        )
    return scatter


def _sorted_scatter(scaled: ScaledRows, target: Vector, weights: Vector) -> Matrix:
    """In order of y, a row's weights to all earlier rows follow from two running sums."""
    order = np.argsort(target)
    y, weights = target[order] - target[order[len(order) // 2]], weights[order]
    below, below_y = np.cumsum(weights), np.cumsum(weights * y)
    degrees = y * (2 * below - below[-1]) - (2 * below_y - below_y[-1])
    width = len(scaled.scale)
    half, carried, carried_y = np.zeros((width, width)), np.zeros(width), np.zeros(width)
    for span in spans(len(y), max(256, CELLS_PER_BLOCK // 8 // width)):
        points, block_y = scaled.points(order[span]), y[span, None]
        weighted = points * weights[span, None]
        sums, sums_y = carried + np.cumsum(weighted, axis=0), carried_y + np.cumsum(weighted * block_y, axis=0)
        half += weighted.T @ (points * (degrees[span, None] / 2) - (block_y * sums - sums_y))
        carried, carried_y = sums[-1], sums_y[-1]
    return half + half.T
