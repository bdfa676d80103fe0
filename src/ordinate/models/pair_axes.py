"""The axes of a pair-weighted scatter, by the route that suits the table and the weights."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ordinate.core.arrays import Matrix, Vector
from ordinate.core.cloud import Cloud
from ordinate.core.covariance import ImplicitCovariance, StoredCovariance
from ordinate.core.eigen import (
    SQUARE_PREFERRED,
    WHOLE_SPECTRUM,
    Spectrum,
    decompose,
    iterates,
    orientation,
    require_square,
)
from ordinate.core.ratios import SingularError, ratio_axes
from ordinate.core.span import column_basis, row_span
from ordinate.inputs.batches import Batch
from ordinate.inputs.partitions import Partitions
from ordinate.models.individuals import Axes, Evidence
from ordinate.pairs.base import PairWeights
from ordinate.pairs.classes import ClassWeights
from ordinate.pairs.graphs import MatrixWeights

_SQUARE_FOR_ATTRACTION = 4_000
"""With attraction the total needs every eigenvalue, which is worth a square matrix up to this size."""


@dataclass(frozen=True)
class PairAxes(Axes):
    errors: Vector | None = None
    """The standard errors of eigenvalues that come from random pairs."""


@dataclass(frozen=True)
class Problem:
    """Maximise the scatter under `kind`, or its ratio to that under `against`."""

    kind: PairWeights
    against: PairWeights | None
    shrinkage: float
    count: int | None

    def has_square(self, batch: Batch) -> bool:
        """Whether the scatter is summed as a matrix of columns by columns."""
        rows, width = batch.sample.table.shape
        return width <= max(rows, WHOLE_SPECTRUM) and not self._iterates(batch)

    def solve(self, evidence: Evidence, scale: Vector, signs_by: Vector | float) -> PairAxes:
        """`signs_by` turns an eigenvector's entries into those that the sign rule looks at."""
        scatters = _Scatters(evidence, scale)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            if isinstance(evidence.covariance, StoredCovariance):
                levels = evidence.census.encoding.is_level
                basis = column_basis(evidence.covariance, scale, evidence.census.headcount.rows, levels)
                variances = (basis * (evidence.covariance.scaled(scale) @ basis)).sum(axis=0)
                axes = self._in_basis(scatters, basis, basis, variances)
            elif isinstance(evidence.rows, Batch) and self._iterates(evidence.rows):
                axes = self._by_iteration(scatters)
            else:
                require_square(
                    evidence.census.headcount.rows, "Keep fewer rows or columns, or use class weights alone."
                )
                span = row_span(scatters.cloud)
                variances = span.cloud.points(slice(None)).var(axis=0)
                axes = self._in_basis(replace(scatters, reduced=span.cloud), None, span.basis, variances)
        values, vectors = axes.spectrum.values, axes.spectrum.vectors
        # Tied ratios have been put in order already, and must not be turned again.
        ranks = values if self.against is None else -np.arange(len(values), dtype=np.float64)
        turn = orientation(ranks, (vectors.T * signs_by).T, self.count)
        return replace(axes, spectrum=replace(axes.spectrum, vectors=vectors @ turn))

    def _iterates(self, batch: Batch) -> bool:
        size = min(batch.sample.table.shape)
        if self.against is not None or not isinstance(self.kind, ClassWeights) or not iterates(size, self.count):
            return False
        return size > (_SQUARE_FOR_ATTRACTION if self.kind.attracts else SQUARE_PREFERRED)

    def _in_basis(
        self, scatters: "_Scatters", reduce: Matrix | None, basis: Matrix | LinearOperator, variances: Vector
    ) -> PairAxes:
        """`reduce` takes a scatter to the coordinates of `basis`, unless it is in them already."""

        def reduced(weights: PairWeights) -> list[Matrix]:
            return [matrix if reduce is None else reduce.T @ matrix @ reduce for matrix in scatters.estimates(weights)]

        estimates = reduced(self.kind)
        scatter, denominator = np.mean(estimates, axis=0), None
        if not scatter.any():
            raise ValueError(
                "Every pair of different rows has weight zero, so no direction is better than another. Check kind."
            )
        if self.against is None:
            spectrum = decompose(scatter, self.count)
        else:
            denominator = np.mean(reduced(self.against), axis=0)
            average = np.trace(denominator) / np.count_nonzero(scatters.scale)
            denominator = (1 - self.shrinkage) * denominator + self.shrinkage * average * np.eye(len(denominator))
            spectrum = self._ratios(
                scatter, denominator, variances if not self.shrinkage else np.diag(denominator), scatters
            )
        errors = (
            _standard_errors(estimates, denominator, spectrum.vectors[:, : self.count]) if len(estimates) > 1 else None
        )
        spectrum = replace(spectrum, vectors=np.asarray(basis @ spectrum.vectors))
        return PairAxes(spectrum, scatters.scale, np.abs(spectrum.values).sum(), errors)

    def _ratios(self, scatter: Matrix, denominator: Matrix, variances: Vector, scatters: "_Scatters") -> Spectrum:
        try:
            spectrum = ratio_axes(scatter, denominator, variances, scatters.evidence.error)
        except SingularError:
            raise ValueError(
                "The scatter under `against` is singular: in some direction in which the data vary it is zero or "
                "negative, so the ratio has no maximum. Raise shrinkage, to 0.1 say, and give `against` no attraction."
            ) from None
        return replace(spectrum, vectors=spectrum.vectors[:, : self.count])

    def _by_iteration(self, scatters: "_Scatters") -> PairAxes:
        cloud, rows = scatters.cloud, scatters.evidence.covariance
        assert isinstance(self.kind, ClassWeights)
        assert isinstance(rows, ImplicitCovariance)
        pairs = self.kind.of_classes(cloud.classes)
        is_definite = bool((pairs.degrees >= 0).all())
        if (pairs.degrees <= 0).all() and len(pairs.sizes) <= (self.count or 0):
            raise ValueError(
                f"With so much attraction, at most {len(pairs.sizes) - 1} axes have a positive eigenvalue, and a table "
                f"with over {_SQUARE_FOR_ATTRACTION:,} rows and columns gives no others. Lower n_components or alpha."
            )
        spectrum = decompose(pairs.operator(cloud, rows), self.count)
        spectrum = spectrum.above(scatters.evidence.error * np.abs(spectrum.values).max())
        return PairAxes(spectrum, cloud.scale, pairs.trace(cloud) if is_definite else np.nan)


@dataclass(frozen=True)
class _Scatters:
    """Gets the scatter under any weights from the summary if it can, and else from the rows."""

    evidence: Evidence
    scale: Vector
    reduced: Cloud | None = None

    @cached_property
    def cloud(self) -> Cloud:
        assert isinstance(self.evidence.rows, Batch)
        sample, classes = self.evidence.rows.sample, self.evidence.census.classes
        return self.reduced or Cloud(
            **vars(sample), classes=classes, centre=self.evidence.covariance.centre, scale=self.scale
        )

    def estimates(self, weights: PairWeights) -> list[Matrix]:
        estimates = self._estimates(weights)
        if not np.isfinite(estimates).all():
            raise ValueError(
                f"The sum over pairs under {type(weights).__name__} is NaN or inf. "
                "Give every pair a finite weight, and divide very large data by a constant."
            )
        return [(matrix + matrix.T) / 2 for matrix in estimates]

    def _estimates(self, weights: PairWeights) -> list[Matrix]:
        digest, rows, census = self.evidence.digest, self.evidence.rows, self.evidence.census
        if digest and isinstance(weights, ClassWeights) and digest.has_classes:
            return [
                weights.of_classes(census.classes).scatter_of_moments(digest.moments) * np.outer(self.scale, self.scale)
            ]
        if digest and digest.target and weights.has_summary and weights.reads == "numbers":
            return [digest.target.scatter * np.outer(self.scale, self.scale)]
        if isinstance(rows, Partitions):
            return rows.estimates(weights, census, self.evidence.covariance.centre, self.scale)
        if rows is None:
            raise ValueError(f"{type(weights).__name__} needs all the rows at once, and they came in chunks. Use fit.")
        if isinstance(weights, MatrixWeights):
            weights = weights.among(rows.passed, rows.kept)
        return weights.estimates(self.cloud)


def _standard_errors(estimates: list[Matrix], denominator: Matrix | None, vectors: Matrix) -> Vector:
    values = np.array([(vectors * (matrix @ vectors)).sum(axis=0) for matrix in estimates])
    units = 1.0 if denominator is None else (vectors * (denominator @ vectors)).sum(axis=0)
    return np.asarray(values.std(axis=0, ddof=1) / np.sqrt(len(estimates)) / units)
