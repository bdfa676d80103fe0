"""The singular value decomposition of a table's residuals, by the route that suits its shape."""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse

from ordinate.caching import cached_property
from ordinate.linalg.arrays import EPSILON, Mask, Matrix, Vector, ratio
from ordinate.linalg.covariance import Covariance, StoredCovariance
from ordinate.linalg.eigen import (
    SQUARE_PREFERRED,
    Spectrum,
    decompose,
    iterates,
    orientation,
    padded,
    require_square,
    rounding_error,
    through_ties,
)
from ordinate.linalg.implicit_covariance import ImplicitCovariance
from ordinate.linalg.tables import Table, profiles
from ordinate.linalg.threads import threads_for

Tables: TypeAlias = Matrix | sparse.csr_array
"""One table of counts, or a dense stack of them."""

STACKED_CELLS = 250_000
_SMALL_CELLS = 50_000
_REDUCED_UP_TO = 1_000
_MOST_COPIED_CELLS = 2**25


def chi2_scale(masses: Matrix) -> Matrix:
    """1 / sqrt(mass), which turns differences of profiles into chi-squared distances. Zero where there is no mass."""
    return ratio(1.0, np.sqrt(masses))


def standard_coordinates(vectors: Matrix, masses: Matrix) -> Matrix:
    """v / sqrt(mass) for unit vectors v, one to a column: points whose weighted variance is 1 on each axis."""
    return np.asarray(vectors * chi2_scale(masses)[..., None])


def is_stacked(shape: tuple[int, ...]) -> bool:
    """Whether tables of this shape are small enough to be drawn and solved many at a time."""
    return math.prod(shape[-2:]) <= STACKED_CELLS


def squared_singular_values(stack: Matrix) -> Matrix:
    """The eigenvalues of S'S for each matrix S of a stack, from the largest down."""
    return np.linalg.eigvalsh(stack.mT @ stack if stack.shape[1] >= stack.shape[2] else stack @ stack.mT)[:, ::-1]


@dataclass(frozen=True)
class Side:
    """The rows or the columns of a table: the totals of all, and which of them are analysed."""

    totals: Vector
    chosen: Mask

    @cached_property
    def masses(self) -> Vector:
        return np.asarray(self.totals / self.totals.sum(axis=-1, keepdims=True))

    @cached_property
    def scale(self) -> Vector:
        return chi2_scale(self.masses * self.chosen)


@dataclass(frozen=True)
class Placement:
    """The standard coordinates of the chosen points of one side, and their squared distances from the centre."""

    standard: Matrix
    squared_distances: Vector


@dataclass(frozen=True)
class Correspondence:
    """A table with its margins. For a stack of tables, the margins and all results are stacks too."""

    counts: Tables
    rows: Side
    columns: Side

    @classmethod
    def of(cls, counts: Tables, rows: Mask, columns: Mask) -> "Correspondence":
        """The masks mark the rows and columns that are analysed. A stack of large tables holds only one."""
        counts = counts[0] if counts.ndim == 3 and not is_stacked(counts.shape) else counts
        return cls(counts, Side(counts.sum(axis=-1), rows), Side(counts.sum(axis=-2), columns))

    def residuals(self) -> Matrix:
        """(P - rc') / sqrt(rc') over the chosen rows and columns, for dense counts with the proportions P."""
        total = self.counts.sum(axis=(-2, -1), keepdims=True)
        by_row, by_column = self.rows.totals[..., None] / total, self.columns.totals[..., None, :] / total
        result = self.counts * (chi2_scale(by_row) / total)
        result -= np.sqrt(by_row) * by_column
        result *= chi2_scale(by_column)
        rows, columns = self.rows.chosen, self.columns.chosen
        return np.asarray(result if rows.all() and columns.all() else result[..., rows, :][..., columns])

    def eigenvalue(self, axis: int) -> Vector:
        """Give the eigenvalue of one axis for each table. It is zero where the axis does not exist."""
        if self.counts.ndim == 3:
            return squared_singular_values(self.residuals())[:, axis]
        return padded(self.axes(axis + 1)[0][axis : axis + 1], 1)

    def axes(self, count: int | None) -> tuple[Matrix, Placement, Placement]:
        """The eigenvalues of S'S for the residuals S, and the rows and the columns on the first `count` axes.

        A row or column with no counts lies at the origin. The axes of a stack have arbitrary signs, and one that a
        table lacks has the eigenvalue zero.
        """
        if self.counts.ndim == 3:
            return _stack_axes(self.residuals(), self.rows, self.columns, count)
        with threads_for(min(self.counts.shape)):
            if len(self.rows.totals) >= len(self.columns.totals):
                spectrum, of_rows, of_columns = _tall_axes(self.counts, self.rows, self.columns, count)
            else:
                spectrum, of_columns, of_rows = _tall_axes(self.counts.T, self.columns, self.rows, count)
        turn = orientation(spectrum.values, of_columns.standard, count)
        of_rows, of_columns = (replace(side, standard=side.standard @ turn) for side in (of_rows, of_columns))
        return spectrum.values, of_rows, of_columns


def _stack_axes(residuals: Matrix, rows: Side, columns: Side, count: int | None) -> tuple[Matrix, Placement, Placement]:
    """Solve many small tables at once, each from the square matrix of its short side."""
    if residuals.shape[1] < residuals.shape[2]:
        values, of_columns, of_rows = _stack_axes(residuals.mT, columns, rows, count)
        return values, of_rows, of_columns
    values, right = _leading_of_each(residuals.mT @ residuals, count or residuals.shape[2])
    left = residuals @ right * ratio(1.0, np.sqrt(values))[:, None]

    def placed(side: Side, vectors: Matrix, by_point: Matrix) -> Placement:
        masses = side.masses[:, side.chosen]
        return Placement(standard_coordinates(vectors, masses), ratio(np.vecdot(by_point, by_point), masses))

    return values, placed(rows, left, residuals), placed(columns, right, residuals.mT)


def _leading_of_each(squares: Matrix, count: int) -> tuple[Matrix, Matrix]:
    size = squares.shape[1]
    if size < 10 * count:
        values, vectors = np.linalg.eigh(squares)
    else:
        pairs = [linalg.eigh(one, subset_by_index=(size - count, size - 1), check_finite=False) for one in squares]
        values, vectors = map(np.array, zip(*pairs, strict=True))
    values = values[:, : -count - 1 : -1]
    return values * (values > 1e-13 * values[:, :1]), vectors[:, :, : -count - 1 : -1].copy()


def _tall_axes(counts: Tables, long: Side, short: Side, count: int | None) -> tuple[Spectrum, Placement, Placement]:
    """Solve one table from the covariance of its rows' profiles, in the chi-squared metric."""
    table, masses = profiles(counts, long.totals), long.masses[long.chosen]
    if not long.chosen.all():
        table = table.take(np.flatnonzero(long.chosen))
    centre, scale = short.masses, short.scale
    error = rounding_error(*table.shape)
    if isinstance(counts, np.ndarray) and counts.size <= _SMALL_CELLS:
        spectrum, inertias = _by_svd(table.minus(centre) * scale * np.sqrt(masses)[:, None], count)
        relative_error = error**2
    else:
        covariance = _covariance(table, masses, centre, count, is_dense=isinstance(counts, np.ndarray))
        # Reducing a large matrix gives every eigenvalue, but takes twice as long as summing it did.
        if len(scale) > _REDUCED_UP_TO and iterates(len(scale), count):
            spectrum = decompose(covariance.operator(scale, count), count)
        else:
            spectrum = covariance.spectrum(scale, count)
        inertias = covariance.variances * scale**2
        relative_error = error
    # Profiles are rounded before they are centred, so an independent table leaves residuals of that size.
    spectrum = spectrum.above(relative_error * spectrum.values[0] + max(error, 16 * EPSILON) ** 2)
    standard = standard_coordinates(spectrum.vectors, centre * short.chosen)
    principal, squared_distances = table.placed(centre, standard, scale**2)
    principal[masses == 0] = 0.0
    of_long = Placement(principal / np.sqrt(spectrum.leading), squared_distances)
    return spectrum, of_long, Placement(standard[short.chosen], ratio(inertias, centre)[short.chosen])


def _by_svd(residuals: Matrix, count: int | None) -> tuple[Spectrum, Vector]:
    """The SVD squares nothing, so it finds small eigenvalues that a covariance would lose to rounding."""
    _, singular, vectors = np.linalg.svd(residuals, full_matrices=False)
    spectrum = Spectrum(singular**2, vectors.T[:, : through_ties(singular**2, count)], complete=True)
    return spectrum, (residuals**2).sum(axis=0)


def _covariance(table: Table, masses: Vector, centre: Vector, count: int | None, is_dense: bool) -> Covariance:
    size = table.shape[1]
    # A square matrix costs as much as size / 60 passes over a dense copy, and real axes are found in 10 to 30.
    is_sooner = size > 1_300 + 30 * (count or 0) and table.stored <= _MOST_COPIED_CELLS
    if iterates(size, count) and (is_sooner or size > SQUARE_PREFERRED or not is_dense):
        return ImplicitCovariance(table, masses, centre)
    require_square(size)
    return StoredCovariance(centre, table.moments(centre, masses).second)
