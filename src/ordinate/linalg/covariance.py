"""The weighted covariance of a table's columns, and its usual form as a stored matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ordinate.linalg.arrays import Codes, Matrix, Vector, rescaled
from ordinate.linalg.eigen import Spectrum, decompose
from ordinate.linalg.lanczos import Operator
from ordinate.linalg.moments import Moments


class Covariance(ABC):
    """The mean of (x - centre)(x - centre)' over weighted rows."""

    centre: Vector

    @property
    @abstractmethod
    def variances(self) -> Vector: ...

    @abstractmethod
    def times(self, matrix: Matrix) -> Matrix: ...

    @abstractmethod
    def squares_times(self, metric: Vector) -> Vector:
        """The matrix, squared entry by entry, times `metric`."""

    @abstractmethod
    def spectrum(self, scale: Vector, count: int | None, plus: Vector | None = None) -> Spectrum:
        """Decompose diag(scale) C diag(scale) + plus plus', for this covariance C."""

    def operator(self, scale: Vector, count: int | None) -> Operator:
        """Give diag(scale) C diag(scale) by its products, in the form that finds `count` axes soonest."""
        return Operator(lambda vectors: (self.times((vectors.T * scale).T).T * scale).T, len(scale))

    def squares_between(self, metrics: Matrix) -> Matrix:
        """For each two rows a and b of `metrics`, compute the sum of a_i C_ij² b_j."""
        return np.asarray(metrics @ np.column_stack([self.squares_times(metric) for metric in metrics]))

    def largest_eigenvalue(self, scale: Vector) -> float:
        return float(self.spectrum(scale, 1).values[0])

    def largest_in_blocks(self, scale: Vector, blocks: Codes) -> Vector:
        """Give the largest eigenvalue of each row of `blocks`, which lists some columns."""
        return np.array([self.largest_eigenvalue(scale * np.isin(np.arange(len(scale)), block)) for block in blocks])


@dataclass(frozen=True)
class StoredCovariance(Covariance):
    centre: Vector
    matrix: Matrix

    @classmethod
    def of(cls, moments: Moments) -> "StoredCovariance":
        return cls(moments.mean, moments.scatter / moments.weight)

    @property
    def variances(self) -> Vector:
        return np.asarray(np.maximum(np.diag(self.matrix), 0.0))

    def times(self, matrix: Matrix) -> Matrix:
        return np.asarray(self.matrix @ matrix)

    def operator(self, scale: Vector, count: int | None) -> Operator:
        # A symmetric product reads only half of the matrix.
        return Operator(lambda vector: scale * linalg.blas.dsymv(1.0, self.matrix.T, scale * vector), len(scale))

    def squares_times(self, metric: Vector) -> Vector:
        return np.asarray(((self.matrix * np.sqrt(metric)) ** 2).sum(axis=1))

    def largest_eigenvalue(self, scale: Vector) -> float:
        return float(np.linalg.eigvalsh(self._of_active(scale))[-1])

    def largest_in_blocks(self, scale: Vector, blocks: Codes) -> Vector:
        down, across = blocks[:, :, None], blocks[:, None]
        return np.asarray(np.linalg.eigvalsh(self.matrix[down, across] * scale[down] * scale[across])[:, -1])

    def scaled(self, scale: Vector) -> Matrix:
        return rescaled(self.matrix, scale)

    def spectrum(self, scale: Vector, count: int | None, plus: Vector | None = None) -> Spectrum:
        if plus is not None:
            return self.decomposed(self.scaled(scale) + np.outer(plus, plus), count)
        if scale.all():
            return decompose(self.scaled(scale), count)
        found = decompose(self._of_active(scale), count)
        vectors = np.zeros((len(scale), found.vectors.shape[1]))
        vectors[scale != 0] = found.vectors
        return Spectrum(found.values, vectors, found.complete)

    def decomposed(self, matrix: Matrix, count: int | None) -> Spectrum:
        """Decompose a matrix that is made from this one."""
        return decompose(matrix, count)

    def _of_active(self, scale: Vector) -> Matrix:
        """Give the scaled matrix without the columns that take no part, which may be most."""
        live = np.flatnonzero(scale)
        return rescaled(self.matrix[live[:, None], live], scale[live])
