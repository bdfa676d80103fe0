"""The covariance of a table with many columns, known by its products with the centred rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Matrix, Positions, Vector, even_spans, ratio, rescaled, spans
from ordinate.linalg.covariance import Covariance
from ordinate.linalg.eigen import SQUARE_PREFERRED, Spectrum, decompose, iterates, require_square
from ordinate.linalg.lanczos import Operator
from ordinate.linalg.tables import DENSITY_WORTH_BLAS, Sparse, Table, dense, part, scaled_rows, with_entries
from ordinate.linalg.threads import parallel_map, parallel_sum

_CELLS_PER_PRODUCT = 2**20
_CELLS_IN_CACHE = 2**18
_SPARSE_VECTORS, _DENSE_VECTORS = 4, 8
"""So many vectors go through the rows together. That takes under twice as long as one, in a third of the passes."""
_FEWEST_ROWS = 100
"""In a block. A product with fewer is bound by reading its other factor."""
COMPILED_ENTRIES = 3_000_000
"""With fewer, a whole fit takes less time than loading the compiled loop."""


@dataclass(frozen=True)
class _Block:
    """Some rows minus the centre, as `rows - remaining_centre`."""

    rows: Matrix | sparse.csr_array
    remaining_centre: Vector
    span: slice

    @cached_property
    def columns(self) -> Matrix | sparse.csc_array:
        if isinstance(self.rows, np.ndarray):
            return self.rows.T
        # SciPy's own transpose copies a matrix that is a small view of a larger one.
        view = sparse.csc_array(self.rows.shape[::-1])
        view.data, view.indices, view.indptr = self.rows.data, self.rows.indices, self.rows.indptr
        return view

    def times(self, matrix: Matrix) -> Matrix:
        return np.asarray(self.rows @ matrix - self.remaining_centre @ matrix)

    def transposed_times(self, matrix: Matrix) -> Matrix:
        return np.asarray(self.columns @ matrix - np.multiply.outer(self.remaining_centre, matrix.sum(axis=0)))

    def gram_times(self, weights: Vector, matrix: Matrix, is_compiled: bool) -> Matrix:
        """Compute A' diag(weights) A matrix for the centred rows A, reading them from memory only once if it can."""
        rows, remaining = self.rows, self.remaining_centre
        if isinstance(rows, np.ndarray):
            # BLAS multiplies a few vectors faster when they are the rows of the left factor.
            vectors, shifts = matrix.T, np.expand_dims(remaining @ matrix, -1)
            images, totals = np.zeros(vectors.shape), np.zeros(matrix.shape[1:])
            for strip in spans(len(rows), max(_FEWEST_ROWS, _CELLS_IN_CACHE // len(matrix))):
                scores = (vectors @ rows[strip].T - shifts) * weights[strip]
                images += scores @ rows[strip]
                totals += scores.sum(axis=-1)
            return np.asarray(images - np.multiply.outer(totals, remaining)).T
        if not is_compiled:
            return self.transposed_times((self.times(matrix).T * weights).T)
        from ordinate.linalg.kernels.products import gram_times

        block = np.ascontiguousarray(matrix.reshape(len(matrix), -1))
        image = gram_times((rows.data, rows.indices, rows.indptr), remaining, weights, block, tuple(remaining @ block))
        return image.reshape(matrix.shape)

    def column_squares(self, weights: Vector) -> Vector:
        """Sum w (x - r)² down each column, as w x² + r (r w - 2 w x), for the remaining centre r."""
        if isinstance(self.rows, np.ndarray):
            squares = np.einsum("i,ij,ij->j", weights, self.rows, self.rows)
        else:
            squares = weights @ with_entries(self.rows, self.rows.data**2)
        remaining = self.remaining_centre
        return np.asarray(squares + remaining * (remaining * weights.sum() - 2 * (self.columns @ weights)))


class ImplicitCovariance(Covariance):
    """Keeps the rows, as sparse as they came. With no `centre`, it is their weighted mean."""

    def __init__(self, table: Table, shares: Vector, centre: Vector | None = None) -> None:
        self.table, self.shares = table, shares
        self.centre = table.anchor(shares) if centre is None else centre
        # SciPy's sparse products are so slow that smaller blocks repay their threads.
        is_slow = isinstance(table, Sparse) and table.stored < COMPILED_ENTRIES
        usual = _CELLS_PER_PRODUCT // 4 if is_slow else _CELLS_PER_PRODUCT
        row_blocks = table.blocks(_FEWEST_ROWS, cells=max(usual, 16 * table.shape[1], table.stored // 64))
        centred = parallel_map(lambda rows: table.take(rows).centred(self.centre, part(shares, rows)), row_blocks)
        self._blocks = [_Block(*block, rows) for block, rows in zip(centred, row_blocks, strict=True)]
        if centre is None:
            drift = self.rows_transposed_times(shares)
            self.centre = self.centre + drift
            self._blocks = [_Block(block.rows, block.remaining_centre + drift, block.span) for block in self._blocks]

    @property
    def _is_compiled(self) -> bool:
        return self.table.stored >= COMPILED_ENTRIES and not self.is_dense

    @property
    def is_dense(self) -> bool:
        return isinstance(self._blocks[0].rows, np.ndarray)

    def rows_times(self, matrix: Matrix) -> Matrix:
        """(X - centre) @ matrix."""
        return np.concatenate(list(parallel_map(lambda block: block.times(matrix), self._blocks)))

    def rows_transposed_times(self, matrix: Matrix) -> Matrix:
        """(X - centre)' @ matrix."""
        return parallel_sum(lambda block: block.transposed_times(matrix[block.span]), self._blocks)

    @cached_property
    def variances(self) -> Vector:
        squares = parallel_sum(lambda block: block.column_squares(self.shares[block.span]), self._blocks)
        return np.asarray(np.maximum(squares, 0.0))

    def times(self, matrix: Matrix) -> Matrix:
        is_compiled = self._is_compiled and matrix.shape[1:] in ((), (_SPARSE_VECTORS,))
        return parallel_sum(lambda block: block.gram_times(self.shares[block.span], matrix, is_compiled), self._blocks)

    def operator(self, scale: Vector, count: int | None) -> Operator:
        size, operator = len(scale), super().operator(scale, count)
        if count is None or count == 1 or not iterates(size, count):
            return operator
        if self.is_dense:
            return replace(operator, block_size=_DENSE_VECTORS)
        # With few entries to a column, keeping more vectors orthogonal would cost more than the passes that it saves.
        is_worth_it = self._is_compiled and self.table.stored > (30 + 2 * count) * size
        return replace(operator, block_size=_SPARSE_VECTORS) if is_worth_it else operator

    def squares_times(self, metric: Vector) -> Vector:
        if len(self.shares) < min(len(metric), SQUARE_PREFERRED):
            return self._squares_by_rows(metric)
        # The matrix is the sparse A'WA minus the outer square of `remaining`.
        rows, remaining = self._sparse_rows()
        columns, weighted = rows.T.tocsr(), scaled_rows(rows, self.shares)

        def of_columns(span: slice) -> Vector:
            products = columns[span] @ weighted
            squares = with_entries(products, products.data**2) @ metric
            cross = 2 * (products @ (remaining * metric)) - remaining[span] * (remaining**2 @ metric)
            return np.asarray(squares - remaining[span] * cross)

        column_blocks = spans(len(remaining), 4 * _CELLS_PER_PRODUCT // len(remaining))
        return np.asarray(np.maximum(np.concatenate(list(parallel_map(of_columns, column_blocks))), 0.0))

    def squares_between(self, metrics: Matrix) -> Matrix:
        if len(self.shares) >= min(metrics.shape[1] / len(metrics), SQUARE_PREFERRED):
            return super().squares_between(metrics)
        # It is also the summed product of the rows' two Gram matrices, which here are smaller than the table.
        products = np.array([self.row_products(np.sqrt(metric)).ravel() for metric in metrics])
        return np.asarray(products @ products.T)

    def spectrum(self, scale: Vector, count: int | None, plus: Vector | None = None) -> Spectrum:
        rows, size = len(self.shares), len(scale)
        if rows < size and (rows <= SQUARE_PREFERRED or not iterates(rows, count)):
            return self._spectrum_of_rows(scale, count, np.zeros(size) if plus is None else plus)
        if not iterates(size, count):
            require_square(size)
        operator = self.operator(scale, count)
        return decompose(operator if plus is None else operator.plus(plus[:, None], plus[None]), count)

    def _squares_by_rows(self, metric: Vector) -> Vector:
        """With the rows' Gram matrix G under the metric and their shares W, a centred column x gives x'WGWx."""
        products = rescaled(self.gram(np.sqrt(metric)), self.shares)

        def of_columns(span: slice) -> Vector:
            columns = self._columns(span)
            return np.asarray(np.einsum("ij,ij->j", columns, products @ columns))

        column_blocks = spans(len(metric), _CELLS_PER_PRODUCT // len(products))
        return np.asarray(np.maximum(np.concatenate(list(parallel_map(of_columns, column_blocks))), 0.0))

    def _spectrum_of_rows(self, scale: Vector, count: int | None, extra: Vector) -> Spectrum:
        """Solve from the Gram matrix of the rows, which are fewer than the columns. `extra` is one more row."""
        require_square(len(self.shares))
        roots = np.sqrt(self.shares)
        beside = roots * (self.rows_times(scale * extra) if extra.any() else 0.0)
        of_rows = decompose(np.block([[self.row_products(scale), beside[:, None]], [beside, extra @ extra]]), count)
        mixes, last = of_rows.vectors[:-1] * roots[:, None], of_rows.vectors[-1]
        vectors = self.rows_transposed_times(mixes) * scale[:, None] + np.outer(extra, last)
        return Spectrum(of_rows.values, ratio(vectors, np.linalg.norm(vectors, axis=0)), complete=True)

    def row_products(self, scale: Vector) -> Matrix:
        """Compute the Gram matrix with each row multiplied by the root of its share."""
        return rescaled(self.gram(scale), np.sqrt(self.shares))

    def gram(self, scale: Vector) -> Matrix:
        """Compute A A' for A = (X - centre) * scale. Dense rows go a few columns at a time, so no copy is made."""
        live, height = np.flatnonzero(scale), len(self.shares)
        if self.table.stored <= DENSITY_WORTH_BLAS * height * len(scale):
            rows, remaining = self._sparse_rows()
            points, remaining = rows[:, live] * scale[live], (remaining * scale)[live]
            cross = points @ remaining - remaining @ remaining / 2
            return np.asarray(dense(points @ points.T) - cross - cross[:, None])

        def of_columns(span: slice) -> Matrix:
            columns = span if len(live) == len(scale) else live[span]
            points = self._columns(columns)
            points *= scale[columns]
            return np.asarray(points @ points.T)

        width = max(_CELLS_PER_PRODUCT // height, 4 * height)  # Adding a square must cost little beside computing it.
        return parallel_sum(of_columns, even_spans(len(live), len(live) // width))

    def _columns(self, which: Positions) -> Matrix:
        """Copy some centred columns into a dense array."""
        columns = np.vstack([dense(block.rows[:, which]) for block in self._blocks])
        for block in self._blocks:
            columns[block.span] -= block.remaining_centre[which]
        return columns

    def _sparse_rows(self) -> tuple[sparse.csr_array, Vector]:
        """Give all rows as one sparse block, with the part of the centre that is still to be subtracted."""
        rows, remaining = self.table.centred(self.centre, self.shares)
        return sparse.csr_array(rows), remaining
