"""Quicker routes for resampled and permuted tables. Each loads the compiled loops when it is first used."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector
from ordinate.linalg.coded import Coded
from ordinate.linalg.completion import Imputer
from ordinate.linalg.covariance import Covariance, StoredCovariance
from ordinate.linalg.eigen import Spectrum, decompose
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import Table

_MOST_LEVELS = 16
_VECTOR_TOLERANCE, _VALUE_TOLERANCE = 1e-7, 1e-5
"""The relative residuals at which iteration stops. The error of an eigenvalue goes with the square."""


class DrawnCoded(Coded):
    """A table of categories that is counted by compiled loops."""

    @cached_property
    def _layout(self) -> tuple[Codes, Codes]:
        return np.ascontiguousarray(self.stacked_codes), np.cumsum((0, *self.sizes))

    def level_weights(self, weights: Vector | None) -> Vector:
        from ordinate.linalg.kernels.counts import weigh_levels

        return weigh_levels(*self._layout, np.ones(len(self)) if weights is None else weights)

    def block_moments(self, anchor: Vector, weights: Vector | None) -> Moments:
        from ordinate.linalg.kernels.counts import count_pairs, weigh_pairs

        width, masses = self.numbers.shape[1], np.ones(len(self)) if weights is None else weights
        if weights is None and not width:
            second = count_pairs(*self._layout)
        elif max(self.sizes) <= _MOST_LEVELS:
            offsets = np.ascontiguousarray(self.numbers.minus(anchor[:width]))
            second, by_level = weigh_pairs(*self._layout, masses, offsets)
        else:
            return super().block_moments(anchor, weights)
        first, counting_anchor = second.diagonal().copy(), np.append(anchor[:width], np.zeros(len(second)))
        if width:
            numbers = Moments.of(offsets, weights, anchor[:width])
            first = np.append(numbers.first, first)
            second = np.block([[numbers.second, by_level.T], [by_level, second]])
        return Moments(counting_anchor, masses.sum(), first, second).about(anchor)


def drawn_table(table: Table) -> Table:
    """The compiled loops take a pass for each level, so they suit variables that have few."""
    if not isinstance(table, Coded) or table.stacked_codes.dtype != np.int8:
        return table
    has_few_levels = sum(table.sizes) <= _MOST_LEVELS * len(table.sizes)
    return DrawnCoded(table.numbers, table.codes, table.sizes) if has_few_levels else table


@dataclass(frozen=True)
class DrawnCovariance(StoredCovariance):
    """A covariance that finds only the eigenvalues that are asked for, and no more than `most`."""

    most: int | None = None

    def spectrum(self, scale: Vector, count: int | None, plus: Vector | None = None) -> Spectrum:
        count = self.most or count
        if plus is not None:
            return self.decomposed(self.scaled(scale) + np.outer(plus, plus), count)
        found = _leading(self.matrix, scale, count, _VALUE_TOLERANCE if self.most else _VECTOR_TOLERANCE)
        return found or super().spectrum(scale, count)

    def largest_eigenvalue(self, scale: Vector) -> float:
        found = _leading(self.matrix, scale, 1, _VALUE_TOLERANCE) if np.count_nonzero(scale) > len(scale) / 8 else None
        return float(found.values[0]) if found else super().largest_eigenvalue(scale)

    def decomposed(self, matrix: Matrix, count: int | None) -> Spectrum:
        return _leading(matrix, np.ones(len(matrix)), count, _VECTOR_TOLERANCE / 1e4) or decompose(matrix, count)


def drawn_covariance(covariance: Covariance, most: int | None = None) -> Covariance:
    if isinstance(covariance, StoredCovariance):
        return DrawnCovariance(covariance.centre, covariance.matrix, most)
    return covariance


def _leading(matrix: Matrix, scale: Vector, count: int | None, tolerance: float) -> Spectrum | None:
    """Give None where iteration would be the slower, or fails."""
    if count is None or 8 * count > np.count_nonzero(scale):
        return None
    from ordinate.linalg.kernels.eigen import leading_pairs

    values, vectors = np.empty(count), np.empty((count, len(scale)))
    is_found = leading_pairs(
        np.ascontiguousarray(matrix), scale, _start_vectors(len(scale)), tolerance, values, vectors
    )
    return Spectrum(values, vectors.T, complete=False) if is_found else None


@lru_cache(maxsize=4)
def _start_vectors(width: int) -> Matrix:
    return np.random.default_rng(0).normal(size=(2, width))


class IncompleteRows:
    """Rows with NaN in their gaps. What they have is summed once, so a new filling costs only as much as the gaps."""

    def __init__(self, values: Matrix, weights: Vector | None) -> None:
        from ordinate.linalg.kernels.gaps import split_gaps

        self.weight = len(values) if weights is None else weights.sum()
        shares = np.full(len(values), 1 / len(values)) if weights is None else weights / self.weight
        roots, offsets = np.sqrt(shares), np.empty(values.shape)
        self.means, rows, columns = split_gaps(np.ascontiguousarray(values, np.float64), shares, roots, offsets)
        self.gaps = offsets, roots, rows, columns, np.vstack([offsets.T @ offsets, roots @ offsets])

    def moments(self, imputer: Imputer) -> Moments:
        from ordinate.linalg.kernels.gaps import refilled

        if not imputer.is_regular:
            raise np.linalg.LinAlgError("Without penalties, a row's system may have no single solution.")
        shift, vectors = imputer.centre - self.means, np.ascontiguousarray(imputer.vectors.T)
        return self._as_moments(refilled(self.gaps, shift, imputer.scale, vectors, imputer.penalties))

    def settled(
        self, active: Mask, standardizes: bool, count: int, size: float, tolerance: float, most: int
    ) -> Moments | None:
        """Give the moments once the `active` columns, all numbers, are imputed, or None if that takes more care."""
        from ordinate.linalg.kernels.gaps import settled

        if not 0 < count < min(active.sum(), size - 1) or not self.gaps[-1].diagonal()[active].all():
            return None
        probe = _start_vectors(len(active))[0]
        moments, steps = settled(self.gaps, active, standardizes, count, float(size), probe, tolerance, most)
        return self._as_moments(moments) if steps else None

    def _as_moments(self, stacked: Matrix) -> Moments:
        return Moments(self.means, self.weight, self.weight * stacked[-1], self.weight * stacked[:-1])
