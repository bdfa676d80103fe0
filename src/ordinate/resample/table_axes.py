"""The axes of many random tables at once. The masks `rows` and `columns` mark the subset."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ordinate.linalg.arrays import Mask, Matrix, ratio
from ordinate.linalg.correspondence import Side, chi2_scale, correspondence, standard_coordinates
from ordinate.linalg.eigen import padded as padded
from ordinate.resample import random_tables
from ordinate.resample.random_tables import Tables


@dataclass(frozen=True)
class Solved:
    """Each field has one entry a table. An axis that does not exist is zero, and so is a line with no counts."""

    eigenvalues: Matrix
    standard: tuple[Matrix, Matrix]
    """Of the rows and of the columns in the subset."""
    masses: tuple[Matrix, Matrix]
    """Of all rows and all columns."""


def residuals(tables: Matrix, rows: Mask, columns: Mask) -> Matrix:
    """(P - rc') / sqrt(rc') of each table in a stack."""
    totals = tables.sum(axis=(1, 2), keepdims=True)
    by_row, by_column = tables.sum(axis=2, keepdims=True) / totals, tables.sum(axis=1, keepdims=True) / totals
    result = tables * (chi2_scale(by_row) / totals)
    result -= np.sqrt(by_row) * by_column
    result *= chi2_scale(by_column)
    return np.asarray(result if rows.all() and columns.all() else result[:, rows][:, :, columns])


def squared_singular_values(stack: Matrix) -> Matrix:
    """From the largest down."""
    return np.linalg.eigvalsh(stack.mT @ stack if stack.shape[1] >= stack.shape[2] else stack @ stack.mT)[:, ::-1]


def eigenvalues(tables: Tables, rows: Mask, columns: Mask, count: int) -> Matrix:
    if _is_stacked(tables):
        return squared_singular_values(residuals(tables, rows, columns))[:, :count]
    return solved(tables, rows, columns, count).eigenvalues


def solved(tables: Tables, rows: Mask, columns: Mask, count: int) -> Solved:
    if not _is_stacked(tables):
        return _one_solved(tables[0] if isinstance(tables, np.ndarray) else tables, rows, columns, count)
    stack, totals = residuals(tables, rows, columns), tables.sum(axis=(1, 2))[:, None]
    is_tall = stack.shape[1] >= stack.shape[2]
    stack = stack if is_tall else stack.mT
    values, short = _leading(stack.mT @ stack, count)
    long = stack @ short * ratio(1.0, np.sqrt(values))[:, None]
    masses = tables.sum(axis=2) / totals, tables.sum(axis=1) / totals
    left, right = (long, short) if is_tall else (short, long)
    standard = standard_coordinates(left, masses[0][:, rows]), standard_coordinates(right, masses[1][:, columns])
    return Solved(values, standard, masses)


def _is_stacked(tables: Tables) -> bool:
    return isinstance(tables, np.ndarray) and tables[0].size <= random_tables.STACKED_CELLS


def _leading(squares: Matrix, count: int) -> tuple[Matrix, Matrix]:
    size = squares.shape[1]
    if size < 10 * count:
        values, vectors = np.linalg.eigh(squares)
    else:
        pairs = [
            linalg.eigh(square, subset_by_index=(size - count, size - 1), check_finite=False) for square in squares
        ]
        values, vectors = map(np.array, zip(*pairs, strict=True))
    values = values[:, : -count - 1 : -1]
    return values * (values > 1e-13 * values[:, :1]), vectors[:, :, : -count - 1 : -1]


def _one_solved(table: Tables, rows: Mask, columns: Mask, count: int) -> Solved:
    by_row, by_column = table.sum(axis=1), table.sum(axis=0)
    full_rows, full_columns = by_row > 0, by_column > 0
    sides = Side(by_row[full_rows], rows[full_rows]), Side(by_column[full_columns], columns[full_columns])
    spectrum, of_rows, of_columns = correspondence(table[full_rows][:, full_columns], *sides, count)
    left, right = np.zeros((1, rows.sum(), count)), np.zeros((1, columns.sum(), count))
    left[0, full_rows[rows]] = padded(of_rows.standard, count)
    right[0, full_columns[columns]] = padded(of_columns.standard, count)
    masses = by_row[None] / by_row.sum(), by_column[None] / by_row.sum()
    return Solved(padded(spectrum[:count], count)[None], (left, right), masses)
