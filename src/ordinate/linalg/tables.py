"""Tables of numbers, dense or sparse, behind the few products that every method needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from ordinate.linalg.arrays import Codes, Matrix, Positions, Vector, even_spans, members
from ordinate.linalg.moments import Moments
from ordinate.linalg.threads import parallel_map, parallel_sum

CELLS_PER_BLOCK = 2**18
_ANCHOR_SAMPLE = 15
DENSITY_WORTH_BLAS = 0.1


def part(weights: Vector | None, rows: Positions) -> Vector | None:
    """The weights of some rows. None stands for a weight of one on every row."""
    return None if weights is None else weights[rows]


class Table(ABC):
    """Points as rows. The public products run block by block on all cores; subclasses compute one block."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    def stored(self) -> int:
        """The number of values held, which is every cell unless a subclass is sparse."""
        return self.shape[0] * self.shape[1]

    @abstractmethod
    def take(self, rows: Positions) -> "Table": ...

    @abstractmethod
    def minus(self, centre: Vector | float) -> Matrix:
        """A new dense array of the rows less `centre`."""

    def centred(self, centre: Vector, weights: Vector | None = None) -> tuple[Matrix | sparse.csr_array, Vector]:
        """The rows less `centre` as far as sparsity allows, and the part of `centre` still to be subtracted."""
        return self.minus(centre), np.zeros_like(centre)

    def __len__(self) -> int:
        return self.shape[0]

    def blocks(self, least: int = 1, cells: int = CELLS_PER_BLOCK) -> list[slice]:
        return even_spans(len(self), min(self.stored // cells, len(self) // least))

    def rows_at(self, rows: Positions) -> Matrix:
        """A new dense array of some rows."""
        return self.take(rows).minus(0.0)

    def row_major(self) -> "Table":
        """The same rows, stored so that taking scattered ones is quick."""
        return self

    def anchor(self, weights: Vector | None = None, among: Codes | None = None) -> Vector:
        """A point amid the rows. It is a median, so it ignores outliers and equals a constant column exactly."""
        among = np.arange(len(self)) if among is None else among
        shares = (np.arange(_ANCHOR_SAMPLE) + 0.5) / _ANCHOR_SAMPLE
        if weights is None:
            picks = (shares * len(among)).astype(np.intp)
        else:
            running = np.cumsum(weights[among])
            picks = np.searchsorted(running, shares * running[-1])
        return np.array(np.sort(self.rows_at(among[picks]), axis=0)[_ANCHOR_SAMPLE // 2])

    def moments(self, anchor: Vector, weights: Vector | None = None) -> Moments:
        if len(blocks := self._tall_blocks) == 1:
            return self.block_moments(anchor, weights)
        return parallel_sum(lambda rows: self.take(rows).block_moments(anchor, part(weights, rows)), blocks)

    def moments_of(self, rows: Codes, anchor: Vector, weights: Vector | None) -> Moments:
        """Sum the moments of some rows. `weights` has one entry for each of them."""
        return self.take(rows).moments(anchor, weights)

    @property
    def _tall_blocks(self) -> list[slice]:
        """These blocks are so tall that adding their square results costs little beside computing them."""
        return self.blocks(least=min(4 * self.shape[1], 2048), cells=max(CELLS_PER_BLOCK, self.shape[1] ** 2 // 4))

    def totals(self, *weightings: Vector | None) -> Matrix:
        """The sum of the rows under each weighting."""
        weights = np.array([np.ones(len(self)) if given is None else given for given in weightings])
        return parallel_sum(lambda rows: weights[:, rows] @ self.rows_at(rows), self.blocks())

    def times(self, centre: Vector, matrix: Matrix) -> Matrix:
        """(X - centre) @ matrix."""
        return self._by_row(lambda block: block.block_times(centre, matrix))

    def placed(self, centre: Vector, matrix: Matrix, metric: Vector) -> tuple[Matrix, Vector]:
        """Compute `times`, and in the same pass the squared distances (X - centre)² @ metric."""
        both = self._by_row(lambda block: np.column_stack(block.block_placed(centre, matrix, metric)))
        return both[:, :-1], both[:, -1]

    def _by_row(self, compute: Callable[["Table"], Matrix]) -> Matrix:
        blocks = self.blocks(cells=CELLS_PER_BLOCK // 2)
        return np.concatenate(list(parallel_map(lambda rows: compute(self.take(rows)), blocks)))

    def block_moments(self, anchor: Vector, weights: Vector | None) -> Moments:
        return Moments.of(self.minus(anchor), weights, anchor)

    def block_times(self, centre: Vector, matrix: Matrix) -> Matrix:
        rows, remaining = self.centred(centre)
        return np.asarray(rows @ matrix - remaining @ matrix)

    def block_placed(self, centre: Vector, matrix: Matrix, metric: Vector) -> tuple[Matrix, Vector]:
        offsets = self.minus(centre)
        return offsets @ matrix, np.square(offsets, out=offsets) @ metric


@dataclass(frozen=True)
class Dense(Table):
    """An array of any numeric type and order, which is never copied whole. `divisors` divide its rows."""

    values: Matrix
    divisors: Vector | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def take(self, rows: Positions) -> "Dense":
        # `take` is twice as quick as indexing, but would first copy an array in any other order whole.
        is_quick = not isinstance(rows, slice) and self.values.flags.c_contiguous
        values = self.values.take(np.asarray(rows), axis=0) if is_quick else self.values[rows]
        return Dense(values, part(self.divisors, rows))

    def rows_at(self, rows: Positions) -> Matrix:
        if isinstance(rows, slice) or self.divisors is not None:
            return super().rows_at(rows)
        return self.take(rows).values.astype(np.float64, copy=False)  # Taking has made the copy.

    def row_major(self) -> "Dense":
        return Dense(np.ascontiguousarray(self.values), self.divisors)

    def minus(self, centre: Vector | float) -> Matrix:
        if self.divisors is None:
            return np.asarray(np.subtract(self.values, centre, dtype=np.float64))
        profiles: Matrix = np.divide(self.values, self.divisors[:, None], dtype=np.float64)
        profiles -= centre
        return profiles

    def moments_of(self, rows: Codes, anchor: Vector, weights: Vector | None) -> Moments:
        taken = Dense(self.rows_at(rows))

        def of_block(span: slice) -> Moments:
            offsets = np.subtract(taken.values[span], anchor, out=taken.values[span])
            return Moments.of(offsets, part(weights, span), anchor)

        return parallel_sum(of_block, taken._tall_blocks)


@dataclass(frozen=True)
class Sparse(Table):
    """A float64 CSR array with no repeated entries."""

    values: sparse.csr_array

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def stored(self) -> int:
        return int(self.values.nnz)

    def take(self, rows: Positions) -> "Sparse":
        return Sparse(row_range(self.values, rows) if isinstance(rows, slice) else self.values[rows])

    def minus(self, centre: Vector | float) -> Matrix:
        rows: Matrix = self.values.toarray()
        rows -= centre
        return rows

    def centred(self, centre: Vector, weights: Vector | None = None) -> tuple[sparse.csr_array, Vector]:
        # A column that is half zeros has a mean below its deviation, so centring it late loses no digits.
        # The others are centred now, which at most doubles them.
        weights = np.ones(len(self)) if weights is None else np.abs(weights)
        filled = weights @ with_entries(self.values, np.ones(self.stored))
        early = np.where(filled > weights.sum() / 2, centre, 0.0)
        if not early.any():
            return self.values, centre
        return self.values - sparse.csr_array(np.ones((len(self), 1))) @ sparse.csr_array(early[None]), centre - early

    def block_moments(self, anchor: Vector, weights: Vector | None) -> Moments:
        if self.stored > DENSITY_WORTH_BLAS * len(self) * self.shape[1]:
            return super().block_moments(anchor, weights)
        rows, remaining = self.centred(anchor, weights)
        weights = np.ones(len(self)) if weights is None else weights
        second = (rows.T @ scaled_rows(rows, weights)).toarray()
        return Moments(anchor - remaining, weights.sum(), weights @ rows, second).about(anchor)

    def block_placed(self, centre: Vector, matrix: Matrix, metric: Vector) -> tuple[Matrix, Vector]:
        rows, remaining = self.centred(centre)
        squared = with_entries(rows, rows.data**2) @ metric - 2 * (rows @ (remaining * metric)) + remaining**2 @ metric
        return rows @ matrix - remaining @ matrix, np.maximum(squared, 0.0)


def class_moments(table: Table, weights: Vector | None, codes: Codes, count: int) -> tuple[Moments, ...]:
    """The moments of each of `count` classes, in one pass over the table."""
    if count == 1:
        return (table.moments(table.anchor(weights), weights),)
    anchors = [table.anchor(weights, among=rows) for rows in members(codes, count)]

    def of_block(span: slice) -> list[Moments]:
        block, block_weights = table.take(span).row_major(), part(weights, span)
        groups = zip(members(codes[span], count), anchors, strict=True)
        return [block.moments_of(rows, anchor, part(block_weights, rows)) for rows, anchor in groups]

    blocks = table.blocks(least=max(512, 4 * table.shape[1]) * count, cells=8 * CELLS_PER_BLOCK)
    return tuple(reduce(lambda sums, more: list(map(add, sums, more)), parallel_map(of_block, blocks)))


def membership(codes: Codes, weights: Vector | None, count: int) -> sparse.csc_array:
    """Make the matrix that sums weighted rows by group. It has a row for each group."""
    entries = np.ones(len(codes)) if weights is None else weights
    return sparse.csc_array((entries, codes, np.arange(len(codes) + 1)), shape=(count, len(codes)))


def table_of(values: Matrix | sparse.csr_array) -> Dense | Sparse:
    return Dense(values) if isinstance(values, np.ndarray) else Sparse(values)


def dense(matrix: Matrix | sparse.sparray) -> Matrix:
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())


def with_entries(matrix: sparse.csr_array, entries: Vector) -> sparse.csr_array:
    """Give a matrix with these entries in the places where this one has its own."""
    other = copy(matrix)  # SciPy's constructor would copy the indices, if they are a small view of larger ones.
    other.data = entries
    return other


def scaled_rows(matrix: sparse.csr_array, factors: Vector) -> sparse.csr_array:
    return with_entries(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def row_range(matrix: sparse.csr_array, rows: slice) -> sparse.csr_array:
    """Give consecutive rows that share the matrix's memory, which slicing would copy."""
    start, stop, _ = rows.indices(matrix.shape[0])
    pointers = matrix.indptr[start : stop + 1]
    entries = slice(pointers[0], pointers[-1])
    view = sparse.csr_array((stop - start, matrix.shape[1]))
    view.data, view.indices, view.indptr = matrix.data[entries], matrix.indices[entries], pointers - pointers[0]
    return view


def profiles(counts: Matrix | sparse.csr_array, totals: Vector) -> Table:
    """Divide each row by its total. An empty row stays empty."""
    divisors = np.where(totals > 0, totals, 1.0)
    if isinstance(counts, np.ndarray):
        return Dense(counts, divisors)
    counts = sparse.csr_array(counts)
    entries = np.repeat(divisors, np.diff(counts.indptr))
    return Sparse(with_entries(counts, np.divide(counts.data, entries, out=entries)))


def root_profiles(counts: Matrix | sparse.csr_array, totals: Vector) -> Table:
    """The square roots of the profiles."""
    table = profiles(counts, totals)
    return Sparse(table.values.sqrt()) if isinstance(table, Sparse) else Dense(np.sqrt(table.minus(0.0)))
