"""Tables with holes, filled from a few regularised axes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from ordinate.linalg.arrays import Codes, Mask, Matrix, Positions, Vector, ratio, spans
from ordinate.linalg.moments import Moments, weighted_square
from ordinate.linalg.tables import Dense, Table
from ordinate.linalg.threads import parallel_map

_CELLS_PER_SOLVE = 2**21
_MOST_CONDENSED_CELLS = 2**25


@dataclass(frozen=True)
class Imputer:
    """With x = (row - centre) * scale, a row's holes m are V_m t, where (V_o'V_o + diag(penalties)) t = V_o' x_o."""

    centre: Vector
    scale: Vector
    vectors: Matrix
    """V, with orthonormal columns."""
    penalties: Vector
    """s / (l - s), for an axis with the eigenvalue l above the noise s."""
    gaps: Mask
    """The columns that stand for a missing answer, and so for a hole."""

    def only(self, columns: Mask) -> "Imputer":
        return Imputer(
            self.centre[columns], self.scale[columns], self.vectors[columns], self.penalties, self.gaps[columns]
        )

    def fill(self, offsets: Matrix, holes: Mask, patterns: Codes) -> None:
        """In place, in rows that have the centre subtracted. Rows with one number in `patterns` have the same holes."""
        np.copyto(offsets, 0.0, where=holes)
        if len(self.penalties):
            scores = offsets @ (self.vectors * self.scale[:, None])
            for rows in spans(len(scores), max(1, _CELLS_PER_SOLVE // self.vectors.size)):
                _, first, pattern = np.unique(patterns[rows], return_index=True, return_inverse=True)
                scores[rows] = np.einsum("iab,ib->ia", self._inverses(holes[rows][first])[pattern], scores[rows])
            np.copyto(offsets, scores @ ratio(self.vectors.T, self.scale), where=holes)

    def _inverses(self, holes: Mask) -> Matrix:
        systems = (self.vectors.T * ~holes[:, None]) @ self.vectors + np.diag(self.penalties)
        if self.penalties.min() > 1e-10:
            return np.linalg.inv(systems)
        return np.asarray(np.linalg.pinv(systems, rcond=1e-10, hermitian=True))


@dataclass(frozen=True)
class Completed(Table):
    """A table whose holes are filled whenever a block of it is read, so that it is never held as a dense whole."""

    table: Table
    imputer: Imputer
    holes: Mask
    """Rows by variables."""
    variable_of: Codes
    """For each column."""
    patterns: Codes
    """One number for each set of holes. Complete rows have the lowest."""
    known: tuple[Vector | None, Moments] | None = None
    """Some weights, and the moments under them."""

    @classmethod
    def of(cls, table: Table, imputer: Imputer, holes: Mask, variable_of: Codes) -> "Completed":
        patterns = np.zeros(len(holes), dtype=np.int64)
        for span in spans(holes.shape[1], 24):
            word = holes[:, span] @ (1 << np.arange(span.stop - span.start, dtype=np.int32))
            patterns = patterns << 24 | word
            patterns = patterns if span.stop == holes.shape[1] else np.unique(patterns, return_inverse=True)[1]
        return cls(table, imputer, holes, variable_of, patterns)

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    @property
    def stored(self) -> int:
        return self.shape[0] * self.shape[1]

    def take(self, rows: Positions) -> "Completed":
        return replace(
            self, table=self.table.take(rows), holes=self.holes[rows], patterns=self.patterns[rows], known=None
        )

    def minus(self, centre: Vector | float) -> Matrix:
        offsets = self.table.minus(self.imputer.centre)
        self.imputer.fill(offsets, self.holes.take(self.variable_of, axis=1), self.patterns)
        if centre is not self.imputer.centre:
            offsets += self.imputer.centre - centre
        return offsets

    def centred(self, centre: Vector, weights: Vector | None = None) -> tuple[Matrix, Vector]:
        return self.minus(centre), np.zeros_like(centre)

    def anchor(self, weights: Vector | None = None, among: Codes | None = None) -> Vector:
        return self.imputer.centre if among is None else super().anchor(weights, among)

    def moments(self, anchor: Vector, weights: Vector | None = None) -> Moments:
        if self.known and self.known[0] is weights:
            return self.known[1].about(anchor)
        return super().moments(anchor, weights)

    def condensed(self, weights: Vector | None) -> tuple["Completed", Vector | None]:
        """Fewer rows that have the same moments under any imputer, and their weights. Rows must be in order of pattern.

        Filling is affine among rows with the same holes, so a few points with their mean and scatter can stand in.
        """
        centre, width = self.imputer.centre, self.shape[1]
        if np.minimum(np.diff(_run_ends(self.patterns)), 2 * width).sum() * width > _MOST_CONDENSED_CELLS:
            return self, weights

        def of_block(span: slice) -> tuple[Matrix, Vector, Codes]:
            offsets, ends = self.take(span).minus(centre), _run_ends(self.patterns[span])
            masses = np.ones(len(offsets)) if weights is None else weights[span].copy()
            kept = np.ones(len(offsets), dtype=bool)
            for at in np.flatnonzero(np.diff(ends) > 2 * width):
                start, stop = ends[at : at + 2]
                points = _simplex(offsets[start:stop], masses[start:stop])
                last = start + len(points)
                offsets[start:last], masses[start:last] = points, masses[start:stop].sum() / len(points)
                kept[last:stop] = False
            return offsets[kept] + centre, masses[kept], span.start + np.flatnonzero(kept)

        blocks = self.blocks(least=8 * width, cells=2**19)
        values, masses, rows = map(np.concatenate, zip(*parallel_map(of_block, blocks), strict=True))
        return Completed(Dense(values), self.imputer, self.holes[rows], self.variable_of, self.patterns[rows]), masses

    def times(self, centre: Vector, matrix: Matrix) -> Matrix:
        return self.placed(centre, matrix, np.zeros_like(centre))[0]

    def placed(self, centre: Vector, matrix: Matrix, metric: Vector) -> tuple[Matrix, Vector]:
        """Complete rows take the table's own route, which for categories is far quicker."""
        scores, squared = np.empty((len(self), matrix.shape[1])), np.empty(len(self))
        has_holes = self.holes.any(axis=1)
        if len(rows := np.flatnonzero(has_holes)):
            scores[rows], squared[rows] = Table.placed(self.take(rows), centre, matrix, metric)
        if len(rows := np.flatnonzero(~has_holes)):
            scores[rows], squared[rows] = self.table.take(rows).placed(centre, matrix, metric)
        return scores, squared


def _run_ends(values: Codes) -> Codes:
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])


def _simplex(rows: Matrix, weights: Vector) -> Matrix:
    """The fewest points of equal weight that have the rows' mean and covariance."""
    shares = weights / weights.sum()
    covariance = weighted_square(rows - (mean := shares @ rows), shares)
    deviations = np.sqrt(covariance.diagonal())
    inverses = ratio(1.0, deviations)
    factor, order, rank, _ = linalg.lapack.dpstrf(covariance * inverses * inverses[:, None], tol=1e-13)
    roots = np.zeros((rank, len(mean)))
    roots[:, order - 1] = np.triu(factor[:rank])
    # These are r orthogonal contrasts among r + 1 points, times the roots.
    sums = roots.sum(axis=0)
    points = np.vstack([np.sqrt(rank + 1) * roots - sums / (1 + 1 / np.sqrt(rank + 1)) / np.sqrt(rank + 1), -sums])
    return np.asarray(mean + points * deviations)
