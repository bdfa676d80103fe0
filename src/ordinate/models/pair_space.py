"""The space in which rows vary, and their scatter in it under any pair weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ordinate.core.arrays import Matrix, Vector, rescaled
from ordinate.core.cloud import Cloud
from ordinate.core.covariance import StoredCovariance
from ordinate.core.eigen import require_square
from ordinate.core.span import RowSpan, column_basis, row_span
from ordinate.inputs.batches import Batch
from ordinate.inputs.partitions import Partitions
from ordinate.models.geometries import scale_in
from ordinate.models.individuals import Evidence
from ordinate.pairs.base import PairWeights
from ordinate.pairs.classes import ClassWeights
from ordinate.pairs.graphs import MatrixWeights


@dataclass(frozen=True)
class Space:
    """The span of the centred rows in a geometry. It is found once, however many weightings are tried in it."""

    evidence: Evidence
    geometry: str

    @cached_property
    def scale(self) -> Vector:
        return scale_in(self.geometry, self.evidence)

    @cached_property
    def cloud(self) -> Cloud:
        assert isinstance(self.evidence.rows, Batch)
        sample, classes = self.evidence.rows.sample, self.evidence.census.classes
        return Cloud(**vars(sample), classes=classes, centre=self.evidence.covariance.centre, scale=self.scale)

    @cached_property
    def basis(self) -> Matrix | LinearOperator:
        """Orthonormal columns."""
        covariance, census = self.evidence.covariance, self.evidence.census
        if isinstance(covariance, StoredCovariance):
            return column_basis(covariance, self.scale, census.headcount.rows, census.encoding.is_level)
        return self._row_span.basis

    @property
    def variances(self) -> Vector:
        """Of the rows along each vector of the basis."""
        if isinstance(self.evidence.covariance, StoredCovariance):
            return np.diag(self._in_basis(self.evidence.covariance.scaled(self.scale)))
        return np.asarray(self._row_span.cloud.points(slice(None)).var(axis=0))

    def estimates(self, weights: PairWeights) -> list[Matrix]:
        """The scatter in the basis, or independent estimates of it."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            estimates = [self._in_basis(matrix) for matrix in self._estimates(weights)]
        if not all(np.isfinite(matrix).all() for matrix in estimates):
            raise ValueError(
                f"The sum over pairs under {type(weights).__name__} is NaN or inf. "
                "Give every pair a finite weight, and divide very large data by a constant."
            )
        return [(matrix + matrix.T) / 2 for matrix in estimates]

    @cached_property
    def _row_span(self) -> RowSpan:
        require_square(len(self.cloud.table), "Keep fewer rows or columns, or use class weights and a few axes.")
        return row_span(self.cloud)

    @property
    def is_wide(self) -> bool:
        """Whether the fit works from the rows, with no square matrix of the columns."""
        return not isinstance(self.evidence.covariance, StoredCovariance)

    def _in_basis(self, scatter: Matrix) -> Matrix:
        # A square basis is the identity, and a wide table's scatter is summed in the basis already.
        if self.is_wide or self.basis.shape[1] == len(scatter):
            return scatter
        return np.asarray(self.basis.T @ scatter @ self.basis)

    def _estimates(self, weights: PairWeights) -> list[Matrix]:
        """From the summary where it can serve, and else from the rows."""
        digest, rows, census = self.evidence.digest, self.evidence.rows, self.evidence.census
        if digest and isinstance(weights, ClassWeights) and digest.has_classes:
            return [rescaled(weights.of_classes(census.classes).scatter_of_moments(digest.moments), self.scale)]
        if digest and digest.target and weights.has_summary and weights.reads == "numbers":
            return [rescaled(digest.target.scatter, self.scale)]
        if isinstance(rows, Partitions):
            return rows.estimates(weights, census, self.evidence.covariance.centre, self.scale)
        if rows is None:
            raise ValueError(f"{type(weights).__name__} needs all the rows at once, and they came in chunks. Use fit.")
        if isinstance(weights, MatrixWeights):
            weights = weights.among(rows.passed, rows.kept)
        return weights.estimates(self._row_span.cloud if self.is_wide else self.cloud)
