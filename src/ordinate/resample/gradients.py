"""Whether a column of a table follows the gradients that the other columns make.

A column's distance from the origin is a poor test: in a permuted table some rare or clumped column makes an axis
alone, and lies as far out as any real one. A column cannot pull axes that were found without it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.data.design import permuted_within
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.correspondence import Correspondence, Tables
from ordinate.linalg.tables import membership
from ordinate.resample.draws import Random, Resampling, p_values

_FOLDS = 10
_FEWEST_AXES, _MOST_AXES = 3, 10
_ROWS_OF_LIKE_SIZE = 10
_LEAST_LEAN = 0.7
"""A column's share must lean along the axes by at least this part of what the rows' size does."""
_SCORES_AT_ONCE = 2**17


def against_other_columns(table: Tables, strata: Codes, axes: int, resampling: Resampling) -> Vector:
    """The p-value of each column, allowing for their number, or NaN if too few are left to make an axis.

    It is the larger of two. Among all rows of a stratum, a column that only grows with the rows' size may follow an
    axis. Among rows of like size, one may do so only since it makes up for what another column lacks. A trace of
    size is left even there, which many rows would bring out. So it is 1 for a column that size may account for.
    """
    if table.shape[1] < 3:
        return np.full(table.shape[1], np.nan)
    table = table.astype(np.float64)
    by_total = np.argsort(-table.sum(axis=0), kind="stable")
    groups = [by_total[start::_FOLDS] for start in range(min(_FOLDS, len(by_total)))]
    folds = [_Fold.of(table, columns, min(max(axes, _FEWEST_AXES), _MOST_AXES)) for columns in groups]
    alike = of_like_size(table, strata, resampling.random)
    found = np.maximum(*(_permuted_in(blocks, folds, resampling) for blocks in (strata, alike)))
    totals = table.sum(axis=1)
    found[~np.concatenate([fold.outruns_size(totals, strata) for fold in folds])] = 1.0
    return np.asarray(found[np.argsort(np.concatenate(groups))])


def has_fixed_totals(table: Tables) -> bool:
    """Whether the rows' totals vary far less than sums of independent columns would, as after rarefying."""
    variances = (table**2).mean(axis=0) - table.mean(axis=0) ** 2
    return bool(table.sum(axis=1).var() < 0.1 * variances.sum())


def ranked_axes(table: Tables, axes: int) -> tuple[Matrix, Vector]:
    """Give the ranks of the rows on the table's first axes, and each axis's part in the inertia of them all."""
    if not table.sum():
        return np.zeros((table.shape[0], 0)), np.zeros(0)
    values, rows, _ = Correspondence.of(table, *(np.ones(side, dtype=bool) for side in table.shape)).axes(axes)
    values = values[: rows.standard.shape[1]]
    return pd.DataFrame(rows.standard.round(9)).rank().to_numpy(), ratio(values, values.sum())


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
        return cls(roots, *ranked_axes(others, axes))

    def outruns_size(self, totals: Vector, strata: Codes) -> Mask:
        """Mark the columns whose share of their row leans the way of their roots, and enough beside the log totals."""
        ranks, weights = self.within(strata)
        directions, sizes = (self.roots @ ranks) * weights, np.log(totals / totals.max())[None]
        of_size = _lean(sizes, ranks, directions).clip(min=0.0)
        return np.asarray(_lean(self.roots**4 / totals, ranks, directions) > _LEAST_LEAN * of_size)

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


def _lean(values: Tables, ranks: Matrix, directions: Matrix) -> Vector:
    """Give z = Σvd / sqrt(Σv²d²) for each row v of the values, centred, and its scores d = `ranks @ direction`.

    The square is multiplied out, so that sparse values stay sparse.
    """
    pairs, own_pairs = ((side[:, :, None] * side[:, None]).reshape(len(side), -1) for side in (ranks, directions))
    means = values.mean(axis=1)[:, None]
    moments = values**2 @ pairs - 2 * means * (values @ pairs) + means**2 * pairs.sum(axis=0)
    return ratio(np.vecdot(values @ ranks, directions), np.sqrt(np.vecdot(moments, own_pairs).clip(min=0.0)))


def _permuted_in(blocks: Codes, folds: list[_Fold], resampling: Resampling) -> Vector:
    """The p-values of the mean z² over the axes, with the rows permuted within blocks, in the order of the folds."""
    parts = [(fold.roots, *fold.within(blocks)) for fold in folds]

    def statistics(permutations: Codes) -> Matrix:
        found = []
        for roots, ranks, weights in parts:
            sums = roots @ ranks.take(permutations.T, axis=0).reshape(len(blocks), -1)
            found.append(np.vecdot(sums.reshape(len(sums), len(permutations), ranks.shape[1]) ** 2, weights[:, None]))
        return np.vstack(found).T

    def permuted(size: int, random: Random) -> Matrix:
        return statistics(np.array([permuted_within(blocks, random) for _ in range(size)]))

    null = resampling.drawn("Testing points", permuted, max(1, min(250, _SCORES_AT_ONCE // max(folds[0].roots.shape))))
    return stepped_down(statistics(np.arange(len(blocks))[None])[0], null)


def stepped_down(observed: Vector, null: Matrix) -> Vector:
    """Give Westfall and Young's step-down p-values, each from the null's maximum over the statistics no larger."""
    order = np.argsort(observed)
    found = p_values(observed[order], np.maximum.accumulate(null[:, order], axis=1), 1e-9)
    return np.maximum.accumulate(found[::-1])[::-1][np.argsort(order)]


def of_like_size(table: Tables, strata: Codes, random: Random) -> Codes:
    """Split each stratum by size into even blocks. Ties fall at random, since the rows' order may follow an axis."""
    sizes = (table**0.25).sum(axis=1)
    order, counts = np.lexsort((random.random(len(sizes)), sizes, strata)), np.bincount(strata)
    places = np.argsort(order) - (np.cumsum(counts) - counts)[strata]
    # Under fixed totals one column's clump thins out all the others, and only finer blocks allow for that.
    blocks = np.maximum(counts // (_ROWS_OF_LIKE_SIZE // 3 if has_fixed_totals(table) else _ROWS_OF_LIKE_SIZE), 2)
    return np.asarray((np.cumsum(blocks) - blocks)[strata] + places * blocks[strata] // counts[strata])
