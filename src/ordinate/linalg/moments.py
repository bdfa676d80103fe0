"""The mergeable summary of weighted points."""

from dataclasses import dataclass

import numpy as np

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio


def weighted_square(rows: Matrix, weights: Vector | None) -> Matrix:
    """rows' diag(weights) rows. The rows may be overwritten."""
    if weights is not None and (weights < 0).any():
        return np.asarray((rows.T * weights) @ rows)
    if weights is not None:
        rows *= np.sqrt(weights)[:, None]  # The product of an array with itself takes half the time.
    return rows.T @ rows


def mean_variances(masses: Matrix, squares: Matrix) -> Matrix:
    """Compute S_c (1 / W_c - 1 / W)² + (S - S_c) / W², the variance of a group's mean less the overall one.

    The values have variance 1. W and S sum the weights and their squares, and the groups c run along the second axis.
    """
    inverse = ratio(1.0, masses.sum(axis=1, keepdims=True))
    others = np.maximum(squares.sum(axis=1, keepdims=True) - squares, 0.0)
    return np.asarray((squares * (ratio(1.0, masses) - inverse) ** 2 + others * inverse**2) * (masses > 0))


@dataclass(frozen=True)
class Moments:
    """Weighted sums of 1, of x - anchor and of its outer square.

    The anchor lies among the points: sums about the origin lose every digit on data far from it.
    """

    anchor: Vector
    weight: float
    first: Vector
    second: Matrix

    @classmethod
    def of(cls, offsets: Matrix, weights: Vector | None, anchor: Vector) -> "Moments":
        """Sum rows that already have the anchor subtracted. They may be overwritten."""
        counts = np.ones(len(offsets)) if weights is None else weights
        return cls(anchor, counts.sum(), counts @ offsets, weighted_square(offsets, weights))

    @property
    def drift(self) -> Vector:
        """The mean less the anchor."""
        return ratio(self.first, self.weight)

    @property
    def mean(self) -> Vector:
        return self.anchor + self.drift

    @cached_property
    def scatter(self) -> Matrix:
        """The weighted sum of squares and products about the mean."""
        outer = np.dot(self.first[:, None], self.drift[None])  # BLAS takes a third of the time of `np.outer`.
        return np.asarray(np.subtract(self.second, outer, out=outer))

    def about(self, anchor: Vector) -> "Moments":
        if anchor is self.anchor or not (shift := self.anchor - anchor).any():
            return self
        cross = np.outer(self.first + self.weight * shift / 2, shift)
        return Moments(anchor, self.weight, self.first + self.weight * shift, self.second + cross + cross.T)

    def widened(self, positions: Codes, width: int) -> "Moments":
        """Move the columns to `positions`, among new ones in which every point has a zero."""
        if np.array_equal(positions, np.arange(width)):
            return self
        anchor, first, second = np.zeros(width), np.zeros(width), np.zeros((width, width))
        anchor[positions], first[positions], second[np.ix_(positions, positions)] = self.anchor, self.first, self.second
        return Moments(anchor, self.weight, first, second)

    def __add__(self, other: "Moments") -> "Moments":
        anchor = max(self, other, key=lambda moments: abs(moments.weight)).anchor
        a, b = self.about(anchor), other.about(anchor)
        return Moments(anchor, a.weight + b.weight, a.first + b.first, a.second + b.second)

    def __mul__(self, factor: float) -> "Moments":
        return Moments(self.anchor, self.weight * factor, self.first * factor, self.second * factor)
