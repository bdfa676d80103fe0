"""Random tables of counts, and the axes of many at once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from ordinate.data.counts import Counts
from ordinate.linalg.arrays import Mask, Matrix, Vector
from ordinate.linalg.correspondence import Side, chi2_scale, correspondence, standard_coordinates
from ordinate.resample.draws import Random

SAME_MARGINS = "random tables with the same totals"
MOST_COUNTS = 2**31 - 1
_STACKED_CELLS = 10_000


def require_counts(counts: Counts) -> None:
    if not counts.are_whole:
        raise ValueError(
            f"Resampling draws from counts, but the table holds values that {counts.fault}. Pass the counts "
            "that the percentages or weighted figures came from: they say how large the sample was."
        )
    if counts.row_totals.sum() > MOST_COUNTS:
        raise ValueError(f"Resampling takes up to {MOST_COUNTS:,} counts in all. With more, sampling error is nil.")


def batch_size(counts: Counts) -> int:
    """How many tables to draw and solve together."""
    cells = math.prod(counts.values.shape)
    return min(250, 2**18 // cells) if cells <= _STACKED_CELLS else 1


def with_same_margins(counts: Counts, size: int, random: Random) -> Matrix | sparse.csr_array:
    """Tables in which rows and columns are independent: a stack, or one sparse table."""
    by_row, by_column = counts.row_totals.astype(np.int64), counts.column_totals.astype(np.int64)
    if batch_size(counts) > 1 or by_row.sum() > 4 * len(by_row) * len(by_column):
        return np.asarray(stats.random_table(by_row, by_column).rvs(size, random_state=random), dtype=np.float64)
    rows, columns = (np.repeat(np.arange(len(totals), dtype=np.int32), totals) for totals in (by_row, by_column))
    return sparse.csr_array((np.ones(len(rows)), (rows, random.permutation(columns))), shape=counts.values.shape)


def drawn_from(means: Matrix | sparse.csr_array, total: float, size: int, random: Random) -> Matrix | sparse.csr_array:
    """Tables of `total` counts with cell probabilities in proportion to `means`: a stack, or one sparse table."""
    cells = sparse.coo_array(means, dtype=np.float64)
    draws = random.multinomial(round(total), cells.data / cells.data.sum(), size).astype(np.float64)
    if math.prod(cells.shape) > _STACKED_CELLS and not isinstance(means, np.ndarray):
        return sparse.csr_array((draws[0], cells.coords), shape=cells.shape)
    tables = np.zeros((size, *cells.shape))
    tables[:, cells.row, cells.col] = draws
    return tables


def departures(tables: Matrix | sparse.csr_array, counts: Counts) -> Iterator[tuple[Matrix, int]]:
    """For the rows, then the columns: each line's chi-squared against the rest, and its degrees of freedom."""
    squares = tables**2 if sparse.issparse(tables) else np.square(tables, dtype=np.float64)
    total = counts.row_totals.sum()
    for sums, totals, others in (
        (squares @ (1 / counts.column_totals), counts.row_totals, counts.column_totals),
        ((1 / counts.row_totals) @ squares, counts.column_totals, counts.row_totals),
    ):
        yield np.atleast_2d(np.maximum(total * sums / totals - totals, 0.0) / (1 - totals / total)), len(others) - 1


@dataclass(frozen=True)
class Solved:
    """The leading axes of each table of a stack. An axis that does not exist is zero, and an empty line NaN."""

    eigenvalues: Matrix
    rows: Matrix
    columns: Matrix
    column_masses: Matrix


def solved(tables: Matrix | sparse.csr_array, rows: Mask, columns: Mask, count: int) -> Solved:
    """`rows` and `columns` mark the subset."""
    if isinstance(tables, np.ndarray) and tables[0].size <= _STACKED_CELLS:
        return _stack_solved(tables, rows, columns, count)
    return _one_solved(tables[0] if isinstance(tables, np.ndarray) else tables, rows, columns, count)


def _stack_solved(tables: Matrix, rows: Mask, columns: Mask, count: int) -> Solved:
    shares = tables / tables.sum(axis=(1, 2), keepdims=True)
    row_masses, column_masses = shares.sum(axis=2)[:, rows, None], shares.sum(axis=1)[:, columns, None]
    expected = row_masses * column_masses.mT
    residuals = (shares[:, rows][:, :, columns] - expected) * (chi2_scale(row_masses) * chi2_scale(column_masses).mT)
    left, singular, right = np.linalg.svd(residuals, full_matrices=False)

    def principal(vectors: Matrix, masses: Matrix) -> Matrix:
        standard = standard_coordinates(vectors[:, :, :count], masses[:, :, 0])
        return np.where(masses, standard * singular[:, None, :count], np.nan)

    of_rows, of_columns = principal(left, row_masses), principal(right.mT, column_masses)
    return Solved(singular[:, :count] ** 2, of_rows, of_columns, column_masses)


def _one_solved(table: Matrix | sparse.csr_array, rows: Mask, columns: Mask, count: int) -> Solved:
    by_row, by_column = table.sum(axis=1), table.sum(axis=0)
    full_rows, full_columns = by_row > 0, by_column > 0
    sides = Side(by_row[full_rows], rows[full_rows]), Side(by_column[full_columns], columns[full_columns])
    spectrum, by_rows, by_columns = correspondence(table[full_rows][:, full_columns], *sides, count)
    values = spectrum[:count]

    def principal(standard: Matrix, present: Mask) -> Matrix:
        coordinates = np.full((len(present), count), np.nan)
        coordinates[present] = padded(standard * np.sqrt(values), count)
        return coordinates[None]

    of_rows = principal(by_rows.standard, full_rows[rows])
    of_columns = principal(by_columns.standard, full_columns[columns])
    return Solved(padded(values, count)[None], of_rows, of_columns, (by_column / by_column.sum())[None, columns, None])


def padded(by_axis: Matrix | Vector, count: int) -> Matrix:
    """With zeros for the axes that a resample lacks."""
    return np.concatenate([by_axis, np.zeros((*by_axis.shape[:-1], count - by_axis.shape[-1]))], axis=-1)
