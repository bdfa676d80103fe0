"""The axes of a pair-weighted scatter, by the route that suits the table and the weights."""

from dataclasses import dataclass, replace

import numpy as np

from ordinate.core.arrays import Matrix, Vector
from ordinate.core.covariance import ImplicitCovariance
from ordinate.core.eigen import (
    SQUARE_PREFERRED,
    WHOLE_SPECTRUM,
    decompose,
    iterates,
    orientation,
)
from ordinate.core.ratios import ratio_axes
from ordinate.inputs.batches import Batch
from ordinate.models.individuals import Axes
from ordinate.models.pair_space import Space
from ordinate.pairs.base import PairWeights
from ordinate.pairs.classes import ClassWeights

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

    def solve(self, space: Space) -> PairAxes:
        rows = space.evidence.rows
        iterate = space.is_wide and isinstance(rows, Batch) and self._iterates(rows)
        axes = self._by_iteration(space) if iterate else self._in_basis(space)
        values, vectors = axes.spectrum.values, axes.spectrum.vectors
        # Tied ratios have been put in order already, and must not be turned again.
        ranks = values if self.against is None else -np.arange(len(values), dtype=np.float64)
        turn = orientation(ranks, vectors * space.scale[:, None] if space.geometry == "chi2" else vectors, self.count)
        return replace(axes, spectrum=replace(axes.spectrum, vectors=vectors @ turn))

    def _iterates(self, batch: Batch) -> bool:
        size = min(batch.sample.table.shape)
        if self.against is not None or not isinstance(self.kind, ClassWeights) or not iterates(size, self.count):
            return False
        return size > (_SQUARE_FOR_ATTRACTION if self.kind.attracts else SQUARE_PREFERRED)

    def _in_basis(self, space: Space) -> PairAxes:
        scatters = space.estimates(self.kind)
        scatter = np.mean(scatters, axis=0)
        if not scatter.any():
            raise ValueError("Every pair of different rows has weight zero, so no direction is best. Change kind.")
        if self.against is None:
            spectrum, denominators = decompose(scatter, self.count), []
        else:
            denominators = [self._shrunk(matrix, space) for matrix in space.estimates(self.against)]
            units = np.ones(len(scatter)) if self.shrinkage else space.variances
            spectrum = ratio_axes(scatter, np.mean(denominators, axis=0), units, space.evidence.error, self.count)
        errors = _standard_errors(scatters, denominators, spectrum.vectors[:, : self.count])
        spectrum = replace(spectrum, vectors=np.asarray(space.basis @ spectrum.vectors))
        return PairAxes(spectrum, space.scale, np.abs(spectrum.values).sum(), errors=errors)

    def _shrunk(self, scatter: Matrix, space: Space) -> Matrix:
        sphere = np.eye(len(scatter)) * np.trace(scatter) / np.count_nonzero(space.scale)
        return np.asarray((1 - self.shrinkage) * scatter + self.shrinkage * sphere)

    def _by_iteration(self, space: Space) -> PairAxes:
        cloud, rows = space.cloud, space.evidence.covariance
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
        spectrum = spectrum.above(space.evidence.error * np.abs(spectrum.values).max())
        return PairAxes(spectrum, cloud.scale, pairs.trace(cloud) if is_definite else np.nan)


def _standard_errors(scatters: list[Matrix], denominators: list[Matrix], vectors: Matrix) -> Vector | None:
    """From how the eigenvalues differ between independent estimates. None if all is exact."""
    if max(len(scatters), len(denominators)) == 1:
        return None
    top, bottom = ([(vectors * (matrix @ vectors)).sum(axis=0) for matrix in own] for own in (scatters, denominators))
    values = np.array(top) / np.array(bottom or 1.0)
    return np.asarray(values.std(axis=0, ddof=1) / np.sqrt(len(values)))
