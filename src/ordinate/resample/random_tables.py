"""Random tables of counts: a dense stack of them, or one sparse table where they are large."""

import math
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ordinate.data.counts import Counts
from ordinate.data.design import shuffled_within
from ordinate.linalg.arrays import Codes, Matrix
from ordinate.linalg.tables import dense
from ordinate.messages import InputError
from ordinate.resample.draws import Random, shuffled_codes

Tables: TypeAlias = Matrix | sparse.csr_array

SAME_MARGINS = "random tables with the same totals"
SHUFFLED_COLUMNS = "shuffles of each column"
MOST_COUNTS = 2**31 - 1
STACKED_CELLS = 250_000
_DEALT_PER_CELL = 8
"""Up to this many counts a cell, dealing them out one by one is quicker than drawing each cell."""


def require_counts(counts: Counts) -> None:
    if not counts.are_whole:
        raise InputError.of(
            "Resampling draws from counts, but the table holds values that {}. Pass the counts that the percentages "
            "or weighted figures came from: they say how large the sample was. If the rows were sampled, as sites "
            "are, use {option:units=rows}.",
            counts.fault,
        )
    if counts.row_totals.sum() > MOST_COUNTS:
        raise InputError(f"Resampling takes up to {MOST_COUNTS:,} counts in all. With more, sampling error is nil.")


def batch_size(shape: tuple[int, ...]) -> int:
    """How many tables to draw and solve together."""
    return min(250, 2**18 // math.prod(shape)) if math.prod(shape) <= STACKED_CELLS else 1


def dense_if_small(table: Tables) -> Tables:
    return dense(table) if math.prod(table.shape) <= STACKED_CELLS else table


def with_same_margins(counts: Counts, size: int, random: Random) -> Tables:
    """Tables in which rows and columns are independent."""
    by_row, by_column = counts.row_totals.astype(np.int64), counts.column_totals.astype(np.int64)
    height, width = counts.values.shape
    if height * width < 1_000 or by_row.sum() > _DEALT_PER_CELL * height * width:
        from scipy.stats import random_table  # It is slow to import.

        return np.asarray(random_table(by_row, by_column).rvs(size, random_state=random), dtype=np.float64)
    rows, columns = (np.repeat(np.arange(len(totals), dtype=np.int32), totals) for totals in (by_row, by_column))
    if height * width > STACKED_CELLS:
        return sparse.csr_array((np.ones(len(rows)), (rows, shuffled_codes(columns, width, random))), (height, width))
    rows *= width
    return _tallied([rows + shuffled_codes(columns, width, random) for _ in range(size)], (height, width))


def redrawn_counts(counts: Tables, size: int, random: Random) -> Tables:
    """Tables of as many counts, drawn from these with replacement."""
    total = round(counts.sum())
    if isinstance(counts, np.ndarray) and counts.size >= 1_000 and 0 < total <= _DEALT_PER_CELL * counts.size:
        cells = np.repeat(np.arange(counts.size, dtype=np.int32), counts.ravel().astype(np.intp))
        return _tallied([cells.take(random.integers(total, size=total)) for _ in range(size)], counts.shape)
    return drawn_from(counts, total, size, random)


def drawn_from(means: Tables, total: float, size: int, random: Random) -> Tables:
    """Tables of `total` counts with cell probabilities in proportion to `means`."""
    cells = sparse.coo_array(means, dtype=np.float64)
    draws = random.multinomial(round(total), cells.data / cells.data.sum(), size) if cells.nnz else np.zeros((size, 0))
    if not isinstance(means, np.ndarray):
        return sparse.csr_array((draws[0].astype(np.float64), cells.coords), shape=cells.shape)
    tables = np.zeros((size, *cells.shape))
    tables[:, cells.row, cells.col] = draws
    return tables


def with_shuffled_columns(table: Tables, strata: Codes | None, size: int, random: Random) -> Tables:
    """Tables in which each column is shuffled alone, and so keeps its own clumps."""
    height, width = table.shape
    if isinstance(table, np.ndarray):
        if strata is None:
            return random.permuted(np.broadcast_to(table.astype(np.float64), (size, height, width)), axis=1)
        orders = [[shuffled_within(strata, random) for _ in range(width)] for _ in range(size)]
        return np.asarray(table[np.array(orders).mT, np.arange(width)], dtype=np.float64)
    columns = table.tocsc()
    filled = np.split(columns.indices, columns.indptr[1:-1])
    moved = [
        random.choice(height, len(rows), replace=False) if strata is None else shuffled_within(strata, random)[rows]
        for rows in filled
    ]
    return sparse.csc_array((columns.data, np.concatenate(moved), columns.indptr), shape=table.shape).tocsr()


def _tallied(cells: list[Codes], shape: tuple[int, ...]) -> Matrix:
    return np.array([np.bincount(drawn, minlength=math.prod(shape)) for drawn in cells], np.float64).reshape(-1, *shape)
