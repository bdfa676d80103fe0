"""Pair weights from a numeric target."""

from dataclasses import dataclass, replace

import numpy as np

from ordinate.data.parameters import require_number
from ordinate.linalg.arrays import Matrix, Vector, rescaled, spans
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import CELLS_PER_BLOCK
from ordinate.linalg.target_moments import TargetMoments
from ordinate.linalg.threads import parallel_map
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
        is_before = np.arange(len(target)) < scaled.split
        for is_inside in (is_before, ~is_before):
            scatter -= _sorted_scatter(scaled, target, weights * is_inside)
    return scatter


def _sorted_scatter(scaled: ScaledRows, target: Vector, weights: Vector) -> Matrix:
    """Compute the sum of d_i w_i x_i x_i', less that of g_k (S_k (T - S_k)' + (T - S_k) S_k').

    In order of y, g_k is the gap to the next row, S_k is the sum of w x up to row k, and T is the sum over all rows.
    A row's degree d_i is the sum of w_j |y_i - y_j|.
    """
    order = np.argsort(target)
    y, in_order = target[order] - target[order[len(order) // 2]], weights[order]
    below, below_y, gaps = np.cumsum(in_order), np.cumsum(in_order * y), np.diff(y, append=y[-1])
    degrees, total = np.empty(len(y)), np.zeros(len(scaled.scale))
    degrees[order] = y * (2 * below - below[-1]) - (2 * below_y - below_y[-1])
    origin = np.zeros_like(total)

    def of_block(span: slice) -> tuple[Vector, Moments]:
        sums = scaled.table.take(order[span]).minus(scaled.centre)
        sums *= in_order[span, None]
        np.cumsum(sums, axis=0, out=sums)
        return sums[-1].copy(), Moments.of(sums, gaps[span], origin)

    running = Moments.of(np.empty((0, len(origin))), None, origin)
    for more, moments in parallel_map(of_block, spans(len(y), max(256, CELLS_PER_BLOCK // 2 // len(origin)))):
        # A block's running sums start from the total of the earlier blocks.
        running, total = running + replace(moments, anchor=total).about(origin), total + more
    cross = np.outer(running.first, total)
    own = scaled.table.moments(scaled.centre, degrees * weights).second
    return rescaled(own + 2 * running.second - cross - cross.T, scaled.scale)
