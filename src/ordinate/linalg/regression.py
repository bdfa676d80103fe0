"""An orthonormal basis of a few explanatory columns, under the weights of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ordinate.linalg.arrays import EPSILON, Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.tables import membership

ALIASED = 1e-7
"""A column of which earlier ones leave less than this share of the norm adds nothing to them."""


def orthonormal(columns: Matrix) -> tuple[Matrix, Mask]:
    """Give the Gram-Schmidt basis of columns that are no longer than 1, and say which of them added to it."""
    basis, kept, rank = np.empty((min(columns.shape), len(columns))), np.zeros(columns.shape[1], dtype=bool), 0
    for at, column in enumerate(columns.T):
        for _ in range(2):  # The second pass removes the rounding of the first.
            column = column - (basis[:rank] @ column) @ basis[:rank]
        if (length := np.linalg.norm(column)) >= ALIASED:
            basis[rank], kept[at], rank = column / length, True, rank + 1
    return basis[:rank].T, kept


def with_products(values: Matrix, origin: Vector, products: Sequence[Sequence[int]]) -> Matrix:
    """Give one column for each list of positions: that column of the values, or the product of those columns.

    The factors of a product are measured from `origin`. Beside its factors it then spans the same space as the plain
    product, and is far less collinear with them.
    """
    columns = values[:, [factors[0] for factors in products]]
    for at, factors in enumerate(map(list, products)):
        if len(factors) > 1:
            columns[:, at] = (values[:, factors] - origin[factors]).prod(axis=1)
    return columns


def group_means(columns: Matrix, shares: Vector, groups: Codes) -> Matrix:
    masses = np.bincount(groups, shares)
    return np.asarray(membership(groups, shares / masses[groups], len(masses)) @ columns)


@dataclass(frozen=True)
class Regressors:
    """Explanatory columns as uncorrelated scores of variance 1, each what one column adds to those before it."""

    deviations: Vector
    """A constant column has the deviation zero."""
    kept: Mask
    scores: Matrix
    correlations: Matrix
    """Each score has a row, and each column, kept or not, has a column."""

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
        return cls(deviations, kept, tall @ basis / roots, basis.T @ square)

    @property
    def standardized(self) -> Matrix:
        """Give every column with the mean 0 and the variance 1. A constant one is zero."""
        return np.asarray(self.scores @ self.correlations)

    @property
    def coefficients(self) -> Matrix:
        """The scores are (columns - centre) @ coefficients."""
        coefficients = np.zeros(self.correlations.shape[::-1])
        coefficients[self.kept] = np.linalg.inv(self.correlations[:, self.kept]) / self.deviations[self.kept, None]
        return coefficients

    @property
    def inflations(self) -> Vector:
        """The kept columns' variance inflation factors are the diagonal of their inverse correlation matrix."""
        return np.asarray((np.linalg.inv(self.correlations[:, self.kept]) ** 2).sum(axis=1))
