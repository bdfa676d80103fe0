"""The eigensolver, with the rules that say which axes exist and which way they point."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg

from ordinate.linalg.arrays import EPSILON, Matrix, Vector
from ordinate.linalg.lanczos import Operator, leading_pairs
from ordinate.linalg.threads import threads_for
from ordinate.messages import InputError, Message, Words

WHOLE_SPECTRUM = 500
"""Up to this size every eigenvalue is computed."""
SQUARE_PREFERRED = 2_000
"""Above this size, iterating beats building a square matrix."""
SQUARE_LIMIT = 10_000
"""The largest square matrix that is ever built: 800 MB."""


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues from the largest down, with the vectors of the first few as columns."""

    values: Vector
    vectors: Matrix
    complete: bool

    @property
    def leading(self) -> Vector:
        """The eigenvalues that have vectors."""
        return self.values[: self.vectors.shape[1]]

    def above(self, floor: float) -> "Spectrum":
        count = int((self.values > floor).sum())
        return Spectrum(self.values[:count], self.vectors[:, :count], self.complete or count < len(self.values))

    def oriented(self, count: int | None, scale: Vector | float = 1.0) -> "Spectrum":
        """Keep the first `count` vectors, and choose their signs by their entries times `scale`."""
        turn = orientation(self.values, (self.vectors.T * scale).T, count)
        return Spectrum(self.values, self.vectors @ turn, self.complete)


def padded(by_axis: Matrix, count: int) -> Matrix:
    """Add a column of zeros for each of the `count` axes that does not exist."""
    return np.concatenate([by_axis, np.zeros((*by_axis.shape[:-1], count - by_axis.shape[-1]))], axis=-1)


def iterates(size: int, count: int | None) -> bool:
    """Whether `count` axes of a matrix of this size are better found by iteration."""
    return count is not None and size > max(WHOLE_SPECTRUM, 10 * count)


def require_square(size: int, remedy: Words = "") -> None:
    if size > SQUARE_LIMIT:
        remedy = remedy or Message.of("Ask for fewer axes with {option:n_components}.")
        template = "This needs a {:,} by {:,} matrix, and the limit is {:,} by {:,}. {}"
        raise InputError.of(template, size, size, SQUARE_LIMIT, SQUARE_LIMIT, remedy)


def decompose(matrix: Matrix | Operator, count: int | None) -> Spectrum:
    """Find at least `count` leading eigenpairs, or all for None. An array also gives all of its other eigenvalues."""
    if isinstance(matrix, Operator):
        return Spectrum(*leading_pairs(matrix, count or matrix.size), complete=False)
    with threads_for(len(matrix)):
        if count is None or len(matrix) < max(100, 10 * count):
            values, vectors = np.linalg.eigh(matrix)
            return Spectrum(values[::-1], vectors[:, ::-1][:, : through_ties(values[::-1], count)], complete=True)
        return _by_reduction(matrix, count)


def _by_reduction(matrix: Matrix, count: int) -> Spectrum:
    """Find every eigenvalue but only a few vectors, from one reduction to tridiagonal form."""
    size = len(matrix)
    reflectors, diagonal, beside, factors, _ = linalg.lapack.dsytrd(matrix, lower=True, lwork=32 * size)
    values = linalg.eigvalsh_tridiagonal(diagonal, beside, lapack_driver="sterf")[::-1]
    count = through_ties(values, count)
    _, vectors = linalg.eigh_tridiagonal(diagonal, beside, select="i", select_range=(size - count, size - 1))
    vectors[1:], _, _ = linalg.lapack.dormqr("L", "N", reflectors[1:, :-1], factors, vectors[1:], lwork=count)
    return Spectrum(values, vectors[:, ::-1], complete=True)


def rounding_error(rows: float, columns: int) -> float:
    """The relative error of the eigenvalues of a matrix of sums over `rows` points."""
    return 4 * EPSILON * (columns + float(np.sqrt(rows)))


def ties(values: Vector, relative: float = 1e-11, absolute: float = 0.0) -> list[slice]:
    """The runs of equal values in a falling sequence."""
    [steps] = (values[:-1] - values[1:] > relative * np.abs(values[1:]) + absolute).nonzero()
    return [slice(*ends) for ends in pairwise([0, *(steps + 1).tolist(), len(values)])]


def through_ties(values: Vector, count: int | None) -> int:
    """Raise `count` to the end of the run of equal values that it would cut."""
    count = min(len(values), len(values) if count is None else count)
    return next(int(run.stop) for run in ties(values) if run.stop >= count)


def orientation(values: Vector, coordinates: Matrix, count: int | None) -> Matrix:
    """Give the rotation that makes the first `count` axes unique, whatever the route or the order of the rows.

    Each axis points at the column with the largest coordinate. Tied axes may be any basis of their space, so
    each in turn points at the column that lies farthest out in what is left of it.
    """
    known = coordinates.shape[1]
    count = min(known, known if count is None else count)
    turn = np.zeros((known, count))
    for run in ties(values[:known]):
        left = coordinates[:, run].copy()
        for axis in range(run.start, min(run.stop, count)):
            reach = np.sqrt(np.einsum("ij,ij->i", left, left))
            farthest = (reach >= (1 - 1e-8) * reach.max()).argmax()
            turn[run, axis] = direction = left[farthest] / reach[farthest]
            left -= (left @ direction)[:, None] * direction
    return turn
