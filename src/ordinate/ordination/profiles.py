"""How groups of rows differ from all rows, column by column. All follows from sums by group, which add."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, fdtrc, ndtr, ndtri_exp

from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.hypergeometric import log_mid_p
from ordinate.linalg.moments import mean_variances
from ordinate.linalg.tables import dense, membership

STATISTICS = {
    "numbers": ["mean", "overall", "test_value", "p"],
    "categories": ["share", "overall", "index", "test_value", "p"],
}


@dataclass(frozen=True)
class NumberSums:
    """Weighted sums of numbers less their `anchor`, with a row for each column and a column for each group.

    A column with gaps is summed over the rows that have it.
    """

    anchor: Matrix
    masses: Matrix
    self_pairs: Matrix
    first: Matrix
    second: Matrix
    """The squares are summed over all groups together."""

    def about(self, anchor: Matrix) -> "NumberSums":
        shift = self.anchor - anchor
        first = self.first + shift * self.masses
        second = self.second + shift * (self.first + first).sum(axis=1, keepdims=True)
        return NumberSums(anchor, self.masses, self.self_pairs, first, second)

    def __add__(self, other: "NumberSums") -> "NumberSums":
        anchor = np.where(self.masses.any(axis=1, keepdims=True), self.anchor, other.anchor)
        a, b = self.about(anchor), other.about(anchor)
        return NumberSums(
            anchor, a.masses + b.masses, a.self_pairs + b.self_pairs, a.first + b.first, a.second + b.second
        )

    def compared(self, groups: Mask, names: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Compare the numbers among the marked groups, and test each overall."""
        masses, squares, sums = (part[:, groups] for part in (self.masses, self.self_pairs, self.first))
        total = masses.sum(axis=1, keepdims=True)
        means, overall = ratio(sums, masses), ratio(sums.sum(axis=1, keepdims=True), total)
        variances = np.maximum(ratio(self.second, total) - overall**2, 0.0)
        size = ratio(total**2, squares.sum(axis=1, keepdims=True))
        errors = np.sqrt(variances * mean_variances(masses, squares) * ratio(size, np.maximum(size - 1, 0)))
        test_values = ratio(means - overall, errors)
        between = np.minimum(ratio((masses * (means - overall) ** 2).sum(axis=1), (total * variances)[:, 0]), 1)
        means, overall = np.where(masses > 0, means + self.anchor, np.nan), overall + self.anchor
        table = _table(names, means, overall, test_values, 2 * ndtr(-np.abs(test_values)))
        above = (masses > 0).sum(axis=1) - 1
        below = size[:, 0] - 1 - above
        # A column that the groups explain wholly has an infinite F, whose p is 0.
        with np.errstate(divide="ignore", invalid="ignore"):
            p = fdtrc(above, below, between * below / ((1 - between) * above))
        return table, pd.DataFrame({"explained": between, "p": p}, names)


@dataclass(frozen=True)
class Grouping:
    """Each row's group and weight. Its sums have a row for each trait, and a column for each group."""

    codes: Codes
    count: int
    weights: Vector
    self_pairs: Vector
    """The squares of sampling weights, or frequencies as they are."""

    @property
    def sizes(self) -> Matrix:
        """The groups' weights in one row, and their self-pairs in another."""
        return np.array([np.bincount(self.codes, by_row, self.count) for by_row in (self.weights, self.self_pairs)])

    def of_numbers(self, values: Matrix | sparse.csr_array) -> NumberSums:
        present, anchor = np.ones((len(self.codes), 1)), np.zeros(values.shape[1])
        if isinstance(values, np.ndarray) and len(values):
            present = ~np.isnan(values)
            anchor = np.nan_to_num(values[present.argmax(axis=0), np.arange(values.shape[1])])
            values = np.where(present, values - anchor, 0.0)
        masses, squares = (self.summed(by_row, present) for by_row in (self.weights, self.self_pairs))
        first, second = self.summed(self.weights, values), (self.weights @ values**2)[:, None]
        masses, squares = (np.broadcast_to(sums, first.shape) for sums in (masses, squares))
        return NumberSums(anchor[:, None], masses, squares, first, second)

    def of_answers(self, codes: Codes, levels: int) -> Matrix:
        cells = np.bincount(codes.astype(np.intp) * self.count + self.codes, self.weights, levels * self.count)
        return cells.reshape(levels, self.count)

    def summed(self, by_row: Vector, values: Matrix | sparse.csr_array) -> Matrix:
        return dense(membership(self.codes, by_row, self.count).tocsr() @ values).T


def compared_answers(cells: Matrix, sizes: Matrix, labels: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Compare one variable's answers. Under sampling weights, the counts are those that would be as precise."""
    masses, squares = sizes[:, None]
    counts = ratio(masses.sum() / masses - 1, mean_variances(masses, squares))
    expected = cells.sum(axis=1, keepdims=True) * masses / masses.sum()
    inertia = ratio((cells - expected) ** 2, expected).sum() / masses.sum()
    p = chdtrc((len(cells) - 1) * (masses.size - 1), inertia * masses.sum() ** 2 / squares.sum())
    overall = {"explained": ratio(inertia, min(cells.shape) - 1), "p": p}
    return _compared_cells(cells, counts, labels), pd.DataFrame(overall, labels.get_level_values(0)[:1])


def compared_counts(cells: Matrix, sizes: Matrix, names: pd.Index) -> pd.DataFrame:
    """Compare each column's share of a group's counts."""
    mass, self_pairs = sizes.sum(axis=1)
    return _compared_cells(cells, cells.sum(keepdims=True) * mass / self_pairs, names)


def _compared_cells(cells: Matrix, sizes: Matrix, labels: pd.Index) -> pd.DataFrame:
    shares = cells / cells.sum()
    inside, overall = shares.sum(axis=0, keepdims=True), shares.sum(axis=1, keepdims=True)
    log_p, within = log_mid_p(sizes * shares, sizes * inside, sizes * overall, sizes), ratio(shares, inside)
    test_values = np.abs(ndtri_exp(log_p - np.log(2))) * np.where(within > overall, 1, -1)
    return _table(labels, within, overall, 100 * ratio(within, overall), test_values, np.exp(log_p))


def _table(labels: pd.Index, *statistics: Matrix) -> pd.DataFrame:
    """Put the statistics side by side, each with a column for each group. They come in the order of `STATISTICS`."""
    return pd.DataFrame(np.hstack(np.broadcast_arrays(*statistics)), labels)
