"""The space of rows that are known by their distances alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.eigen import Spectrum, decompose, iterates, require_square, rounding_error
from ordinate.linalg.lanczos import Operator, Product, leading_pairs
from ordinate.linalg.triangle import Triangle
from ordinate.messages import InputError
from ordinate.progress import progress

_FEWEST_GROUPS, _FEWEST_ROWS = 4, 1_500
"""From so many on, summing the cells within permuted groups is quicker than matrix products are."""
_FEWEST_FOR_ROWS, _LEAST_WORK = 5, 10_000_000
"""The same holds for each row's own sum from so many groups on, if the groups times the cells are also so many."""


class GramSpace:
    """The space of Gower's matrix K = -J D² J / 2, where J centres. Unless D is Euclidean, K has negative eigenvalues.

    The notation is that of `Space`, with T = K and equal shares.
    """

    def __init__(self, size: int, fill: Callable[[slice, Matrix], None]) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            self.gram, self.means = Triangle.gower(size, fill)
        self.shares, self.width, self.total = np.full(size, 1 / size), size, -float(self.means.mean())
        if not np.isfinite(self.total):
            raise InputError("The distances are too large to square and sum in 64 bits. Divide them by a constant.")
        self.rounding = rounding_error(size, size) * self.total

    def coefficients(self, basis: Matrix) -> Matrix:
        return self.gram.times(basis.T).T

    def duals(self, basis: Matrix, coefficients: Matrix) -> Matrix:
        return basis.T

    def products(self, basis: Matrix, coefficients: Matrix | None = None) -> Matrix:
        return self.gram.between(basis) if coefficients is None else np.asarray(coefficients @ basis.T)

    def times(self, matrix: Matrix) -> Matrix:
        return self.gram.times(matrix)

    def between(self, groups: Codes) -> float:
        return float(self.shares @ (self.gram.sums_within(groups) / np.bincount(groups)[groups]))

    def between_each(self, count: int) -> Callable[[Codes], Vector] | None:
        if count < _FEWEST_GROUPS or self.width < _FEWEST_ROWS:
            return None
        return lambda groupings: self.gram.block_sums(groupings, 1 / (np.bincount(groupings[0]) * self.width))

    def sums_within_each(self, count: int) -> Callable[[Codes], Matrix] | None:
        is_quicker = count >= _FEWEST_FOR_ROWS and count * self.width**2 >= _LEAST_WORK
        return self.gram.sums_within_each if is_quicker else None

    def to_centroids(self, groups: Codes) -> Vector:
        sizes = np.bincount(groups)
        means = self.gram.sums_within(groups) / sizes[groups]
        return np.asarray(self.gram.diagonal - 2 * means + (np.bincount(groups, means) / sizes)[groups])

    def axes(self, basis: Matrix, coefficients: Matrix, count: int | None) -> Spectrum:
        values, vectors = np.linalg.eigh(coefficients @ basis.T)
        return self._as_weights(Spectrum(values[::-1], basis.T @ vectors[:, ::-1], complete=True), count)

    def principal_axes(self, count: int | None) -> Spectrum:
        spectrum = self._residual_spectrum(np.empty((self.width, 0)), count)
        return self._as_weights(replace(spectrum, vectors=spectrum.vectors / np.sqrt(self.width)), count)

    def coordinates(self, vectors: Matrix) -> Matrix:
        return self.gram.times(vectors)

    def residual_eigenvalues(self, scores: Matrix, coefficients: Matrix, count: int) -> Vector:
        return self._residual_spectrum(scores, count).values

    def lowest_eigenvalue(self, scale: float) -> float:
        """Give the lowest eigenvalue of DK, to within a ten-thousandth of `scale` or of itself."""
        with self._watched("Looking for negative eigenvalues") as times:
            values, _ = leading_pairs(Operator(lambda v: scale * v - times(v), self.width), 1, 1e-4)
        return float(scale - values[0])

    def _residual_spectrum(self, scores: Matrix, count: int | None) -> Spectrum:
        def rest(matrix: Matrix) -> Matrix:
            return np.asarray(matrix - scores @ (scores.T @ matrix) / self.width)

        if iterates(self.width, count):
            with self._watched("Finding axes") as times:
                return decompose(Operator(lambda v: rest(times(rest(v))), self.width), count)
        require_square(self.width)
        return decompose(rest(rest(self.gram.square()).T) / self.width, count)

    @contextmanager
    def _watched(self, description: str) -> Iterator[Product]:
        """Give the product with DK, which shows the time taken. The number of steps is not known beforehand."""

        def times(vector: Vector) -> Vector:
            bar.update()
            return self.gram.times(vector) / self.width

        with progress(description) as bar:
            yield times

    def _as_weights(self, spectrum: Spectrum, count: int | None) -> Spectrum:
        """Turn each vector DF, for rows F in standard coordinates, into the weights that K takes to principal ones."""
        spectrum = spectrum.above(self.rounding).oriented(count)
        return replace(spectrum, vectors=spectrum.vectors / np.sqrt(spectrum.leading))
