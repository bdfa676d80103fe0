"""Individuals, shuffled or resampled without being read or coded again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ordinate.data.counts import Counts
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Mask, members
from ordinate.linalg.coded import Coded
from ordinate.linalg.tables import Dense, Sparse, Table, part, profiles
from ordinate.messages import option
from ordinate.resample.draws import Random
from ordinate.resample.random_tables import SAME_MARGINS, require_counts, with_same_margins

MOST_REPEATED_VALUES = 500_000_000
_ROWS_OF_LIKE_SIZE = 5


@dataclass(frozen=True)
class Null:
    """Data with no structure."""

    name: str
    draw: Callable[[Random], Rows]


def shuffled_labels(rows: Rows) -> Null:
    def draw(random: Random) -> Rows:
        order = random.permutation(len(rows))
        shuffled = replace(rows, codes=rows.codes[order], target=part(rows.target, order))
        if rows.weights is None:
            return shuffled
        # Weights often follow the class, as when they balance it. That part moves with the label, and the rest stays.
        sizes = np.bincount(rows.codes, rows.weights)
        staying = rows.weights * (np.bincount(rows.codes) / sizes)[rows.codes]
        return replace(shuffled, weights=staying * (sizes / np.bincount(shuffled.codes, staying))[shuffled.codes])

    return Null("shuffles of the labels", draw)


def shuffled_variables(rows: Rows) -> Null:
    return Null("shuffles of each variable", lambda random: replace(rows, table=_shuffled(rows.table, random)))


def shuffled_groups(rows: Rows, groups: list[Mask]) -> Null:
    """Each group keeps its own structure, and loses only its link with the others."""
    # A profile's noise depends on its total, so rows with counts trade places only with rows of like size.
    strata = np.zeros(len(rows)) if rows.totals is None else np.argsort(np.argsort(rows.totals)) // _ROWS_OF_LIKE_SIZE
    places = np.argsort(strata, kind="stable")

    def draw(random: Random) -> Rows:
        table = rows.table
        for columns in groups[1:]:
            order = np.empty_like(places)
            order[places] = np.argsort(strata + random.random(len(rows)))
            table = _reordered(table, columns, order)
        return replace(rows, table=table)

    return Null("shuffles of whole groups", draw)


def independent_counts(rows: Rows) -> Null:
    counts = Counts.read(rows.frame, rows.encoding.numeric)
    require_counts(counts)
    if rows.repeats is not None:
        raise ValueError("Tables with the same totals cannot be drawn under frequency weights. Repeat the rows.")

    def draw(random: Random) -> Rows:
        table = with_same_margins(counts, 1, random)
        return replace(rows, table=profiles(table[0] if isinstance(table, np.ndarray) else table, counts.row_totals))

    return Null(SAME_MARGINS, draw)


def require_whole_repeats(rows: Rows) -> None:
    if rows.repeats is not None and (rows.repeats % 1).any():
        remedy = f"For survey weights use {option('weight_type', 'sampling')}."
        raise ValueError(f"Frequency weights must be whole numbers to be resampled. {remedy}")


def one_row_each(rows: Rows) -> Rows:
    """Frequencies written out, since each of a row's individuals is shuffled on its own."""
    require_whole_repeats(rows)
    if rows.repeats is None:
        return rows
    if rows.individuals * rows.table.stored / len(rows) > MOST_REPEATED_VALUES:
        raise ValueError(
            f"Shuffling writes out every repeat of a row, and is limited to {MOST_REPEATED_VALUES:,} values in all. "
            "Test a random part of the individuals."
        )
    repeated = np.repeat(np.arange(len(rows)), rows.repeats.astype(np.intp))
    return replace(rows.take(repeated), weights=np.ones(len(repeated)))


def resampled(rows: Rows, random: Random) -> Rows:
    """As many individuals of each class, drawn with replacement. A row drawn twice has twice its weight."""
    each = np.ones(len(rows)) if rows.repeats is None else rows.repeats
    drawn = np.empty(len(rows))
    for alike in members(rows.codes, len(rows.classes.levels)):
        drawn[alike] = random.multinomial(round(each[alike].sum()), each[alike] / each[alike].sum())
    present = np.flatnonzero(drawn)
    return rows.take(present).reweighted(drawn[present] / each[present])


def _shuffled(table: Table, random: Random) -> Table:
    if isinstance(table, Coded):
        numbers = Dense(random.permuted(table.numbers.values, axis=0))
        return Coded(numbers, tuple(random.permutation(codes) for codes in table.codes), table.sizes)
    if isinstance(table, Sparse):
        columns = table.values.tocsc()
        rows = np.concatenate([random.choice(len(table), filled, replace=False) for filled in np.diff(columns.indptr)])
        return Sparse(sparse.csc_array((columns.data, rows, columns.indptr), shape=table.shape).tocsr())
    return Dense(random.permuted(table.minus(0.0), axis=0))


def _reordered(table: Table, columns: Mask, order: Codes) -> Table:
    """With the rows of some columns in another order."""
    if isinstance(table, Coded):
        width, starts = table.numbers.shape[1], np.cumsum([table.numbers.shape[1], *table.sizes[:-1]])
        codes = tuple(codes[order] if columns[at] else codes for codes, at in zip(table.codes, starts, strict=True))
        return Coded(Dense(_reordered(table.numbers, columns[:width], order).minus(0.0)), codes, table.sizes)
    if isinstance(table, Sparse):
        return Sparse(sparse.csr_array(table.values * ~columns + table.values[order] * columns))
    values = table.minus(0.0)
    values[:, columns] = values[np.ix_(order, columns)]
    return Dense(values)
