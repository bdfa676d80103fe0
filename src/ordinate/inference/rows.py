"""Batches of individuals, shuffled or resampled without being read or encoded again."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ordinate.core.arrays import members
from ordinate.core.coded import Coded
from ordinate.core.tables import Dense, Sparse, Table, profiles
from ordinate.inference.draws import Random
from ordinate.inference.tables import with_same_margins
from ordinate.inputs.batches import Batch
from ordinate.inputs.numbers import Counts

MOST_REPEATED_VALUES = 500_000_000


def require_whole_repeats(batch: Batch) -> None:
    if batch.repeats is not None and (batch.repeats % 1).any():
        raise ValueError(
            'Frequency weights must be whole numbers to be resampled. For survey weights use weight_type="sampling".'
        )


def one_row_each(batch: Batch) -> Batch:
    """Frequencies written out, since each of a row's individuals is shuffled on its own."""
    require_whole_repeats(batch)
    if batch.repeats is None:
        return batch
    table = batch.sample.table
    if batch.individuals * table.stored / len(table) > MOST_REPEATED_VALUES:
        raise ValueError(
            f"Shuffling writes out every repeat of a row, and is limited to {MOST_REPEATED_VALUES:,} values in all. "
            "Test a random part of the individuals."
        )
    rows = np.repeat(np.arange(len(table)), batch.repeats.astype(np.intp))
    return batch.take(rows).reweighted(1 / batch.repeats[rows])


def with_shuffled_labels(batch: Batch, random: Random) -> Batch:
    sample, given = batch.sample, batch.given_weights
    order = random.permutation(len(sample.codes))
    codes, target = sample.codes[order], None if sample.target is None else sample.target[order]
    shuffled = replace(batch, sample=replace(sample, codes=codes, target=target))
    if given is None:
        return shuffled
    # Weights often follow the class, as when they balance it. That part moves with the label, and the rest stays.
    sizes = np.bincount(sample.codes, given)
    own = given * (np.bincount(sample.codes) / sizes)[sample.codes]
    return shuffled.reweighted(own * (sizes / np.bincount(codes, own))[codes] / given)


def with_shuffled_variables(batch: Batch, random: Random) -> Batch:
    return replace(batch, sample=replace(batch.sample, table=_shuffled(batch.sample.table, random)))


def with_independent_counts(batch: Batch, counts: Counts, random: Random) -> Batch:
    table = with_same_margins(counts, 1, random)
    rows = profiles(table[0] if isinstance(table, np.ndarray) else table, counts.row_totals)
    return replace(batch, sample=replace(batch.sample, table=rows))


def resampled(batch: Batch, random: Random) -> Batch:
    """As many individuals of each class, drawn with replacement. A row drawn twice has twice its weight."""
    each = np.ones(len(batch.sample.codes)) if batch.repeats is None else batch.repeats
    drawn = np.empty(len(each))
    for rows in members(batch.sample.codes, len(batch.classes.levels)):
        drawn[rows] = random.multinomial(round(each[rows].sum()), each[rows] / each[rows].sum())
    rows = np.flatnonzero(drawn)
    return batch.take(rows).reweighted(drawn[rows] / each[rows])


def _shuffled(table: Table, random: Random) -> Table:
    if isinstance(table, Coded):
        numbers = Dense(random.permuted(table.numbers.values, axis=0))
        return Coded(numbers, tuple(random.permutation(codes) for codes in table.codes), table.sizes)
    if isinstance(table, Sparse):
        columns = table.values.tocsc()
        rows = np.concatenate([random.choice(len(table), filled, replace=False) for filled in np.diff(columns.indptr)])
        return Sparse(sparse.csc_array((columns.data, rows, columns.indptr), shape=table.shape).tocsr())
    return Dense(random.permuted(table.less(0.0), axis=0))
