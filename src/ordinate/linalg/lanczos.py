"""The leading eigenpairs of a large symmetric operator, repeated ones included."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.threads import own_threads
from ordinate.messages import DegenerateError

Product = Callable[[Matrix], Matrix]

_TOLERANCE = 1e-11
_ROUNDING = 1e-14
_NEARLY_EQUAL = 1e-6
_MOST_STEPS = 20_000


@dataclass(frozen=True)
class Operator:
    """A symmetric matrix that is known by its products alone."""

    times: Product
    size: int
    block_size: int = 1
    """How many vectors to multiply at once. Several come as the columns of a matrix, and one comes as a vector."""

    def plus(self, left: Matrix, right: Matrix) -> "Operator":
        """Add the symmetric matrix left @ right, which has a low rank."""
        return replace(self, times=lambda vectors: self.times(vectors) + left @ (right @ vectors))


def leading_pairs(operator: Operator, count: int, tolerance: float = _TOLERANCE) -> tuple[Vector, Matrix]:
    """Find the `count` algebraically largest eigenvalues, and their vectors as columns.

    A block of b start vectors reaches only b directions of a repeated eigenvalue. So if a run finds a value b times,
    a shorter one looks beside the vectors found for anything that outranks the last of them.
    """
    random = np.random.default_rng(0)
    values, vectors = np.empty(0), np.empty((0, operator.size))
    with own_threads():
        while True:
            run = _Run(operator, random, vectors, count)
            more_values, more_vectors = run.converged(np.abs(values).max(initial=0.0), tolerance)
            values, vectors = np.concatenate([values, more_values]), np.vstack([vectors, more_vectors])
            order = np.argsort(-values, kind="stable")[:count]
            values, vectors = values[order], vectors[order]
            if len(values) < count:
                continue
            if count <= operator.block_size or not _repeats(values, operator.block_size):
                return values, vectors.T
            # The run gained eleven digits. A third of its steps lifts a missed vector well out of a random start.
            search = _Run(operator, random, vectors, 1)
            if not search.finds_above(values[-1] + 10 * tolerance * np.abs(values).max(), max(10, run.steps // 3)):
                return values, vectors.T


def _repeats(values: Vector, times: int) -> bool:
    """Say whether a falling sequence holds nearly the same value so many times."""
    falls = values[: len(values) - times + 1] - values[times - 1 :]
    return bool((falls <= _NEARLY_EQUAL * np.abs(values).max()).any())


class _Run:
    """Block Lanczos iteration with thick restarts, kept orthogonal to the rows of `found`.

    The rows of `basis` are those found, then the `used` ones on which the operator is known as `projection`, and then
    the block to multiply next. `coupling` holds the last block's image in terms of that next one.
    """

    def __init__(self, operator: Operator, random: np.random.Generator, found: Matrix, count: int) -> None:
        self.times, self.block_size, self.count, self.locked = operator.times, operator.block_size, count, len(found)
        self.room = min(max(3 * count, 60) + 12 * (self.block_size - 1), operator.size - len(found))
        self.basis = np.empty((self.locked + self.room + self.block_size, operator.size))
        self.basis[: self.locked] = found
        self.projection = np.zeros((self.room, self.room))
        self.used = self.steps = 0
        self._extend(random.standard_normal((self.block_size, operator.size)))

    def converged(self, scale: float, tolerance: float) -> tuple[Vector, Matrix]:
        while self.steps < _MOST_STEPS:
            values, mixes = self._step()
            rounding = _ROUNDING * max(scale, np.abs(values).max())
            values, mixes = values[: self.count], mixes[:, : self.count]
            residuals = _lengths(mixes[-self.block_size :].T @ self.coupling)
            if (residuals <= tolerance * np.abs(values) + rounding).all():
                return values, mixes.T @ self.basis[self.locked : self.locked + self.used]
        cause = f"The first {self.count} axes could not be told from the next ones in {_MOST_STEPS:,} steps."
        raise DegenerateError.of("{} Change {option:n_components}, or keep fewer rows or columns.", cause)

    def finds_above(self, bar: float, steps: int) -> bool:
        for _ in range(steps if self.room else 0):
            values, _ = self._step()
            if values[0] > bar or np.abs(self.coupling).max() <= _ROUNDING * max(abs(bar), np.abs(values).max()):
                return bool(values[0] > bar)
        return False

    def _step(self) -> tuple[Vector, Matrix]:
        if self.used + self.block_size > self.room:
            self._restart()
        new = slice(self.used, self.used + self.block_size)
        unlocked = self.basis[self.locked :]
        images = np.ascontiguousarray(np.atleast_2d(self.times(unlocked[new].T.squeeze()).T))
        self.used, self.steps = new.stop, self.steps + 1
        # Nearly all of the overlap is with the last two blocks, and a pass over all then removes the rounding.
        recent = slice(max(0, new.start - self.block_size), new.stop)
        self.projection[new, recent] = _remove(images, unlocked[recent])
        self.projection[new, : self.used] += self._extend(images)[:, self.locked :]
        return self._estimates()

    def _extend(self, vectors: Matrix) -> Matrix:
        """Make the next block of these rows by Gram-Schmidt, and give their overlaps with the basis so far."""
        known, lengths = self.locked + self.used, _lengths(vectors)
        overlaps = np.zeros((self.block_size, known + self.block_size))
        overlaps[:, :known] = _remove(vectors, self.basis[:known])
        for at, (vector, overlap, before) in enumerate(zip(vectors, overlaps, lengths, strict=True), known):
            if at > known:
                overlap[known:at] = _remove(vector, self.basis[known:at])
            # What is left of a vector that mostly cancelled is not yet orthogonal.
            while 0 < (length := _lengths(vector)) < 0.7 * before:
                overlap[:at] += _remove(vector, self.basis[:at])
                before = length
            overlap[at], self.basis[at] = length, vector / (length or 1.0)
        self.coupling = overlaps[:, known:]
        return overlaps[:, :known]

    def _estimates(self) -> tuple[Vector, Matrix]:
        values, mixes = np.linalg.eigh(self.projection[: self.used, : self.used])
        return values[::-1], mixes[:, ::-1]

    def _restart(self) -> None:
        values, mixes = self._estimates()
        kept = (self.room + self.count) // 2
        unlocked = self.basis[self.locked :]
        unlocked[:kept] = mixes[:, :kept].T @ unlocked[: self.used]
        unlocked[kept : kept + self.block_size] = unlocked[self.used : self.used + self.block_size]
        self.projection[:] = 0
        self.projection[range(kept), range(kept)] = values[:kept]
        self.used = kept


def _remove(vectors: Matrix, directions: Matrix) -> Matrix:
    """Subtract from the vectors their parts along some orthonormal directions, and give the size of those parts."""
    overlaps: Matrix = vectors @ directions.T
    vectors -= overlaps @ directions
    return overlaps


def _lengths(vectors: Matrix) -> Vector:
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)))
