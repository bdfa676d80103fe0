"""The singular value decomposition of a table's residuals, by the route that suits its shape."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.linalg.arrays import EPSILON, Mask, Matrix, Vector, ratio
from ordinate.linalg.covariance import Covariance, ImplicitCovariance, StoredCovariance
from ordinate.linalg.eigen import (
    SQUARE_PREFERRED,
    Spectrum,
    iterates,
    orientation,
    require_square,
    rounding_error,
    through_ties,
)
from ordinate.linalg.tables import Table, profiles
from ordinate.linalg.threads import threads_for

_SMALL_CELLS = 50_000
_REDUCED_UP_TO = 1_000


def chi2_scale(masses: Matrix) -> Matrix:
    """1 / sqrt(mass), which turns differences of profiles into chi-squared distances. Zero where there is no mass."""
    return ratio(1.0, np.sqrt(masses))


def standard_coordinates(vectors: Matrix, masses: Matrix) -> Matrix:
    """v / sqrt(mass) for unit vectors v, one to a column: points whose weighted variance is 1 on each axis."""
    return np.asarray(vectors * chi2_scale(masses)[..., None])


@dataclass(frozen=True)
class Side:
    """The rows or the columns of a table: the totals of all, and which of them are analysed."""

    totals: Vector
    chosen: Mask

    @cached_property
    def masses(self) -> Vector:
        return np.asarray(self.totals / self.totals.sum())

    @cached_property
    def scale(self) -> Vector:
        return chi2_scale(self.masses * self.chosen)


@dataclass(frozen=True)
class Placement:
    """Where the chosen points of one side lie."""

    standard: Matrix
    squared_distances: Vector


Correspondence: TypeAlias = tuple[Vector, Placement, Placement]


def correspondence(counts: Matrix | sparse.csr_array, rows: Side, columns: Side, count: int | None) -> Correspondence:
    """The eigenvalues, and the rows and columns on the first `count` axes, of a table that has no empty line."""
    with threads_for(min(counts.shape)):
        if len(rows.totals) >= len(columns.totals):
            spectrum, of_rows, of_columns = _of_tall(counts, rows, columns, count)
        else:
            spectrum, of_columns, of_rows = _of_tall(counts.T, columns, rows, count)
    turn = orientation(spectrum.values, of_columns.standard, count)
    of_rows, of_columns = (replace(side, standard=side.standard @ turn) for side in (of_rows, of_columns))
    return spectrum.values, of_rows, of_columns


def _of_tall(
    counts: Matrix | sparse.csr_array, long: Side, short: Side, count: int | None
) -> tuple[Spectrum, Placement, Placement]:
    table, masses = profiles(counts, long.totals), long.masses[long.chosen]
    if not long.chosen.all():
        table = table.take(np.flatnonzero(long.chosen))
    centre, scale = short.masses, short.scale
    error = rounding_error(*table.shape)
    if isinstance(counts, np.ndarray) and counts.size <= _SMALL_CELLS:
        spectrum, inertias = _small(table.minus(centre) * scale * np.sqrt(masses)[:, None], count)
        relative_error = error**2
    else:
        covariance = _covariance(table, masses, centre, count, is_dense=isinstance(counts, np.ndarray))
        # Reducing a large matrix gives every eigenvalue, but takes twice as long as summing it did.
        is_large = len(scale) > _REDUCED_UP_TO and iterates(len(scale), count)
        spectrum = (covariance.leading if is_large else covariance.spectrum)(scale, count)
        inertias = covariance.variances * scale**2
        relative_error = error
    # Profiles are rounded before they are centred, so an independent table leaves residuals of that size.
    spectrum = spectrum.above(relative_error * spectrum.values[0] + max(error, 16 * EPSILON) ** 2)
    standard = standard_coordinates(spectrum.vectors, centre * short.chosen)
    principal, squared_distances = table.placed(centre, standard, scale**2)
    of_long = Placement(principal / np.sqrt(spectrum.leading), squared_distances)
    return spectrum, of_long, Placement(standard[short.chosen], (inertias / centre)[short.chosen])


def _small(residuals: Matrix, count: int | None) -> tuple[Spectrum, Vector]:
    _, singular, vectors = np.linalg.svd(residuals, full_matrices=False)
    spectrum = Spectrum(singular**2, vectors.T[:, : through_ties(singular**2, count)], complete=True)
    return spectrum, (residuals**2).sum(axis=0)


def _covariance(table: Table, masses: Vector, centre: Vector, count: int | None, is_dense: bool) -> Covariance:
    size = table.shape[1]
    if iterates(size, count) and (size > SQUARE_PREFERRED or not is_dense):
        return ImplicitCovariance(table, masses, centre)
    require_square(size)
    return StoredCovariance(centre, table.moments(centre, masses).second)
