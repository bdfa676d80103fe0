"""The mergeable sums from which the scatter under pair weights (y_i - y_j)² follows."""

from dataclasses import dataclass
from operator import add

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import Table


@dataclass(frozen=True)
class TargetMoments:
    """The rows' moments, weighted by (y - origin) to the powers 0, 1 and 2: all that squared differences need."""

    origin: float
    powers: tuple[Moments, ...]

    @classmethod
    def of(cls, table: Table, weights: Vector | None, target: Vector | None, plain: Moments) -> "TargetMoments":
        """`plain` is the moments for the power 0."""
        assert target is not None
        weights = np.ones(len(target)) if weights is None else weights
        origin = float(np.average(target, weights=weights))
        higher = (table.moments(plain.anchor, weights * (target - origin) ** power) for power in (1, 2))
        return cls(origin, (plain, *higher))

    @property
    def scatter(self) -> Matrix:
        zeroth, first, second = (moments.about(self.powers[0].anchor) for moments in self.powers)
        squares = zeroth.weight * second.second - 2 * first.weight * first.second + second.weight * zeroth.second
        cross = np.outer(second.first, zeroth.first) - np.outer(first.first, first.first)
        return np.asarray(squares - cross - cross.T)

    def widened(self, positions: Codes, width: int) -> "TargetMoments":
        return TargetMoments(self.origin, tuple(moments.widened(positions, width) for moments in self.powers))

    def __add__(self, other: "TargetMoments") -> "TargetMoments":
        origin = max(self, other, key=lambda moments: moments.powers[0].weight).origin
        return TargetMoments(origin, tuple(map(add, self._about(origin), other._about(origin))))

    def _about(self, origin: float) -> tuple[Moments, ...]:
        shift = self.origin - origin
        zeroth, first, second = self.powers
        return zeroth, first + zeroth * shift, second + first * (2 * shift) + zeroth * shift**2
