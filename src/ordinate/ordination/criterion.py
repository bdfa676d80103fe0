"""The axes of a pair-weighted scatter, by the route that suits the table and the weights."""

from dataclasses import dataclass, replace

import numpy as np

from ordinate.data.rows import Rows
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.linalg.eigen import SQUARE_PREFERRED, WHOLE_SPECTRUM, decompose, iterates, orientation
from ordinate.linalg.implicit_covariance import ImplicitCovariance
from ordinate.linalg.ratios import ratio_axes
from ordinate.messages import DegenerateError
from ordinate.ordination.span import Span
from ordinate.ordination.triplet import Axes
from ordinate.pairs.classes import BetweenClasses, ClassWeights, Uniform, WithinClasses
from ordinate.pairs.weights import PairWeights

_SQUARE_FOR_ATTRACTION = 4_000
"""With attraction the total needs every eigenvalue, which is worth a square matrix up to this size."""


@dataclass(frozen=True)
class Criterion:
    """Maximise the scatter under `kind`, or its ratio to that under `against`."""

    kind: PairWeights
    against: PairWeights | None
    shrinkage: float
    count: int | None

    @property
    def weights(self) -> list[PairWeights]:
        return [self.kind] if self.against is None else [self.kind, self.against]

    @property
    def has_summary(self) -> bool:
        return all(weights.has_summary for weights in self.weights)

    def sums(self, rows: Rows, by_class: bool = True) -> Sums:
        """Compute the sums that these weights can use."""
        reads = {weights.reads for weights in self.weights if weights.has_summary}
        has_classes = bool(reads - {"numbers"}) or _has_few_classes(rows)  # Their means say how far apart they land.
        return Sums.of(rows, by_class and has_classes, with_target="numbers" in reads)

    def sums_at_hand(self, rows: Rows) -> Sums:
        """Summarise rows that stay in memory, with only the sums that save time."""
        return self.sums(rows, _has_few_classes(rows)) if self._has_square(rows) else Sums.counting(rows)

    def merges(self, rows: Rows) -> bool:
        """Whether the sums of the rows' parts are small, and all that the weights need."""
        return self.has_summary and self._has_square(rows) and _has_few_classes(rows)

    def _has_square(self, rows: Rows) -> bool:
        height, width = rows.table.shape
        return width <= max(height, WHOLE_SPECTRUM) and not self._iterates(rows)

    def solve(self, span: Span) -> Axes:
        rows = span.triplet.rows
        iterate = span.is_wide and isinstance(rows, Rows) and self._iterates(rows)
        axes = self._by_iteration(span) if iterate else self._in_basis(span)
        values, vectors = axes.values, axes.vectors
        # Tied ratios have been put in order already, and must not be turned again.
        ranks = values if self.against is None else -np.arange(len(values), dtype=np.float64)
        turn = orientation(ranks, axes.coefficients if span.triplet.sums.encoding.as_profiles else vectors, self.count)
        if axes.in_span is None:
            return replace(axes, vectors=vectors @ turn)
        in_span = axes.in_span @ turn
        return replace(axes, vectors=vectors @ turn, in_span=in_span, scores=span.scores(in_span))

    def fisher_shares(self, axes: Axes) -> Vector | None:
        """In Fisher's case, each axis's ratio of between to within variance, over the sum of all."""
        if type(self.kind) is not Uniform or type(self.against) is not WithinClasses or self.shrinkage:
            return None
        ratios = axes.values / axes.triplet.sums.by_class[1].sum() - 1
        ratios[len(axes.triplet.sums.classes.levels) - 1 :] = 0.0
        return ratio(np.maximum(ratios, 0.0), np.maximum(ratios, 0.0).sum())

    def angle_to_pca(self, span: Span, axes: Axes) -> float | None:
        """Under `super`, the largest angle in degrees between the plane of the first two axes and PCA's."""
        rows, count = span.triplet.rows, min(2, axes.vectors.shape[1])
        is_super = type(self.kind) is BetweenClasses and not self.kind.within and self.against is None
        # Iterating for PCA's axes too would double the time of the largest fits.
        if not is_super or len(axes.values) <= count or (isinstance(rows, Rows) and self._iterates(rows)):
            return None
        if axes.in_span is None:
            usual, vectors = span.triplet.axes(count).vectors, axes.vectors
        else:
            usual, vectors = decompose(span.estimates(Uniform())[0], count).vectors, axes.in_span
        cosines = np.linalg.svd(usual[:, :count].T @ vectors[:, :count], compute_uv=False)
        return float(np.degrees(np.arccos(min(cosines[-1], 1.0))))

    def _iterates(self, rows: Rows) -> bool:
        size = min(rows.table.shape)
        if self.against is not None or not isinstance(self.kind, ClassWeights) or not iterates(size, self.count):
            return False
        return size > (_SQUARE_FOR_ATTRACTION if self.kind.attracts else SQUARE_PREFERRED)

    def _in_basis(self, span: Span) -> Axes:
        scatters = span.estimates(self.kind)
        scatter = np.mean(scatters, axis=0)
        if not scatter.any():
            raise DegenerateError("Every pair of different rows has weight zero, so no direction is best. Change kind.")
        if self.against is None:
            spectrum, denominators = decompose(scatter, self.count), []
        else:
            denominators = [self._shrunk(matrix, span) for matrix in span.estimates(self.against)]
            units = np.ones(len(scatter)) if self.shrinkage else span.variances
            spectrum = ratio_axes(scatter, np.mean(denominators, axis=0), units, span.triplet.error, self.count)
        errors = _standard_errors(scatters, denominators, spectrum.vectors[:, : self.count])
        return replace(span.axes(spectrum), errors=errors)

    def _shrunk(self, scatter: Matrix, span: Span) -> Matrix:
        sphere = np.eye(len(scatter)) * np.trace(scatter) / np.count_nonzero(span.triplet.scale)
        return np.asarray((1 - self.shrinkage) * scatter + self.shrinkage * sphere)

    def _by_iteration(self, span: Span) -> Axes:
        scaled, rows = span.scaled_rows, span.triplet.covariance
        assert isinstance(self.kind, ClassWeights)
        assert isinstance(rows, ImplicitCovariance)
        pairs = self.kind.of_classes(scaled.classes)
        is_definite = bool((pairs.degrees >= 0).all())
        if (pairs.degrees <= 0).all() and len(pairs.sizes) <= (self.count or 0):
            raise DegenerateError.of(
                "With so much attraction, at most {} axes have a positive eigenvalue, and a table with over {:,} rows "
                "and columns gives no others. Lower {option:n_components} or alpha.",
                len(pairs.sizes) - 1,
                _SQUARE_FOR_ATTRACTION,
            )
        spectrum = decompose(pairs.operator(scaled, rows), self.count)
        spectrum = spectrum.above(span.triplet.error * np.abs(spectrum.values).max())
        return Axes(span.triplet, spectrum.values, spectrum.vectors, pairs.trace(scaled) if is_definite else np.nan)


def _has_few_classes(rows: Rows) -> bool:
    """A matrix for each class lets one pass serve every scatter, but pays only while they are few and small."""
    classes = len(rows.classes.levels)
    return classes <= 100 and classes * rows.table.shape[1] ** 2 <= max(2**20, rows.table.stored // 32)


def _standard_errors(scatters: list[Matrix], denominators: list[Matrix], vectors: Matrix) -> Vector | None:
    """Compute sd / sqrt(m) of the eigenvalues over m independent estimates. An exact scatter gives None."""
    if max(len(scatters), len(denominators)) == 1:
        return None
    top, bottom = ([(vectors * (matrix @ vectors)).sum(axis=0) for matrix in side] for side in (scatters, denominators))
    values = np.array(top) / np.array(bottom or 1.0)
    return np.asarray(values.std(axis=0, ddof=1) / np.sqrt(len(values)))
