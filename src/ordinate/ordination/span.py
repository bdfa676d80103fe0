"""The space in which rows vary, and their scatter in it under any pair weights."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ordinate.caching import cached_property
from ordinate.data.partitions import Partitions
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Matrix, Vector, rescaled
from ordinate.linalg.covariance import StoredCovariance
from ordinate.linalg.eigen import Spectrum, require_square
from ordinate.linalg.implicit_covariance import ImplicitCovariance
from ordinate.linalg.tables import membership
from ordinate.messages import InputError
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.pairs.basis import column_basis, in_row_basis
from ordinate.pairs.classes import ClassWeights
from ordinate.pairs.graphs import MatrixWeights
from ordinate.pairs.partition_scatter import partition_estimates
from ordinate.pairs.scaled_rows import Classes, RowsInBasis, ScaledRows
from ordinate.pairs.weights import PairWeights


@dataclass(frozen=True)
class Span:
    """The span of a triplet's centred rows. It is found once, however many weightings are tried in it."""

    triplet: Triplet

    @cached_property
    def scaled_rows(self) -> ScaledRows:
        rows, classes, centre = self.triplet.rows, Classes.of(self.triplet.sums), self.triplet.covariance.centre
        assert isinstance(rows, Rows)
        return ScaledRows(rows.table, rows.masses, rows.codes, rows.target, classes, centre, self.triplet.scale)

    @cached_property
    def basis(self) -> Matrix | LinearOperator:
        """An orthonormal basis of the span, as columns."""
        covariance, sums = self.triplet.covariance, self.triplet.sums
        if isinstance(covariance, StoredCovariance):
            return column_basis(covariance, self.triplet.scale, sums.size.rows, sums.encoding.is_level)
        return self._reduced.basis

    @property
    def variances(self) -> Vector:
        """The variance of the rows along each vector of the basis."""
        if isinstance(self.triplet.covariance, StoredCovariance):
            return np.diag(self._in_basis(self.triplet.covariance.scaled(self.triplet.scale)))
        return np.asarray(self._reduced.points(slice(None)).var(axis=0))

    def axes(self, spectrum: Spectrum) -> Axes:
        """Take eigenvectors from the basis back to the columns. The total is the sum of absolute eigenvalues."""
        vectors, in_span = np.asarray(self.basis @ spectrum.vectors), spectrum.vectors if self.is_wide else None
        return Axes(self.triplet, spectrum.values, vectors, np.abs(spectrum.values).sum(), in_span=in_span)

    def scores(self, in_span: Matrix) -> Matrix:
        return self._reduced.table.times(self._reduced.centre, in_span)

    def class_means(self, axes: Axes) -> Matrix | None:
        """Average each class's coordinates. That takes either the classes' moments or the rows."""
        sums, centre = self.triplet.sums, self.triplet.covariance.centre
        if sums.has_class_moments:
            offsets = [of_class.anchor - centre + of_class.drift for of_class in sums.moments]
            return np.asarray(offsets @ axes.coefficients)
        if not isinstance(self.triplet.rows, Rows):
            return None
        scaled, sizes = self.scaled_rows, sums.by_class[1]
        if axes.scores is None:
            return np.asarray(scaled.class_sums @ axes.coefficients / sizes[:, None])
        return np.asarray(membership(scaled.codes, scaled.weights, len(sizes)) @ axes.scores / sizes[:, None])

    def estimates(self, weights: PairWeights) -> list[Matrix]:
        """The scatter in the basis, or independent estimates of it."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            estimates = [self._in_basis(matrix) for matrix in self._estimates(weights)]
        if not all(np.isfinite(matrix).all() for matrix in estimates):
            raise InputError(
                f"The sum over pairs under {type(weights).__name__} is NaN or inf. "
                "Give every pair a finite weight, and divide very large data by a constant."
            )
        return [(matrix + matrix.T) / 2 for matrix in estimates]

    @cached_property
    def _reduced(self) -> RowsInBasis:
        require_square(len(self.scaled_rows.table), "Keep fewer rows or columns, or use class weights and a few axes.")
        assert isinstance(self.triplet.covariance, ImplicitCovariance)
        return in_row_basis(self.scaled_rows, self.triplet.covariance)

    @property
    def is_wide(self) -> bool:
        """Whether the fit works from the rows, with no square matrix of the columns."""
        return not self.triplet.sums.moments

    def _in_basis(self, scatter: Matrix) -> Matrix:
        # A square basis is the identity, and a wide table's scatter is summed in the basis already.
        if self.is_wide or self.basis.shape[1] == len(scatter):
            return scatter
        return np.asarray(self.basis.T @ scatter @ self.basis)

    def _estimates(self, weights: PairWeights) -> list[Matrix]:
        """Compute the scatter from the sums where they can serve, and else from the rows."""
        sums, rows, scale = self.triplet.sums, self.triplet.rows, self.triplet.scale
        if isinstance(weights, ClassWeights) and sums.has_class_moments:
            return [rescaled(weights.of_classes(Classes.of(sums)).scatter_of_moments(sums.moments), scale)]
        if sums.target and weights.has_summary and weights.reads == "numbers":
            return [rescaled(sums.target.scatter, scale)]
        if isinstance(rows, Partitions):
            return partition_estimates(rows, weights, sums, self.triplet.covariance.centre, scale)
        if rows is None:
            raise InputError(f"{type(weights).__name__} needs all the rows at once, and they came in chunks. Use fit.")
        if isinstance(weights, MatrixWeights):
            weights = weights.among(len(rows), rows.kept)
        return weights.estimates(self._reduced if self.is_wide else self.scaled_rows)
