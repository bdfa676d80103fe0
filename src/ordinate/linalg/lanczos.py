"""The leading eigenpairs of a large symmetric operator, repeated ones included."""

from collections.abc import Callable

import numpy as np

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.threads import own_threads
from ordinate.messages import DegenerateError

Product = Callable[[Vector], Vector]

_TOLERANCE = 1e-11
_ROUNDING = 1e-14
_MOST_STEPS = 20_000


def leading_pairs(times: Product, size: int, count: int, tolerance: float = _TOLERANCE) -> tuple[Vector, Matrix]:
    """The `count` algebraically largest eigenvalues, and their vectors as columns.

    One start vector reaches only one direction of a repeated eigenvalue. So after each run, a shorter one looks
    beside the vectors found for anything that outranks the last of them.
    """
    random = np.random.default_rng(0)
    values, vectors = np.empty(0), np.empty((0, size))
    with own_threads():
        while True:
            run = _Run(times, random.standard_normal(size), vectors, count)
            more_values, more_vectors = run.converged(np.abs(values).max(initial=0.0), tolerance)
            values, vectors = np.concatenate([values, more_values]), np.vstack([vectors, more_vectors])
            order = np.argsort(-values, kind="stable")[:count]
            values, vectors = values[order], vectors[order]
            if len(values) < count:
                continue
            if count == 1:  # Any one direction of the largest eigenvalue will do.
                return values, vectors.T
            # The run gained eleven digits. A third of its steps lifts a missed vector well out of a random start.
            search = _Run(times, random.standard_normal(size), vectors, 1)
            if not search.finds_above(values[-1] + 10 * tolerance * np.abs(values).max(), max(10, run.steps // 3)):
                return values, vectors.T


class _Run:
    """Lanczos's iteration with thick restarts, kept orthogonal to the rows of `found`."""

    def __init__(self, times: Product, start: Vector, found: Matrix, count: int) -> None:
        self.times, self.count, self.locked = times, count, len(found)
        self.room = min(max(3 * count, 60), len(start) - len(found))
        self.basis = np.empty((self.locked + self.room + 1, len(start)))
        self.basis[: self.locked] = found
        start = start - (found @ start) @ found
        self.basis[self.locked] = start / np.linalg.norm(start)
        self.projection = np.zeros((self.room, self.room))
        self.used = self.steps = 0
        self.residual = np.inf

    def converged(self, scale: float, tolerance: float) -> tuple[Vector, Matrix]:
        while self.steps < _MOST_STEPS:
            values, mixes = self._step()
            rounding = _ROUNDING * max(scale, np.abs(values).max())
            values, mixes = values[: self.count], mixes[:, : self.count]
            if (self.residual * np.abs(mixes[-1]) <= tolerance * np.abs(values) + rounding).all():
                return values, mixes.T @ self.basis[self.locked : self.locked + self.used]
        cause = f"The first {self.count} axes could not be told from the next ones in {_MOST_STEPS:,} steps."
        raise DegenerateError.of("{} Change {option:n_components}, or keep fewer rows or columns.", cause)

    def finds_above(self, bar: float, steps: int) -> bool:
        for _ in range(steps if self.room else 0):
            values, _ = self._step()
            if values[0] > bar or self.residual <= _ROUNDING * max(abs(bar), np.abs(values).max()):
                return bool(values[0] > bar)
        return False

    def _step(self) -> tuple[Vector, Matrix]:
        if self.used == self.room:
            self._restart()
        last = self.locked + self.used
        image = self.times(self.basis[last])
        overlaps = np.zeros(last + 1)
        # Nearly all of the overlap is with the last two vectors; a pass over all then removes the rounding.
        for first in (max(0, last - 1), 0):
            overlaps[first:] += self._remove(image, self.basis[first : last + 1])
        self.residual = float(np.linalg.norm(image))
        if np.linalg.norm(overlaps[: max(0, last - 1)]) > self.residual / 10:
            overlaps += self._remove(image, self.basis[: last + 1])
            self.residual = float(np.linalg.norm(image))
        self.basis[last + 1] = image / (self.residual or 1.0)
        self.projection[self.used, : self.used + 1] = overlaps[self.locked :]
        self.used, self.steps = self.used + 1, self.steps + 1
        return self._estimates()

    @staticmethod
    def _remove(vector: Vector, directions: Matrix) -> Vector:
        overlaps: Vector = directions @ vector
        vector -= overlaps @ directions
        return overlaps

    def _estimates(self) -> tuple[Vector, Matrix]:
        values, mixes = np.linalg.eigh(self.projection[: self.used, : self.used])
        return values[::-1], mixes[:, ::-1]

    def _restart(self) -> None:
        values, mixes = self._estimates()
        kept = (self.room + self.count) // 2
        unlocked = self.basis[self.locked :]
        unlocked[:kept], unlocked[kept] = mixes[:, :kept].T @ unlocked[: self.used], unlocked[self.used]
        self.projection[:] = 0
        self.projection[range(kept), range(kept)] = values[:kept]
        self.used = kept
