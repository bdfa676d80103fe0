"""How much of a space's inertia permuted or sign-flipped columns explain, for many draws in one matrix product."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Matrix, Vector

_LEAST_VARIANCE = 1e-13


@dataclass(frozen=True)
class PermutedFits:
    """X'DX and X'DKDX for each draw, where X is its columns once centred and freed of the conditions."""

    covariances: Matrix
    explained: Matrix

    @classmethod
    def of(cls, drawn: Matrix, conditions: Matrix, shares: Vector, products: Callable[..., Matrix]) -> "PermutedFits":
        """`drawn` has the shape (rows, draws, columns), and is overwritten. `products` takes B to BKB'.

        The columns before the draw, and the `conditions`, are each uncorrelated with variance 1. The weights D stay
        with the rows of K. Permuting them too would bias the test where rows differ in size.
        """
        roots = np.sqrt(shares)[:, None]
        held, columns = np.column_stack([roots, conditions * roots]), drawn.reshape(len(shares), -1)
        columns *= roots
        columns -= held @ (held.T @ columns)
        stack = columns.T.reshape(*drawn.shape[1:], -1)
        covariances = stack @ stack.mT
        stack *= roots.T
        return cls(covariances, products(stack))

    def inertias(self) -> Vector:
        """Give the trace of (X'DX)⁻¹ X'DKDX."""
        return np.asarray(np.trace(self._whitened[1], axis1=1, axis2=2))

    def first_eigenvalues(self) -> Vector:
        return np.asarray(np.linalg.eigvalsh(self._whitened[1])[:, -1])

    def losses(self, contrasts: Matrix) -> Matrix:
        """Give the inertia that is lost as each contrast of X's coefficients in turn is set to zero.

        `contrasts` is a stack of matrices N, each of which starts from the whole of X. With R'X'DXR = I and Q the
        Gram-Schmidt basis of R'N, the losses are the diagonal of Q'R'X'DKDXRQ. So one factoring serves all terms.
        """
        roots, whitened = self._whitened
        count, width, size = contrasts.shape
        turned = (roots.mT @ np.hstack(list(contrasts))).reshape(-1, width, count, size)
        bases = np.linalg.qr(turned.swapaxes(1, 2))[0].swapaxes(1, 2).reshape(len(roots), width, -1)
        return np.asarray(((whitened @ bases) * bases).sum(axis=1).reshape(-1, count, size))

    @cached_property
    def _whitened(self) -> tuple[Matrix, Matrix]:
        """Give R, for which XR are uncorrelated with variance 1, and R'X'DKDXR."""
        with suppress(np.linalg.LinAlgError):
            roots = np.linalg.inv(np.linalg.cholesky(self.covariances)).mT
            if np.abs(roots).max() < _LEAST_VARIANCE**-0.25:
                return roots, roots.mT @ self.explained @ roots
        # A permuted factor may by chance follow from the conditions. That direction explains nothing, and its long
        # root draws to it any contrast that it bears on, which then loses nothing.
        values, vectors = np.linalg.eigh(self.covariances)
        varies = (values > _LEAST_VARIANCE)[:, None]
        roots = vectors / np.sqrt(np.where(varies, values[:, None], _LEAST_VARIANCE**1.5))
        return roots, (roots * varies).mT @ self.explained @ (roots * varies)
