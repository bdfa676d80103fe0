"""The scatter under pair weights that depend on the two rows' classes alone."""

from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Matrix, Vector, rescaled
from ordinate.linalg.implicit_covariance import ImplicitCovariance
from ordinate.linalg.lanczos import Operator
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import membership
from ordinate.pairs.scaled_rows import ScaledRows


@dataclass(frozen=True)
class ClassPairs:
    """The weight of a pair inside each class, and of a pair across two."""

    sizes: Vector
    within: Vector
    between: Vector | Matrix
    """A matrix with a zero diagonal, or a vector u for weights u_k u_l, which spares a square of the classes."""

    @property
    def degrees(self) -> Vector:
        """The summed weight of the pairs that a row of each class is in."""
        return np.asarray(self._across(self.sizes) + self.within * self.sizes)

    def scatter_of_moments(self, moments: tuple[Moments, ...]) -> Matrix:
        origin = max(moments, key=lambda of_class: of_class.weight).anchor
        means = np.array([of_class.anchor - origin + of_class.drift for of_class in moments])
        within = sum(degree * of_class.scatter for degree, of_class in zip(self.degrees, moments, strict=True))
        return np.asarray(within + self._between_scatter(means))

    def scatter_of_rows(self, scaled: ScaledRows) -> Matrix:
        """Weight every row by its degree and take one product, which spares a square matrix for each class."""
        means = scaled.class_sums / self.sizes[:, None]
        about_centre = scaled.table.moments(scaled.centre, self._row_degrees(scaled)).second
        within = about_centre - (means.T * (self.degrees * self.sizes)) @ means
        return rescaled(within + self._between_scatter(means), scaled.scale)

    def operator(self, scaled: ScaledRows, rows: ImplicitCovariance) -> Operator:
        """The scatter by its products, for a table that is large both ways."""
        degrees, members = self._row_degrees(scaled), membership(scaled.codes, scaled.weights, len(self.sizes))

        def times(vector: Vector) -> Vector:
            scores = rows.rows_times(scaled.scale * vector)
            sums = members @ scores
            pulls = members.T @ (self._across(sums) + self.within * sums)
            return scaled.scale * rows.rows_transposed_times(degrees * scores - pulls)

        return Operator(times, len(scaled.scale))

    def trace(self, scaled: ScaledRows) -> float:
        sums = scaled.class_sums * scaled.scale
        _, squared = scaled.table.placed(scaled.centre, np.empty((len(scaled.scale), 0)), scaled.scale**2)
        squares = self._row_degrees(scaled) @ squared
        return float(squares - np.vdot(sums, self._across(sums) + self.within[:, None] * sums))

    def _row_degrees(self, scaled: ScaledRows) -> Vector:
        return self.degrees[scaled.codes] * (1.0 if scaled.weights is None else scaled.weights)

    def _across(self, by_class: Matrix) -> Matrix:
        """For each class, the sum over the other classes, weighted."""
        if self.between.ndim == 2:
            return self.between @ by_class
        weighted = by_class.T * self.between
        return np.asarray(((weighted.sum(axis=-1, keepdims=True) - weighted) * self.between).T)

    def _between_scatter(self, means: Matrix) -> Matrix:
        offsets = means - np.average(means, axis=0, weights=self.sizes)
        sums = offsets * self.sizes[:, None]
        return np.asarray(sums.T @ (offsets * self._across(self.sizes)[:, None] - self._across(sums)))
