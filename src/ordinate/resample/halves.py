"""Whether an axis of a table is found again in two halves of its columns.

In a table whose columns are permuted, one clump makes an axis as strong as most real ones, so eigenvalues alone miss
many. A clump lies in only one half of the columns, and a gradient shows in both.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.correspondence import Tables, squared_singular_values
from ordinate.ordination.points import Points
from ordinate.resample.draws import Random, Resampling, p_values
from ordinate.resample.gradients import has_fixed_totals, of_like_size, ranked_axes

_FEWEST_AXES, _MOST_AXES = 5, 10
_LARGEST_CONTRIBUTION = 0.5
_SCORES_AT_ONCE = 2**17


def by_eigenvalue_or_halves(
    table: Tables, strata: Codes, rows: Points, permuted: Vector, resampling: Resampling
) -> Vector:
    """Give the p-value of each axis of the `rows`, until one fails. `permuted` holds first eigenvalues under the null.

    The statistic is the larger of two z-scores: that of the axis's eigenvalue, and that of the halves' agreement on
    it. It meets the larger of the same two in each draw, so the two tests share one level. Under fixed totals the
    halves judge alone where they can: the columns then make up for each other, and permuted ones do not.
    """
    table, count = table.astype(np.float64), rows.coordinates.shape[1]
    halves = _Halves.of(table, strata, min(max(count, _FEWEST_AXES), _MOST_AXES), resampling.random)
    batch = max(1, min(250, _SCORES_AT_ONCE // table.shape[0]))
    products = resampling.drawn("Testing halves", halves.permuted_products, batch)
    is_one_row = rows.contributions.max().to_numpy() > _LARGEST_CONTRIBUTION
    is_fixed, found = has_fixed_totals(table), np.full(count, np.nan)
    for axis in range(count):
        scores = _z_scores(rows.deviations[axis] ** 2, permuted)
        if axis < products.shape[1]:
            agreement = 0.0 if is_one_row[axis] else halves.agreement(rows.coordinates[:, axis], axis)
            of_halves = _z_scores(agreement, np.sqrt(squared_singular_values(products[:, axis:, axis:])[:, 0]))
            scores = of_halves if is_fixed else np.maximum(scores, of_halves)
        found[axis] = p_values(scores[0], scores[1:], 1e-9)
        if found[axis] > resampling.level:
            break
    return found


@dataclass(frozen=True)
class _Halves:
    """The rows' scores A and B in the two halves, turned so that A'B is diagonal and its largest entries come first."""

    first: Matrix
    second: Matrix
    blocks: Codes
    """Rows of one stratum and of like size, since rows that are only poor or rich are so in both halves."""

    @classmethod
    def of(cls, table: Tables, strata: Codes, axes: int, random: Random) -> "_Halves":
        """The columns are dealt out in order of their totals. Roots and ranks keep a clump from deciding."""
        blocks = of_like_size(table, strata, random)
        by_total, scores = np.argsort(-table.sum(axis=0), kind="stable"), []
        for columns in (by_total[::2], by_total[1::2]):
            ranks, shares = ranked_axes(table[:, columns] ** 0.5, axes)
            centred = ranks - pd.DataFrame(ranks).groupby(blocks).transform("mean").to_numpy()
            scores.append(centred * np.sqrt(ratio(shares, (centred**2).sum(axis=0))))
        left, _, right = np.linalg.svd(scores[0].T @ scores[1], full_matrices=False)
        return cls(scores[0] @ left, scores[1] @ right.T, blocks)

    def agreement(self, coordinates: Vector, earlier: int) -> float:
        """Give a'A'Bb, for the unit vectors a and b along A'r and B'r, where r holds the ranks of the coordinates.

        The first columns of A and B are left to the `earlier` axes. The result is at most the largest singular value
        of A'B, whose null thus allows for r having been found in the same table.
        """
        ranks = pd.Series(coordinates.round(9)).rank().to_numpy()
        first, second = (half[:, earlier:] @ _unit(ranks @ half[:, earlier:]) for half in (self.first, self.second))
        return float(first @ second)

    def permuted_products(self, size: int, random: Random) -> Matrix:
        """Draw a stack of A'B, with the rows of B permuted within blocks."""
        order = np.argsort(self.blocks, kind="stable")
        permutations = np.argsort(self.blocks[order] + random.random((size, len(order))))
        return np.asarray(self.first[order].T @ self.second[order].take(permutations, axis=0))


def _unit(vector: Vector) -> Vector:
    return ratio(vector, float(np.linalg.norm(vector)))


def _z_scores(observed: float, null: Vector) -> Vector:
    """Standardise the observed value and the draws together, with the observed value first."""
    values = np.append(observed, null).round(12)
    return ratio(values - values.mean(), values.std())
