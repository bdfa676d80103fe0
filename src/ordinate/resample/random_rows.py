"""Individuals, permuted or resampled without being read or coded again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from ordinate.data.design import permuted_within, redrawn
from ordinate.data.missing import missing_cells
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Mask, Matrix
from ordinate.linalg.coded import Coded, numbers_of
from ordinate.linalg.correspondence import Tables
from ordinate.linalg.tables import Dense, Sparse, Table, part, profiles
from ordinate.messages import InputError
from ordinate.resample.draws import Random, permuted_codes, random_bits
from ordinate.resample.random_tables import with_permuted_columns

MOST_REPEATED_VALUES = 500_000_000
_ROWS_OF_LIKE_SIZE = 5


def require_whole_repeats(rows: Rows) -> None:
    if rows.repeats is not None and (rows.repeats % 1).any():
        raise InputError.of(
            "Frequency weights must be whole numbers to be resampled. For survey weights use "
            "{option:weight_type=sampling}."
        )


def one_row_each(rows: Rows) -> Rows:
    """Repeat each row by its frequency, since each of its individuals is permuted on its own."""
    if rows.repeats is None:
        return rows
    if rows.individuals * rows.table.stored / len(rows) > MOST_REPEATED_VALUES:
        raise InputError(
            f"Permuting writes out every repeat of a row, and is limited to {MOST_REPEATED_VALUES:,} values in all. "
            "Test a random part of the individuals."
        )
    return replace(rows.take(np.repeat(np.arange(len(rows)), rows.repeats.astype(np.intp))), weights=None)


def resampled(rows: Rows, random: Random) -> Rows:
    """Draw a bootstrap sample, by the design or else within each class. A row drawn twice has twice its weight."""
    if rows.design:
        factors = rows.design.multipliers(rows.repeats, random)
    elif rows.weights is None and len(rows.classes.levels) == 1 and not len(rows.encoding.numeric):
        return rows.take(random.integers(len(rows), size=len(rows)))  # Answers are counted fastest with no weights.
    else:
        factors = redrawn(rows.codes, np.ones(len(rows)) if rows.repeats is None else rows.repeats, random)
    present = np.flatnonzero(factors > 0)
    return rows.take(present).reweighted(factors[present])


def with_counts(rows: Rows, tables: Tables) -> Rows:
    """Give the rows the profiles of another table, or of the first table of a stack."""
    table = tables[0] if isinstance(tables, np.ndarray) else tables
    totals = table.sum(axis=1)
    return replace(rows, table=profiles(table, totals), totals=totals).take(np.flatnonzero(totals))


def label_permuter(rows: Rows) -> Callable[[Random], Rows]:
    """Labels move between clusters if each cluster has one, and else inside clusters; never across strata."""
    design, y = rows.sampling, rows.codes if rows.target is None else rows.target
    first = np.unique(design.units, return_index=True)[1]
    moves_units = bool((y == y[first][design.units]).all())

    def permuted(random: Random) -> Rows:
        order = permuted_within(design.unit_strata if moves_units else design.units, random)
        order = first[order][design.units] if moves_units else order
        drawn = replace(rows, codes=rows.codes[order], target=part(rows.target, order))
        if rows.weights is None:
            return drawn
        # Weights often follow the class, as when they balance it. That part moves with the label, and the rest stays.
        sizes = np.bincount(rows.codes, rows.weights)
        staying = rows.weights * (np.bincount(rows.codes) / sizes)[rows.codes]
        return replace(drawn, weights=staying * (sizes / np.bincount(drawn.codes, staying))[drawn.codes])

    return permuted


def column_permuter(
    rows: Rows, groups: Codes | None, gaps: Mask | None, is_compiled: bool = False
) -> Callable[[Random], Rows]:
    """Permute each variable alone or, if `groups` gives one for each coded column, each group as a whole.

    Missing values stay where they are. `gaps` marks the categories that stand for one, and is None if none is missing.
    """
    rows, missing = replace(rows, observed={}), None if gaps is None else missing_cells(rows, gaps)
    if groups is None:
        permute = (
            partial(_permuted, rows.table) if missing is None else _permuter_around(missing, rows.table, is_compiled)
        )
        return lambda random: replace(rows, table=permute(random))
    # A profile's noise depends on its total, so rows with counts trade places only with rows of like size.
    ranks = np.zeros(len(rows), np.intp) if rows.totals is None else np.argsort(np.argsort(rows.totals))
    alike = dict.fromkeys(range(1, groups.max() + 1), ranks // _ROWS_OF_LIKE_SIZE)
    if missing is not None:
        for group, sizes in alike.items():
            patterns = _shared_patterns(missing[:, np.unique(rows.encoding.variable_of[groups == group])])
            alike[group] = patterns * (sizes.max() + 1) + sizes

    def permuted(random: Random) -> Rows:
        table = rows.table
        for group, blocks in alike.items():
            table = _reordered(table, groups == group, permuted_within(blocks, random))
        return replace(rows, table=table)

    return permuted


def _permuted(table: Table, random: Random) -> Table:
    if isinstance(table, Coded):
        codes = permuted_codes(table.stacked_codes, max(table.sizes), random)
        return Coded(Dense(random.permuted(table.numbers.values, axis=0)), codes, table.sizes)
    if isinstance(table, Sparse):
        return Sparse(with_permuted_columns(table.values, None, 1, random))
    return Dense(random.permuted(table.minus(0.0), axis=0))


def _permuter_around(missing: Mask, table: Table, is_compiled: bool) -> Callable[[Random], Table]:
    """Each variable is permuted among the rows that have it."""
    places, counts = np.argsort(missing.T, axis=1, kind="stable").astype(np.uint32, order="C"), (~missing).sum(axis=0)
    numbers = np.ascontiguousarray(numbers_of(table).minus(0.0).T)

    def each_permuted(values: Matrix, variables: slice, random: Random) -> Matrix:
        values = values.copy()
        if is_compiled:
            from ordinate.linalg.kernels.counts import shuffle_rows

            shuffle_rows(values, places[variables], counts[variables], random_bits(values.shape, random))
        else:
            for own, at, count in zip(values, places[variables], counts[variables], strict=True):
                own[at[:count]] = random.permutation(own[at[:count]])
        return values

    def permuted(random: Random) -> Table:
        drawn = Dense(each_permuted(numbers, slice(len(numbers)), random).T)
        if not isinstance(table, Coded):
            return drawn
        return Coded(drawn, each_permuted(table.stacked_codes, slice(len(numbers), None), random), table.sizes)

    return permuted


def _shared_patterns(missing: Mask) -> Codes:
    """Number each row's pattern of gaps. Rows with a unique pattern could never move, so they share one number."""
    _, patterns, sizes = np.unique(missing, axis=0, return_inverse=True, return_counts=True)
    return np.where(sizes[patterns] > 1, patterns, len(sizes))


def _reordered(table: Table, columns: Mask, order: Codes) -> Table:
    """Put the rows of the marked columns in another order."""
    if isinstance(table, Coded):
        width, starts = table.numbers.shape[1], np.cumsum([table.numbers.shape[1], *table.sizes[:-1]])
        codes = tuple(codes[order] if columns[at] else codes for codes, at in zip(table.codes, starts, strict=True))
        return Coded(Dense(_reordered(table.numbers, columns[:width], order).minus(0.0)), codes, table.sizes)
    if isinstance(table, Sparse):
        return Sparse(sparse.csr_array(table.values * ~columns + table.values[order] * columns))
    values = table.minus(0.0)
    values[:, columns] = values[np.ix_(order, columns)]
    return Dense(values)
