"""Tables of categories, held as integer codes: the indicator matrix is never built."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise
from math import isqrt

import numpy as np
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Codes, Matrix, Positions, Vector, spans
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import CELLS_PER_BLOCK, Dense, Table

UNSEEN = -1
_OPERATIONS_PER_CALL = 100_000
_WORDS_PER_CALL = 2**17


@dataclass(frozen=True)
class _Bundle:
    """Neighbouring variables crossed into one, so that a single count serves many pairs of variables."""

    codes: Codes
    columns: slice
    indicators: Matrix | None  # One row a crossed level; None for a single variable.
    size: int

    def unpack(self, sums: Matrix) -> Matrix:
        """Turn sums by crossed level into sums by category."""
        return sums if self.indicators is None else self.indicators.T @ sums


@dataclass(frozen=True)
class Coded(Table):
    """Columns of numbers, then one indicator column for each level of each variable.

    The code `UNSEEN` stands for the centre itself, in `minus`, `times` and `placed`.
    """

    numbers: Dense
    codes: tuple[Codes, ...] | Codes
    sizes: tuple[int, ...]

    @cached_property
    def _columns(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=self.numbers.shape[1]))]

    @cached_property
    def stacked_codes(self) -> Codes:
        """The codes, with a row for each variable. Threads wait less on each other in a few long calls."""
        return np.asarray(self.codes)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), self.numbers.shape[1] + sum(self.sizes)

    @property
    def stored(self) -> int:
        return self.numbers.stored + len(self) * len(self.codes)

    def blocks(self, least: int = 1, cells: int = CELLS_PER_BLOCK) -> list[slice]:
        # The work goes column by column, so short blocks would leave the time to the interpreter.
        return super().blocks(max(least, 100_000), cells)

    def take(self, rows: Positions) -> "Coded":
        if isinstance(rows, np.ndarray) and rows.dtype.kind == "i" and 2 * len(rows) > len(self):
            return replace(self, numbers=self.numbers.take(rows), codes=self.stacked_codes.take(rows, axis=1))
        codes = self.codes[:, rows] if isinstance(self.codes, np.ndarray) else tuple(one[rows] for one in self.codes)
        return replace(self, numbers=self.numbers.take(rows), codes=codes)

    def minus(self, centre: Vector | float) -> Matrix:
        rows = np.zeros(self.shape)
        rows[:, : self.numbers.shape[1]] = self.numbers.values
        flat, starts = rows.reshape(-1), np.arange(len(self)) * self.shape[1]
        for codes, columns in zip(self.codes, self._columns, strict=True):
            flat[starts + columns.start + np.maximum(codes, 0)] = 1.0
        rows -= centre
        for codes, columns in zip(self.codes, self._columns, strict=True):
            if codes.min(initial=0) == UNSEEN:
                rows[codes == UNSEEN, columns] = 0.0
        return rows

    def centred(self, centre: Vector, weights: Vector | None = None) -> tuple[sparse.csr_array, Vector]:
        width = self.numbers.shape[1]
        entries = np.hstack([self.numbers.minus(centre[:width]), np.ones((len(self), len(self.codes)))])
        positions = np.hstack([np.tile(np.arange(width, dtype=np.int32), (len(self), 1)), self._positions()])
        pointers = np.arange(len(self) + 1, dtype=np.min_scalar_type(-max(entries.size + 1, 2**30))) * entries.shape[1]
        rows = sparse.csr_array((entries.ravel(), positions.ravel(), pointers), shape=self.shape)
        return rows, np.concatenate([np.zeros(width), centre[width:]])

    def level_weights(self, weights: Vector | None) -> Vector:
        """The weight of the rows that hold each category."""
        totals = [np.bincount(codes, weights, size) for codes, size in zip(self.codes, self.sizes, strict=True)]
        return np.concatenate(totals, dtype=np.float64)

    def anchor(self, weights: Vector | None = None, among: Codes | None = None) -> Vector:
        of_numbers = self.numbers.anchor(weights, among) if self.numbers.stored else ()
        return np.concatenate([of_numbers, np.zeros(sum(self.sizes))])

    def block_moments(self, anchor: Vector, weights: Vector | None) -> Moments:
        counting_anchor = np.concatenate([anchor[: self.numbers.shape[1]], np.zeros(sum(self.sizes))])
        # With few rows, calls for each pair of variables cost more than one product of the indicators.
        if len(self) * self.shape[1] ** 2 < _OPERATIONS_PER_CALL * len(self.codes) ** 2 and len(self) < 4096:
            return super().block_moments(counting_anchor, weights).about(anchor)
        # Bits cost the square of a variable's levels, and past five lose to counting codes.
        if weights is None and not self.numbers.stored and self.shape[1] <= min(5 * len(self.codes), 500):
            burt = _burt_by_bits(self.stacked_codes, self.sizes)
            return Moments(counting_anchor, len(self), np.diag(burt).copy(), burt).about(anchor)
        return self._counted_moments(counting_anchor, weights).about(anchor)

    def _counted_moments(self, anchor: Vector, weights: Vector | None) -> Moments:
        width = self.numbers.shape[1]
        offsets = np.ascontiguousarray(self.numbers.minus(anchor[:width]))
        weighted = offsets if weights is None else offsets * weights[:, None]
        first, second = np.zeros(len(anchor)), np.zeros((len(anchor), len(anchor)))
        first[:width], second[:width, :width] = np.ones(len(self)) @ weighted, weighted.T @ offsets
        bundles = list(self._bundles())
        for at, a in enumerate(bundles):
            counts = np.bincount(a.codes, weights, a.size)
            first[a.columns] = a.unpack(counts)
            second[a.columns, a.columns] = a.unpack(a.unpack(np.diag(counts)).T)
            if width:
                pointers = np.arange(len(self) + 1, dtype=np.int32)
                membership = sparse.csc_array((np.ones(len(self)), a.codes, pointers), (a.size, len(self)))
                second[a.columns, :width] = a.unpack(membership @ weighted)
                second[:width, a.columns] = second[a.columns, :width].T
            for b in bundles[:at]:
                crossed = np.bincount(a.codes * b.size + b.codes, weights, a.size * b.size).reshape(a.size, b.size)
                second[b.columns, a.columns] = b.unpack(a.unpack(crossed).T)
                second[a.columns, b.columns] = second[b.columns, a.columns].T
        return Moments(anchor, len(self) if weights is None else weights.sum(), first, second)

    def block_times(self, centre: Vector, matrix: Matrix) -> Matrix:
        width = self.numbers.shape[1]
        result = self.numbers.block_times(centre[:width], matrix[:width])
        for codes, columns in zip(self.codes, self._columns, strict=True):
            result += _looked_up(matrix[columns] - centre[columns] @ matrix[columns], codes)
        return result

    def block_placed(self, centre: Vector, matrix: Matrix, metric: Vector) -> tuple[Matrix, Vector]:
        width = self.numbers.shape[1]
        squared = self.numbers.minus(centre[:width]) ** 2 @ metric[:width]
        for codes, columns in zip(self.codes, self._columns, strict=True):
            shares, weights = centre[columns], metric[columns]
            squared += _looked_up(weights * (1 - 2 * shares) + shares**2 @ weights, codes)
        return self.block_times(centre, matrix), squared

    def _positions(self) -> Codes:
        """For each row, the columns that hold its ones."""
        starts = np.array([columns.start for columns in self._columns], dtype=np.int32)
        return np.asarray(np.column_stack(list(self.codes)) + starts)

    def _bundles(self) -> Iterator[_Bundle]:
        # Two bundles' table of counts should stay in the cache, and be small beside the rows that fill it.
        limit = min(256, max(16, isqrt(len(self) // 2)))
        narrowest, start = np.min_scalar_type(max(limit, *self.sizes) ** 2 - 1), 0  # It holds a pair of codes.
        while start < len(self.codes):
            size, stop = self.sizes[start], start + 1
            codes = self.codes[start].astype(narrowest)
            while stop < len(self.codes) and size * self.sizes[stop] <= limit:
                codes *= self.sizes[stop]
                codes += self.codes[stop].astype(narrowest)
                size, stop = size * self.sizes[stop], stop + 1
            columns = slice(self._columns[start].start, self._columns[stop - 1].stop)
            yield _Bundle(codes, columns, _crossed_indicators(self.sizes[start:stop]), size)
            start = stop


def numbers_of(table: Table) -> Table:
    """A table without its categories."""
    return table.numbers if isinstance(table, Coded) else table


def _burt_by_bits(stacked: Codes, sizes: tuple[int, ...]) -> Matrix:
    """With each category as a set of rows, one bit a row, a count is the size of an intersection."""
    levels = np.array(sizes) - 1
    sets = (np.packbits(stacked[levels > level] == level, axis=1) for level in range(levels.max()))
    packed = np.vstack([np.packbits(np.ones(stacked.shape[1], dtype=bool)), *sets])
    words = np.zeros((len(packed), -(-packed.shape[1] // 8)), dtype=np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    counts = np.zeros((len(words), len(words)))
    for span in spans(len(words), max(1, _WORDS_PER_CALL // words.size)):
        shared = np.bitwise_count(words[span, None] & words[: span.stop]).sum(axis=2, dtype=np.uint32)
        counts[span, : span.stop], counts[: span.stop, span] = shared, shared.T
    expansion = _from_sets(sizes)
    return np.asarray(expansion @ (expansion @ counts).T)


@lru_cache(maxsize=4)
def _from_sets(sizes: tuple[int, ...]) -> sparse.csr_array:
    """Each category in terms of the sets. A variable's last has none: it is all rows less its other categories."""
    ends = np.cumsum(sizes)
    levels, variables = np.nonzero(np.arange(max(sizes))[:, None] < np.array(sizes) - 1)
    expansion, sets = np.zeros((ends[-1], len(levels) + 1)), np.arange(len(levels)) + 1
    expansion[ends - 1, 0] = 1
    expansion[(ends - sizes)[variables] + levels, sets], expansion[ends[variables] - 1, sets] = 1, -1
    return sparse.csr_array(expansion)


def _crossed_indicators(sizes: tuple[int, ...]) -> Matrix | None:
    if len(sizes) == 1:
        return None
    levels = np.indices(sizes).reshape(len(sizes), -1)
    return np.hstack([np.eye(size)[level] for size, level in zip(sizes, levels, strict=True)])


def _looked_up(by_level: Matrix, codes: Codes) -> Matrix:
    """One entry for each code. `UNSEEN` wraps around to a last entry of zero."""
    return np.concatenate([by_level, np.zeros_like(by_level[:1])]).take(codes, axis=0, mode="wrap")
