"""Pair weights given as a matrix, with one row and one column for each row of the data, by position."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ordinate.linalg.arrays import Mask, Matrix, spans
from ordinate.messages import InputError, Message, Option, Phrase
from ordinate.pairs.edges import edge_scatter
from ordinate.pairs.scaled_rows import ScaledRows
from ordinate.pairs.tiles import HEIGHT, tiled_scatter
from ordinate.pairs.weights import PairWeights


@dataclass(repr=False, eq=False)
class MatrixWeights(PairWeights):
    """The base of `Graph` and `Laplacian`, whose weights are `sign` times the entries off the diagonal."""

    matrix: Any

    sign: ClassVar[float]
    reads = "nothing"

    def check(self) -> None:
        name, matrix = type(self).__name__, self._entries()
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
            raise InputError(f"A {name} is a square matrix of numbers, with one row for each row of the data.")
        tolerance = 1e-6 if matrix.dtype == np.float32 else 1e-9
        for rows in [slice(0, None)] if sparse.issparse(matrix) else spans(len(matrix), HEIGHT):
            strip = matrix[rows].astype(np.float64)
            if not np.isfinite(strip.sum()):
                raise InputError(f"The {name} holds NaN or inf. Give every pair a finite weight, or 0.")
            if abs(strip - matrix[:, rows].T).max() > tolerance * abs(strip).max():
                mean = Message.of("the mean of W and its transpose as {option:graph}")
                remedy = Phrase("pairs.Graph((W + W.T) / 2)", mean)
                raise InputError.of(
                    "The {} is not symmetric. For a matrix W of directed weights, use {}.", name, remedy
                )
            self._check_rows(strip, rows.start, tolerance)

    def scatter(self, scaled: ScaledRows) -> Matrix:
        matrix = self._entries()
        if sparse.issparse(matrix):
            edges = sparse.triu(matrix, k=1, format="coo")
            return edge_scatter(scaled, edges.row, edges.col, self.sign * edges.data.astype(np.float64))
        return tiled_scatter(scaled, lambda a, b, _: self.sign * matrix[np.ix_(a, b)].astype(np.float64))

    def among(self, count: int, kept: Mask | None) -> "MatrixWeights":
        """The weights among the `count` rows that are kept."""
        matrix, rows = self._entries(), count if kept is None else len(kept)
        if matrix.shape[0] != rows:
            raise InputError(
                f"The {type(self).__name__} has {matrix.shape[0]:,} rows and the data have {rows:,}. "
                "It needs one for each row of the data, in the same order."
            )
        return self if kept is None else type(self)(matrix[np.ix_(kept, kept)])

    def _entries(self) -> Any:
        return sparse.csr_array(self.matrix, copy=True) if sparse.issparse(self.matrix) else np.asarray(self.matrix)

    def _check_rows(self, strip: Any, first: int, tolerance: float) -> None:
        """Refuse rows that this kind of matrix cannot have."""


class Graph(MatrixWeights):
    """Pair weights as a symmetric matrix W, dense or sparse. Its diagonal plays no part."""

    sign = 1.0


class Laplacian(MatrixWeights):
    """Pair weights as a Laplacian L = diag(W 1) - W, dense or sparse: symmetric, with rows that sum to zero."""

    sign = -1.0

    def _check_rows(self, strip: Any, first: int, tolerance: float) -> None:
        sums = strip.sum(axis=1)
        wrong = np.flatnonzero(np.abs(sums) > tolerance * abs(strip).sum(axis=1))
        if len(wrong):
            raise InputError.of(
                "The rows of a Laplacian sum to zero, but row {} sums to {:.4g}. If the matrix holds the pairs' "
                "weights themselves, use {}.",
                first + wrong[0],
                sums[wrong[0]],
                Phrase("pairs.Graph", Option("graph")),
            )
