"""Whether a column of a table follows the gradients that the other columns make.

A column's distance from the origin is a poor test: in a permuted table some rare or clumped column makes an axis
alone, and lies as far out as any real one. A column cannot pull axes that were found without it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.data.design import permuted_within
from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.correspondence import Correspondence, Tables
from ordinate.linalg.tables import membership
from ordinate.resample.draws import Random, Resampling, p_values

_FOLDS = 10
_FEWEST_AXES, _MOST_AXES = 3, 10
_ROWS_OF_LIKE_SIZE = 10
_SCORES_AT_ONCE = 2**17


def against_other_columns(table: Tables, strata: Codes, axes: int, resampling: Resampling) -> Vector:
    """The p-value of each column, allowing for their number, or NaN if too few are left to make an axis.

    It is the larger of two. Among all rows of a stratum, a column that only grows with the rows' size may follow an
    axis. Among rows of like size, one may do so only since it makes up for what another column lacks.
    """
    if table.shape[1] < 3:
        return np.full(table.shape[1], np.nan)
    table = table.astype(np.float64)
    by_total = np.argsort(-table.sum(axis=0), kind="stable")
    groups = [by_total[start::_FOLDS] for start in range(min(_FOLDS, len(by_total)))]
    folds = [_Fold.of(table, columns, min(max(axes, _FEWEST_AXES), _MOST_AXES)) for columns in groups]
    alike = _of_like_size((table**0.25).sum(axis=1), strata, resampling.random)
    found = np.maximum(*(_permuted_in(blocks, folds, resampling) for blocks in (strata, alike)))
    return np.asarray(found[np.argsort(np.concatenate(groups))])


@dataclass(frozen=True)
class _Fold:
    """Some columns, and the axes of the rest. Roots and ranks keep a clump, or an outlying row, from deciding."""

    roots: Tables
    """The fourth roots of the counts, with a row for each of these columns."""
    ranks: Matrix
    """Of the table's rows, on each axis."""
    shares: Vector
    """Each axis's part in the inertia of them all."""

    @classmethod
    def of(cls, table: Tables, columns: Codes, axes: int) -> "_Fold":
        roots, others = table[:, columns].T ** 0.25, table[:, np.delete(np.arange(table.shape[1]), columns)]
        if not others.sum():
            return cls(roots, np.zeros((table.shape[0], 0)), np.zeros(0))
        values, rows, _ = Correspondence.of(others, *(np.ones(side, dtype=bool) for side in others.shape)).axes(axes)
        values = values[: rows.standard.shape[1]]
        return cls(roots, pd.DataFrame(rows.standard.round(9)).rank().to_numpy(), ratio(values, values.sum()))

    def within(self, blocks: Codes) -> tuple[Matrix, Matrix]:
        """The ranks less their block's mean, and for each entry of `roots @ ranks` its axis's share over its variance.

        Under permutation that is the sum over blocks of SS(roots) SS(ranks) / (rows - 1), for centred sums of squares.
        """
        by_block, sizes = membership(blocks, None, blocks.max() + 1), np.bincount(blocks)[:, None]
        ranks = self.ranks - ratio(by_block @ self.ranks, sizes)[blocks]
        spreads = ratio(by_block @ ranks**2, np.maximum(sizes - 1, 0))
        uncentred = self.roots**2 @ spreads[blocks]
        variances = uncentred - (self.roots @ by_block.T) ** 2 @ ratio(spreads, sizes)
        return ranks, ratio(self.shares, variances * (variances > 1e-10 * uncentred))


def _permuted_in(blocks: Codes, folds: list[_Fold], resampling: Resampling) -> Vector:
    """The p-values of the mean z² over the axes, with the rows permuted within blocks, in the order of the folds."""
    parts = [(fold.roots, *fold.within(blocks)) for fold in folds]

    def statistics(orders: Codes) -> Matrix:
        found = []
        for roots, ranks, weights in parts:
            sums = roots @ ranks.take(orders.T, axis=0).reshape(len(blocks), -1)
            found.append(np.vecdot(sums.reshape(len(sums), len(orders), ranks.shape[1]) ** 2, weights[:, None]))
        return np.vstack(found).T

    def permuted(size: int, random: Random) -> Matrix:
        return statistics(np.array([permuted_within(blocks, random) for _ in range(size)]))

    null = resampling.drawn("Testing points", permuted, max(1, min(250, _SCORES_AT_ONCE // max(folds[0].roots.shape))))
    return stepped_down(statistics(np.arange(len(blocks))[None])[0], null)


def stepped_down(observed: Vector, null: Matrix) -> Vector:
    """Westfall and Young's p-values: each statistic meets the null's largest among itself and those that it exceeds."""
    order = np.argsort(observed)
    found = p_values(observed[order], np.maximum.accumulate(null[:, order], axis=1), 1e-9)
    return np.maximum.accumulate(found[::-1])[::-1][np.argsort(order)]


def _of_like_size(sizes: Vector, strata: Codes, random: Random) -> Codes:
    """Split each stratum by size into even blocks. Ties fall at random, since the rows' order may follow an axis."""
    order, counts = np.lexsort((random.random(len(sizes)), sizes, strata)), np.bincount(strata)
    places = np.argsort(order) - (np.cumsum(counts) - counts)[strata]
    blocks = np.maximum(counts // _ROWS_OF_LIKE_SIZE, 2)
    return np.asarray((np.cumsum(blocks) - blocks)[strata] + places * blocks[strata] // counts[strata])
