"""Random tables of counts: a dense stack of them, or one sparse table where they are large."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ordinate.data.counts import Counts
from ordinate.data.design import Design, permuted_within
from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.correspondence import Tables, is_stacked
from ordinate.linalg.tables import with_entries
from ordinate.messages import InputError
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Random, Resampling, permuted_codes
from ordinate.resample.significance import NullWords, PermutationTest

MOST_COUNTS = 2**31 - 1
_DEALT_PER_CELL = 8
"""Up to this many counts a cell, dealing them out one by one is quicker than drawing each cell."""
_TRADES = 12
"""Each round of trades takes away about half of what is left of a table's structure."""


@dataclass(frozen=True)
class PermutedTables:
    """Tables in which rows and columns are independent, as suits what was sampled: the counts, or else the rows."""

    counts: Counts
    design: Design | None
    """How the rows were sampled, or None if each count was."""

    @property
    def obstacle(self) -> str:
        """Why such tables are no fair null, if they are none."""
        if self.counts.transformation == "profile":
            return "the profiles of small rows are the noisier, and no permuted table keeps that"
        if self.design is not None and self.design.clusters is not None:
            return "no valid null is known for clumped counts whose rows are in clusters"
        return ""

    @property
    def words(self) -> NullWords:
        if self.design is None:
            return NullWords("permuted tables with the same totals", "the counts")
        if self.counts.are_binary:
            return NullWords("permuted tables of 0 and 1 with the same totals", str(self.design))
        remark = "An axis also stands out if two halves of the columns agree on it more than their permuted rows do."
        return NullWords("permutations of each column", str(self.design), remark)

    def draw(self, size: int, random: Random) -> Tables:
        if self.design is None:
            return with_same_margins(self.counts, size, random)
        if self.counts.are_binary:
            return with_traded_ones(self.counts.values, self.design.strata, size, random)
        strata = None if self.design.is_simple else self.design.strata
        return with_permuted_columns(self.counts.values, strata, size, random)

    def test(
        self, fit: Ordination, resampling: Resampling, null: Callable[[int], Vector], by_axis: bool = False
    ) -> PermutationTest:
        if self.obstacle:
            return PermutationTest.none(fit, resampling, self.obstacle)
        return PermutationTest.in_turn(fit, resampling, null, self.words, by_axis)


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
    return min(250, 2**18 // math.prod(shape)) if is_stacked(shape) else 1


def with_same_margins(counts: Counts, size: int, random: Random) -> Tables:
    """Draw tables in which the counts are dealt out again at random, with the totals of all rows and columns kept."""
    by_row, by_column = counts.row_totals.astype(np.int64), counts.column_totals.astype(np.int64)
    height, width = counts.values.shape
    if height * width < 1_000 or by_row.sum() > _DEALT_PER_CELL * height * width:
        from scipy.stats import random_table  # It is slow to import.

        return np.asarray(random_table(by_row, by_column).rvs(size, random_state=random), dtype=np.float64)
    rows, columns = (np.repeat(np.arange(len(totals), dtype=np.int32), totals) for totals in (by_row, by_column))
    if not is_stacked((height, width)):
        return sparse.csr_array((np.ones(len(rows)), (rows, permuted_codes(columns, width, random))), (height, width))
    rows *= width
    return _tallied([rows + permuted_codes(columns, width, random) for _ in range(size)], (height, width))


def redrawn_counts(counts: Tables, size: int, random: Random) -> Tables:
    """Draw tables of as many counts as this one has, from its own counts with replacement."""
    total = round(counts.sum())
    if isinstance(counts, np.ndarray) and counts.size >= 1_000 and 0 < total <= _DEALT_PER_CELL * counts.size:
        cells = np.repeat(np.arange(counts.size, dtype=np.int32), counts.ravel().astype(np.intp))
        return _tallied([cells.take(random.integers(total, size=total)) for _ in range(size)], counts.shape)
    return drawn_from(counts, total, size, random)


def drawn_from(means: Tables, total: float, size: int, random: Random) -> Tables:
    """Draw tables of `total` counts with cell probabilities in proportion to `means`."""
    cells = sparse.coo_array(means, dtype=np.float64)
    draws = random.multinomial(round(total), cells.data / cells.data.sum(), size) if cells.nnz else np.zeros((size, 0))
    if not isinstance(means, np.ndarray):
        return sparse.csr_array((draws[0].astype(np.float64), cells.coords), shape=cells.shape)
    tables = np.zeros((size, *cells.shape))
    tables[:, cells.row, cells.col] = draws
    return tables


def with_permuted_columns(table: Tables, strata: Codes | None, size: int, random: Random) -> Tables:
    """Draw tables in which each column is permuted alone, and so keeps its own clumps."""
    height, width = table.shape
    if isinstance(table, np.ndarray):
        if strata is None:
            return random.permuted(np.broadcast_to(table.astype(np.float64), (size, height, width)), axis=1)
        permutations = [[permuted_within(strata, random) for _ in range(width)] for _ in range(size)]
        return np.asarray(table[np.array(permutations).mT, np.arange(width)], dtype=np.float64)
    columns = table.tocsc()
    filled = np.split(columns.indices, columns.indptr[1:-1])
    moved = [
        random.choice(height, len(rows), replace=False) if strata is None else permuted_within(strata, random)[rows]
        for rows in filled
    ]
    return sparse.csc_array((columns.data, np.concatenate(moved), columns.indptr), shape=table.shape).tocsr()


def with_traded_ones(table: Tables, strata: Codes, size: int, random: Random) -> Tables:
    """Draw tables of 0 and 1 with the totals of all rows and columns kept, by the curveball algorithm.

    In each round the rows of a stratum pair off, and each pair deals out again the columns that only one of them has.
    Permuting each column alone would even out the rows' totals, and then find axes in rows that are only poor or rich.
    """
    stack = sparse.vstack([sparse.csr_array(table, dtype=np.float64)] * size, format="csr")
    blocks = np.add.outer(np.arange(size) * (strata.max() + 1), strata).ravel()
    for trade in range(_TRADES):
        order = np.argsort(blocks + random.random(len(blocks)))[trade % 2 :]
        pairs = order[: len(order) // 2 * 2].reshape(-1, 2)
        pairs = pairs[blocks[pairs[:, 0]] == blocks[pairs[:, 1]]]
        signs, starts = np.tile([1.0, -1.0], len(pairs)), 2 * np.arange(len(pairs) + 1)
        pairing = sparse.csr_array((signs, pairs.ravel(), starts), shape=(len(pairs), len(blocks)))
        unshared = pairing @ stack
        dealt = permuted_within(np.repeat(np.arange(len(pairs)), np.diff(unshared.indptr)), random)
        stack = stack + pairing.T @ with_entries(unshared, (unshared.data[dealt] - unshared.data) / 2)
    return stack.toarray().reshape(size, *table.shape) if isinstance(table, np.ndarray) else stack


def _tallied(cells: list[Codes], shape: tuple[int, ...]) -> Matrix:
    return np.array([np.bincount(drawn, minlength=math.prod(shape)) for drawn in cells], np.float64).reshape(-1, *shape)
