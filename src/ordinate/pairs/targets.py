"""Pair weights from a numeric target."""

import numpy as np

from ordinate.core.arrays import Matrix, rescaled
from ordinate.core.cloud import Cloud
from ordinate.core.targets import TargetMoments, absolute_difference_scatter
from ordinate.core.tiles import tiled_scatter
from ordinate.pairs.base import PairWeights, Reads


class TargetDifference(PairWeights):
    """A pair has weight |y_i - y_j|^power, for a numeric y.

    Parameters
    ----------
    power : float, default 2
        Powers 1 and 2 take near-linear time, and with 2 the rows may come in chunks. Others weigh every pair.
    """

    def __init__(self, power: float = 2) -> None:
        self.power = power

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
            moments = TargetMoments.of(cloud, cloud.table.moments(cloud.centre, cloud.weights))
            return rescaled(moments.scatter, cloud.scale)
        if self.power == 1:
            return absolute_difference_scatter(cloud)
        y = np.asarray(cloud.target)
        remedy = "The powers 1 and 2 take seconds."
        return tiled_scatter(cloud, lambda a, b, _: np.abs(y[a, None] - y[b]) ** self.power, remedy=remedy)
