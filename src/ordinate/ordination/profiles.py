"""How groups of rows differ from all rows, column by column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, fdtrc, ndtr, ndtri_exp

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.hypergeometric import log_mid_p
from ordinate.linalg.moments import mean_variances
from ordinate.linalg.tables import dense, membership

STATISTICS = {
    "numbers": ["mean", "overall", "test_value", "p"],
    "categories": ["share", "overall", "index", "test_value", "p"],
}


@dataclass(frozen=True)
class Grouping:
    """Each row's group and weight. Its tables have a row for each trait, and a column for each statistic and group."""

    codes: Codes
    labels: pd.Index
    weights: Vector
    self_pairs: Vector
    """The squares of sampling weights, or frequencies as they are."""

    def of_numbers(self, values: Matrix | sparse.csr_array, names: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Compare numbers by group, and test each overall. A column with gaps uses the rows that have it."""
        present, anchor = np.ones((len(self.codes), 1)), np.zeros(values.shape[1])
        if isinstance(values, np.ndarray):
            present = ~np.isnan(values)
            anchor = np.nan_to_num(values[present.argmax(axis=0), np.arange(values.shape[1])])
            values = np.where(present, values - anchor, 0.0)
        masses, squares = (self._summed(by_row, present) for by_row in (self.weights, self.self_pairs))
        sums, total = self._summed(self.weights, values), masses.sum(axis=1, keepdims=True)
        means, overall = ratio(sums, masses), ratio(sums.sum(axis=1, keepdims=True), total)
        variances = np.maximum(ratio((self.weights @ values**2)[:, None], total) - overall**2, 0.0)
        size = ratio(total**2, squares.sum(axis=1, keepdims=True))
        errors = np.sqrt(variances * mean_variances(masses, squares) * ratio(size, np.maximum(size - 1, 0)))
        test_values = ratio(means - overall, errors)
        between = np.minimum(ratio((masses * (means - overall) ** 2).sum(axis=1), (total * variances)[:, 0]), 1)
        means, overall = np.where(masses > 0, means + anchor[:, None], np.nan), overall + anchor[:, None]
        table = _table(names, means, overall, test_values, 2 * ndtr(-np.abs(test_values)))
        above = (masses > 0).sum(axis=1) - 1
        below = size[:, 0] - 1 - above
        p = fdtrc(above, below, between * below / np.maximum((1 - between) * above, 1e-300))
        return table, pd.DataFrame({"explained": between, "p": p}, names)

    def of_answers(self, codes: Codes, labels: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Compare one variable's answers. Under sampling weights, the counts are those that would be as precise."""
        count = len(self.labels)
        cells = np.bincount(codes.astype(np.intp) * count + self.codes, self.weights, len(labels) * count)
        masses, squares = (np.bincount(self.codes, by_row, count)[None] for by_row in (self.weights, self.self_pairs))
        sizes = ratio(masses.sum() / masses - 1, mean_variances(masses, squares))
        cells = cells.reshape(-1, count)
        expected = cells.sum(axis=1, keepdims=True) * masses / masses.sum()
        inertia = ratio((cells - expected) ** 2, expected).sum() / masses.sum()
        p = chdtrc((len(cells) - 1) * (count - 1), inertia * masses.sum() ** 2 / squares.sum())
        overall = {"explained": ratio(inertia, min(cells.shape) - 1), "p": p}
        return self._of_cells(cells, sizes, labels), pd.DataFrame(overall, labels.get_level_values(0)[:1])

    def of_counts(self, values: Matrix | sparse.csr_array, names: pd.Index) -> pd.DataFrame:
        """Each column's share of a group's counts."""
        cells = self._summed(self.weights * self.weights.sum() / self.self_pairs.sum(), values)
        return self._of_cells(cells, cells.sum(keepdims=True), names)

    def _of_cells(self, cells: Matrix, sizes: Matrix, labels: pd.Index) -> pd.DataFrame:
        shares = cells / cells.sum()
        inside, overall = shares.sum(axis=0, keepdims=True), shares.sum(axis=1, keepdims=True)
        log_p, within = log_mid_p(sizes * shares, sizes * inside, sizes * overall, sizes), ratio(shares, inside)
        test_values = np.abs(ndtri_exp(log_p - np.log(2))) * np.where(within > overall, 1, -1)
        return _table(labels, within, overall, 100 * ratio(within, overall), test_values, np.exp(log_p))

    def _summed(self, by_row: Vector, values: Matrix | sparse.csr_array) -> Matrix:
        return dense(membership(self.codes, by_row, len(self.labels)).tocsr() @ values).T


def _table(labels: pd.Index, *statistics: Matrix) -> pd.DataFrame:
    """Put the statistics side by side. They come in the order of `STATISTICS`."""
    return pd.DataFrame(np.hstack(np.broadcast_arrays(*statistics)), labels)
