"""Weighted least squares of a whole table on a few explanatory columns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ordinate.linalg.arrays import EPSILON, Mask, Matrix, Vector, ratio, rescaled
from ordinate.linalg.covariance import ImplicitCovariance
from ordinate.linalg.eigen import SQUARE_PREFERRED, WHOLE_SPECTRUM, Operator, decompose
from ordinate.linalg.tables import Sparse

ALIASED = 1e-7
"""A column of which earlier ones leave less than this share of the norm adds nothing to them."""
_MOST_DENSE_CELLS = 50_000_000


def orthonormal(columns: Matrix) -> tuple[Matrix, Mask]:
    """Gram and Schmidt's basis from left to right, and the columns that added to it. None is longer than 1."""
    basis, kept, rank = np.empty((min(columns.shape), len(columns))), np.zeros(columns.shape[1], dtype=bool), 0
    for at, column in enumerate(columns.T):
        for _ in range(2):  # The second pass removes the rounding of the first.
            column = column - (basis[:rank] @ column) @ basis[:rank]
        if (length := np.linalg.norm(column)) >= ALIASED:
            basis[rank], kept[at], rank = column / length, True, rank + 1
    return basis[:rank].T, kept


@dataclass(frozen=True)
class Regressors:
    """Explanatory columns as uncorrelated scores of variance 1, each what one column adds to those before it."""

    centre: Vector
    deviations: Vector
    """Zero for a constant column."""
    kept: Mask
    scores: Matrix
    correlations: Matrix
    """Of each score with each column, kept or not."""

    @classmethod
    def of(cls, columns: Matrix, shares: Vector) -> "Regressors":
        centre, roots = columns[0] + shares @ (columns - columns[0]), np.sqrt(shares)[:, None]
        offsets = (columns - centre) * roots
        reach = np.abs(offsets).max(axis=0)  # Squares of very large or small units would be lost.
        deviations = reach * np.linalg.norm(ratio(offsets, reach), axis=0)
        deviations *= deviations > 2 * EPSILON * np.abs(centre)
        # Householder's step leaves only a small square for the slower one, which can drop columns.
        tall, square = linalg.qr(ratio(offsets, deviations), mode="economic", check_finite=False)
        basis, kept = orthonormal(square)
        return cls(centre, deviations, kept, tall @ basis / roots, basis.T @ square)

    @property
    def coefficients(self) -> Matrix:
        """The scores are (columns - centre) @ coefficients."""
        coefficients = np.zeros(self.correlations.shape[::-1])
        coefficients[self.kept] = np.linalg.inv(self.correlations[:, self.kept]) / self.deviations[self.kept, None]
        return coefficients

    @property
    def inflations(self) -> Vector:
        """The kept columns' variance inflation factors: the diagonal of their inverse correlation matrix."""
        return np.asarray((np.linalg.inv(self.correlations[:, self.kept]) ** 2).sum(axis=1))


@dataclass(frozen=True)
class Response:
    """The table Y = (rows - centre) * scale, whose rows weigh D = diag(shares)."""

    rows: ImplicitCovariance
    scale: Vector

    def covariances(self, scores: Matrix) -> Matrix:
        """scores' D Y. For uncorrelated scores of variance 1, these are the coefficients of Y on them."""
        return np.asarray(self.rows.rows_transposed_times(scores * self.rows.shares[:, None]).T * self.scale)

    def residual_eigenvalues(self, scores: Matrix, coefficients: Matrix, count: int) -> Vector:
        """Of Y'DY less the part that the scores fit: all if one side is short, and else at least `count`."""
        (height, width), shares, scale = self.rows.table.shape, self.rows.shares, self.scale
        if width <= min(height, WHOLE_SPECTRUM):
            matrix = rescaled(self.rows.table.moments(self.rows.centre, shares).second, scale)
            return np.linalg.eigvalsh(matrix - coefficients.T @ coefficients)[::-1]
        if height <= WHOLE_SPECTRUM:
            basis, products = scores * np.sqrt(shares)[:, None], self.rows.row_products(scale)
            products -= basis @ (basis.T @ products)
            return np.linalg.eigvalsh(products - (products @ basis) @ basis.T)[::-1]

        def times(vector: Vector) -> Vector:
            return np.asarray(scale * self.rows.times(scale * vector) - (coefficients @ vector) @ coefficients)

        return decompose(Operator(times, width), count).values

    def condensed(self) -> Callable[[Matrix], Matrix]:
        """M -> M'Y, up to a turn of Y's columns, which changes no inertia. It pays when there are many M."""
        table, shares = self.rows.table, self.rows.shares
        height, width = table.shape
        is_filled = not isinstance(table, Sparse) or table.stored > 0.05 * height * width
        if height < min(width / 2, SQUARE_PREFERRED) and (is_filled or height**2 < 20 * table.stored):
            values, vectors = np.linalg.eigh(self.rows.row_products(self.scale))
            dense = vectors * np.sqrt(np.maximum(values, 0.0) / shares[:, None])
        elif is_filled and height * width <= _MOST_DENSE_CELLS:
            dense = table.minus(self.rows.centre) * self.scale
        else:
            return lambda matrix: np.multiply(self.rows.rows_transposed_times(matrix).T, self.scale, order="C")
        return lambda matrix: matrix.T @ dense
