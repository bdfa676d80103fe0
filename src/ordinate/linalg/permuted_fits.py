"""How much of a space's inertia permuted columns explain, for many permutations in one matrix product."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio


@dataclass(frozen=True)
class PermutedFits:
    """X'DX and X'DKDX for each permutation, where X is its columns once centred and freed of the conditions."""

    covariances: Matrix
    explained: Matrix

    @classmethod
    def of(
        cls, columns: Matrix, permutations: Codes, conditions: Matrix, shares: Vector, products: Callable[..., Matrix]
    ) -> "PermutedFits":
        """`columns` and `conditions` are each uncorrelated with variance 1, and `products` takes B to BKB'.

        The weights D stay with the rows of K. Permuting them too would bias the test where rows differ in size.
        """
        roots, shape = np.sqrt(shares)[:, None], (len(permutations), columns.shape[1], -1)
        held = np.column_stack([roots, conditions * roots])
        permuted = columns.take(permutations.T, axis=0).reshape(len(shares), -1)
        permuted *= roots
        permuted -= held @ (held.T @ permuted)
        stack = permuted.T.reshape(shape)
        covariances = stack @ stack.mT
        stack *= roots.T
        return cls(covariances, products(stack))

    def inertias(self, span: Matrix | None = None) -> Vector:
        """Give the trace of (X'DX)⁻¹ X'DKDX, for all of X or for X times an orthonormal `span`."""
        return np.asarray(np.trace(self._whitened(span), axis1=1, axis2=2))

    def first_eigenvalues(self) -> Vector:
        return np.asarray(np.linalg.eigvalsh(self._whitened(None))[:, -1])

    def _whitened(self, span: Matrix | None) -> Matrix:
        values, vectors = np.linalg.eigh(self.covariances if span is None else span.T @ self.covariances @ span)
        # A permuted factor may by chance follow from the conditions.
        roots = vectors * ratio(1.0, np.sqrt(np.where(values > 1e-13, values, 0.0)))[:, None]
        roots = roots if span is None else span @ roots
        return np.asarray(roots.mT @ self.explained @ roots)
