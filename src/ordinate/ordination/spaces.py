"""What a constrained analysis asks of the rows that it explains, and how a table answers."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ordinate.caching import cached_property
from ordinate.data.rows import Rows
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Codes, Matrix, Vector, members, ratio, rescaled
from ordinate.linalg.correspondence import standard_coordinates
from ordinate.linalg.eigen import SQUARE_PREFERRED, WHOLE_SPECTRUM, Spectrum, decompose
from ordinate.linalg.implicit_covariance import ImplicitCovariance
from ordinate.linalg.tables import Sparse, membership
from ordinate.ordination.triplet import Triplet

_MOST_DENSE_CELLS = 50_000_000


class Space(Protocol):
    """Centred rows with the weights D = diag(shares) and the inner products K.

    A space holds them as a matrix T of `width` columns, which is either a table Y with K = YY', or K itself.
    A `basis` is B = Q'D, for uncorrelated scores Q of variance 1, and its `coefficients` are BT.
    """

    shares: Vector
    width: int
    total: float
    """The total inertia is the trace of DK."""
    rounding: float
    """An inertia below this is rounding error."""

    def coefficients(self, basis: Matrix) -> Matrix:
        """Give BT, the coefficients of the regression of T on the scores."""

    def duals(self, basis: Matrix, coefficients: Matrix) -> Matrix:
        """Give the vectors V for which TV = KB'."""

    def products(self, basis: Matrix, coefficients: Matrix | None = None) -> Matrix:
        """Give BKB', whose trace is the inertia that the scores explain. B may be a stack, of any scores."""

    def times(self, matrix: Matrix) -> Matrix:
        """Give K @ matrix."""

    def between(self, groups: Codes) -> float:
        """Give the inertia of the groups' weighted means, which is the sum over groups of 1'DKD1 / 1'D1."""

    def between_each(self, count: int) -> Callable[[Codes], Vector] | None:
        """Give what finds `between` for a stack of permutations of so many groups, if `products` would be slower."""

    def sums_within_each(self, count: int) -> Callable[[Codes], Matrix] | None:
        """Give what sums each row of K over its own group for a stack of groupings, if `times` would be slower."""

    def to_centroids(self, groups: Codes) -> Vector:
        """Give each row's squared distance to the weighted mean of its group."""

    def principal_axes(self, count: int | None) -> Spectrum:
        """Give the positive eigenvalues of DK, and `count` vectors V for which TV are the rows on those axes."""

    def axes(self, basis: Matrix, coefficients: Matrix, count: int | None) -> Spectrum:
        """Give the positive eigenvalues of BKB', and `count` vectors V for which TV are the rows on those axes."""

    def coordinates(self, vectors: Matrix) -> Matrix:
        """Give TV."""

    def residual_eigenvalues(self, scores: Matrix, coefficients: Matrix, count: int) -> Vector:
        """Give at least `count` leading eigenvalues of DRKR', where R = I - QB takes the scores Q out."""


class TableSpace:
    """The space of the table Y = (rows - centre) * scale, which stays as sparse as it came."""

    def __init__(self, rows: Rows, geometry: str) -> None:
        self.rows, self.geometry = rows, geometry
        self.triplet = Triplet.of(Sums.counting(rows), rows).in_geometry(geometry)
        assert isinstance(self.triplet.covariance, ImplicitCovariance)
        self.covariance, self.scale = self.triplet.covariance, self.triplet.scale
        self.shares, self.width = self.covariance.shares, len(self.scale)
        self.column_masses = self.covariance.centre if rows.encoding.as_profiles else np.ones(self.width)
        self.total = float(self.covariance.variances @ self.scale**2)
        self.rounding = self.triplet.error * self.total

    def coefficients(self, basis: Matrix) -> Matrix:
        return np.multiply(self.covariance.rows_transposed_times(basis.T).T, self.scale, order="C")

    def duals(self, basis: Matrix, coefficients: Matrix) -> Matrix:
        return coefficients.T

    def products(self, basis: Matrix, coefficients: Matrix | None = None) -> Matrix:
        if coefficients is None:
            coefficients = self._condensed(basis.reshape(-1, len(self.shares))).reshape(*basis.shape[:-1], -1)
        return np.asarray(coefficients @ coefficients.mT)

    def times(self, matrix: Matrix) -> Matrix:
        return self.coordinates(self.coefficients(matrix.T).T)

    def between(self, groups: Codes) -> float:
        masses = np.bincount(groups, self.shares)
        rows, remaining = self.rows.table.centred(self.covariance.centre, self.shares)
        sums = membership(groups, self.shares / np.sqrt(masses[groups]), len(masses)) @ rows
        return float(((sums * sums).sum(axis=0) - remaining**2) @ self.scale**2)

    def between_each(self, count: int) -> None:
        return None

    def sums_within_each(self, count: int) -> None:
        return None

    def to_centroids(self, groups: Codes) -> Vector:
        squared = np.empty(len(groups))
        for rows in members(groups, groups.max() + 1):
            table, shares = self.rows.table.take(rows), self.shares[rows]
            centroid = ImplicitCovariance(table, shares / shares.sum()).centre
            squared[rows] = table.placed(centroid, np.empty((self.width, 0)), self.scale**2)[1]
        return squared

    def principal_axes(self, count: int | None) -> Spectrum:
        triplet = self.triplet
        if self.width <= WHOLE_SPECTRUM:
            triplet = Triplet.of(Sums.of(self.rows), self.rows).in_geometry(self.geometry)
        axes = triplet.axes(count)
        return Spectrum(axes.values, axes.vectors, complete=self.width <= WHOLE_SPECTRUM)

    def axes(self, basis: Matrix, coefficients: Matrix, count: int | None) -> Spectrum:
        # The SVD of BY keeps the digits of a small axis, which BKB' has squared away.
        vectors, singular, _ = np.linalg.svd(coefficients.T, full_matrices=False)
        spectrum = Spectrum(singular**2, vectors, complete=True).above(self.rounding)
        return spectrum.oriented(count, ratio(1.0, np.sqrt(self.column_masses)))

    def coordinates(self, vectors: Matrix) -> Matrix:
        return self.covariance.rows_times(vectors * self.scale[:, None])

    def residual_eigenvalues(self, scores: Matrix, coefficients: Matrix, count: int) -> Vector:
        """These are also the eigenvalues of Y'DY - (BY)'BY. All are found if one side of the table is short."""
        covariance, scale = self.covariance, self.scale
        if self.width <= min(len(self.shares), WHOLE_SPECTRUM):
            matrix = rescaled(self.rows.table.moments(covariance.centre, self.shares).second, scale)
            return np.linalg.eigvalsh(matrix - coefficients.T @ coefficients)[::-1]
        if len(self.shares) <= WHOLE_SPECTRUM:
            unit, products = scores.T * np.sqrt(self.shares), covariance.row_products(scale)
            products -= unit.T @ (unit @ products)
            return np.linalg.eigvalsh(products - (products @ unit.T) @ unit)[::-1]
        return decompose(covariance.operator(scale, count).plus(-coefficients.T, coefficients), count).values

    def column_coordinates(self, axes: Spectrum) -> Matrix:
        """Give the columns' principal coordinates, V sqrt(eigenvalue / mass)."""
        return np.asarray(standard_coordinates(axes.vectors, self.column_masses) * np.sqrt(axes.leading))

    @cached_property
    def _condensed(self) -> Callable[[Matrix], Matrix]:
        """The fastest way to BY for many B. It may turn the columns of Y, since that leaves K as it is."""
        table, (height, width) = self.rows.table, self.rows.table.shape
        is_filled = not isinstance(table, Sparse) or table.stored > 0.05 * height * width
        if height < min(width / 2, SQUARE_PREFERRED) and (is_filled or height**2 < 20 * table.stored):
            values, vectors = np.linalg.eigh(self.covariance.row_products(self.scale))
            dense = vectors * np.sqrt(np.maximum(values, 0.0) / self.shares[:, None])
        elif is_filled and height * width <= _MOST_DENSE_CELLS:
            dense = table.minus(self.covariance.centre) * self.scale
        else:
            return self.coefficients
        return lambda basis: basis @ dense
