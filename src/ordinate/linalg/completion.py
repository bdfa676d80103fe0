"""Tables with missing values, filled from a few regularised axes."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import linalg

from ordinate.linalg.arrays import Codes, Mask, Matrix, Positions, Vector, ratio, spans
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import CELLS_PER_BLOCK, Dense, Table, part
from ordinate.linalg.threads import parallel_map

_CELLS_PER_SOLVE = 2**21
_CELLS_PER_CONDENSING = 2**19
_MOST_CONDENSED_CELLS = 2**25
_MOST_SWEPT = 12


@dataclass(frozen=True)
class Imputer:
    """A row x, centred and scaled, gets the missing values V_m t, where (V_o'V_o + diag(penalties)) t = V_o'x_o."""

    centre: Vector
    scale: Vector
    vectors: Matrix
    """V, with orthonormal columns."""
    penalties: Vector
    """s / (l - s), for an axis with the eigenvalue l above the noise s."""
    gaps: Mask
    """The columns that stand for a missing answer, which is to be imputed."""

    @classmethod
    def of_centre(cls, centre: Vector, gaps: Mask) -> "Imputer":
        """Make the imputer with no axes, which puts each missing value at the centre."""
        return cls(centre, np.zeros(len(gaps)), np.zeros((len(gaps), 0)), np.zeros(0), gaps)

    @property
    def is_regular(self) -> bool:
        """Whether the penalties give every row's system one solution, whatever its gaps."""
        return bool((self.penalties > 1e-10).all())

    def only(self, columns: Mask) -> "Imputer":
        return Imputer(
            self.centre[columns], self.scale[columns], self.vectors[columns], self.penalties, self.gaps[columns]
        )

    def fill(self, offsets: Matrix, patterns: Mask, pattern_of: Codes) -> None:
        """Impute centred rows in place. `patterns` are their different sets of missing cells."""
        missing = patterns.take(pattern_of, axis=0)
        np.copyto(offsets, 0.0, where=missing)
        if count := len(self.penalties):
            scores = offsets @ (self.vectors * self.scale[:, None])
            for rows in spans(len(scores), max(1, _CELLS_PER_SOLVE // count**2)):
                found, at = np.unique(pattern_of[rows], return_inverse=True)
                scores[rows] = np.einsum("abi,bi->ia", self._inverses(patterns[found]).take(at, axis=2), scores[rows].T)
            np.copyto(offsets, scores @ ratio(self.vectors.T, self.scale), where=missing)

    def _inverses(self, patterns: Mask) -> Matrix:
        """Invert V_o'V_o + diag(penalties) for each pattern. The patterns run along the last axis."""
        observed = 1.0 - patterns.T
        systems = np.array([(axis * self.vectors.T) @ observed for axis in self.vectors.T])
        systems += np.diag(self.penalties)[:, :, None]
        if not self.is_regular:
            return np.asarray(np.linalg.pinv(systems.T, rcond=1e-10, hermitian=True).T)
        return _swept(systems) if len(systems) <= _MOST_SWEPT else np.linalg.inv(systems.T).T


@dataclass(frozen=True)
class Completed(Table):
    """A table that is imputed whenever a block of it is read, so that it is never held as a dense whole."""

    table: Table
    imputer: Imputer
    missing: Mask
    """Marks the missing cells, by row and variable."""
    variable_of: Codes
    """The variable that each column belongs to."""
    patterns: Codes
    """One number for each set of missing cells. Complete rows have the lowest."""
    known: tuple[Vector | None, Moments] | None = None
    """Some weights, and the moments under them."""

    @classmethod
    def of(cls, table: Table, imputer: Imputer, missing: Mask, variable_of: Codes) -> "Completed":
        patterns = np.zeros(len(missing), dtype=np.int64)
        for span in spans(missing.shape[1], 24):
            word = np.einsum("ij,j", missing[:, span], 1 << np.arange(span.stop - span.start, dtype=np.int32))
            patterns = patterns << 24 | word
            patterns = patterns if span.stop == missing.shape[1] else np.unique(patterns, return_inverse=True)[1]
        return cls(table, imputer, missing, variable_of, patterns)

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    def blocks(self, least: int = 1, cells: int = CELLS_PER_BLOCK) -> list[slice]:
        return super().blocks(least, 2 * cells)  # Each block has its patterns to find and solve.

    def take(self, rows: Positions) -> "Completed":
        return replace(
            self, table=self.table.take(rows), missing=self.missing[rows], patterns=self.patterns[rows], known=None
        )

    def minus(self, centre: Vector | float) -> Matrix:
        offsets = self.table.minus(self.imputer.centre)
        _, first, pattern_of = np.unique(self.patterns, return_index=True, return_inverse=True)
        self.imputer.fill(offsets, self.missing[first].take(self.variable_of, axis=1), pattern_of)
        if centre is not self.imputer.centre:
            offsets += self.imputer.centre - centre
        return offsets

    def anchor(self, weights: Vector | None = None, among: Codes | None = None) -> Vector:
        return self.imputer.centre if among is None else super().anchor(weights, among)

    def moments(self, anchor: Vector, weights: Vector | None = None) -> Moments:
        if self.known and self.known[0] is weights:
            return self.known[1].about(anchor)
        return super().moments(anchor, weights)

    def condensed(self, rows: Codes, weights: Vector | None) -> tuple["Completed", Vector | None]:
        """Give fewer rows that have the same moments as these under any imputer, and their weights.

        Filling is affine among rows that miss the same cells, so a few points with their mean and scatter can stand in.
        """
        centre, width, rows = self.imputer.centre, self.shape[1], rows[np.argsort(self.patterns[rows])]
        if np.minimum(np.diff(_run_ends(self.patterns[rows])), 2 * width).sum() * width > _MOST_CONDENSED_CELLS:
            return self.take(rows), part(weights, rows)

        def of_block(rows: Codes) -> tuple[Matrix, Vector, Codes]:
            offsets, ends = self.take(rows).minus(centre), _run_ends(self.patterns[rows])
            masses = np.ones(len(rows)) if weights is None else weights[rows]
            kept = np.ones(len(rows), dtype=bool)
            for at in np.flatnonzero(np.diff(ends) > 2 * width):
                start, stop = ends[at : at + 2]
                run = Moments.of(offsets[start:stop], part(weights, rows[start:stop]), centre)
                points = _simplex(run)
                last = start + len(points)
                offsets[start:last], masses[start:last], kept[last:stop] = points, run.weight / len(points), False
            return offsets[kept] + centre, masses[kept], rows[kept]

        blocks = [rows[span] for span in spans(len(rows), max(8 * width, _CELLS_PER_CONDENSING // width))]
        values, masses, rows = map(np.concatenate, zip(*parallel_map(of_block, blocks), strict=True))
        return Completed(Dense(values), self.imputer, self.missing[rows], self.variable_of, self.patterns[rows]), masses

    def times(self, centre: Vector, matrix: Matrix) -> Matrix:
        return self.placed(centre, matrix, np.zeros_like(centre))[0]

    def placed(self, centre: Vector, matrix: Matrix, metric: Vector) -> tuple[Matrix, Vector]:
        """Complete rows take the table's own route, which for categories is far quicker."""
        scores, squared = np.empty((len(self), matrix.shape[1])), np.empty(len(self))
        is_incomplete = self.missing.any(axis=1)
        if len(rows := np.flatnonzero(is_incomplete)):
            scores[rows], squared[rows] = Table.placed(self.take(rows), centre, matrix, metric)
        if len(rows := np.flatnonzero(~is_incomplete)):
            scores[rows], squared[rows] = self.table.take(rows).placed(centre, matrix, metric)
        return scores, squared


def noise_variance(beyond: float, n: float, p: int, k: int) -> float:
    """Compute n p / min(p, n - 1) * beyond / ((n - 1 - k) (p - k)), for the variance `beyond` k axes."""
    return n * p / min(p, max(n - 1, 1)) * beyond / max((n - 1 - k) * (p - k), 1)


def _swept(systems: Matrix) -> Matrix:
    """Gauss-Jordan inverses of many small positive definite matrices, in place. LAPACK takes a call for each."""
    for at in range(len(systems)):
        column, pivot = systems[:, at].copy(), systems[at, at].copy()
        systems[:, at], systems[at, at], column[at] = 0.0, 1.0, 0.0
        systems[at] /= pivot
        systems -= column[:, None] * systems[at]
    return systems


def _run_ends(values: Codes) -> Codes:
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])


def _simplex(moments: Moments) -> Matrix:
    """Give the fewest points of equal weight that have this mean and covariance, less the anchor."""
    covariance, mean = moments.scatter / moments.weight, moments.drift
    deviations = np.sqrt(moments.second.diagonal() / moments.weight)  # About the anchor: the scale of the rounding.
    inverses = ratio(1.0, deviations)
    factor, order, rank, _ = linalg.lapack.dpstrf(covariance * inverses * inverses[:, None], tol=1e-13)
    return np.asarray(mean + _contrasts(rank) @ np.triu(factor[:rank])[:, np.argsort(order)] * deviations)


@lru_cache(maxsize=16)
def _contrasts(rank: int) -> Matrix:
    """Give `rank` uncorrelated contrasts among rank + 1 points, each with a mean of 0 and a variance of 1."""
    return np.asarray(linalg.helmert(rank + 1).T * np.sqrt(rank + 1))
