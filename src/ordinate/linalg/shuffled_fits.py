"""How much of a table shuffled columns explain, for many shuffles in one matrix product."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio


@dataclass(frozen=True)
class ShuffledFits:
    """One small matrix a shuffle, for its columns X once they are centred and the conditions are taken out."""

    covariances: Matrix
    """X'DX."""
    explained: Matrix
    """X'DY Y'DX."""

    @classmethod
    def of(
        cls, columns: Matrix, orders: Codes, conditions: Matrix, shares: Vector, product: Callable[[Matrix], Matrix]
    ) -> "ShuffledFits":
        """`columns` and `conditions` are each uncorrelated with variance 1, and `product` gives M'Y.

        The weights D stay with the table. Shuffling them too would bias the test where rows differ in size.
        """
        roots, shape = np.sqrt(shares)[:, None], (len(orders), columns.shape[1], -1)
        held = np.column_stack([roots, conditions * roots])
        shuffled = columns.take(orders.T, axis=0).reshape(len(shares), -1)
        shuffled *= roots
        shuffled -= held @ (held.T @ shuffled)
        stacked = shuffled.T.reshape(shape)
        covariances = stacked @ stacked.mT
        shuffled *= roots
        crossed = product(shuffled).reshape(shape)
        return cls(covariances, crossed @ crossed.mT)

    def inertias(self, span: Matrix | None = None) -> Vector:
        """What all the columns explain, or those mixes of them that an orthonormal `span` holds."""
        return np.asarray(np.trace(self._whitened(span), axis1=1, axis2=2))

    def first_eigenvalues(self) -> Vector:
        return np.asarray(np.linalg.eigvalsh(self._whitened(None))[:, -1])

    def _whitened(self, span: Matrix | None) -> Matrix:
        values, vectors = np.linalg.eigh(self.covariances if span is None else span.T @ self.covariances @ span)
        # A shuffled factor may by chance follow from the conditions.
        roots = vectors * ratio(1.0, np.sqrt(np.where(values > 1e-13, values, 0.0)))[:, None]
        roots = roots if span is None else span @ roots
        return np.asarray(roots.mT @ self.explained @ roots)
