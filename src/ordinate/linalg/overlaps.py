"""The distances that follow from what two rows share, and the coordinates in which Aitchison's is Euclidean."""

import numpy as np
from scipy import sparse

from ordinate.linalg.arrays import Matrix, ratio
from ordinate.linalg.tables import Dense, Sparse, Table, dense, table_of

_COMPILED_WORK = 1e8
"""Fewer comparisons of cells take less time than loading the compiled loops."""
_SPARSE_COST = 15
"""Comparing two stored entries costs as much as comparing so many dense cells."""


class Overlaps:
    """The distances of any rows to those of one table, whose values are zero or more.

    Two rows with the totals s and t share m, the sum of their minima. Bray and Curtis's distance is
    (s + t - 2m) / (s + t), and Jaccard's is (s + t - 2m) / (s + t - m).
    """

    def __init__(self, values: Matrix | sparse.csr_array, distance: str) -> None:
        (height, width), self.distance = values.shape, distance
        self.totals, self.is_small = values @ np.ones(width), height**2 * width < _COMPILED_WORK
        filled = (values > 0).sum(axis=0).astype(np.float64)
        if self.is_small or _SPARSE_COST * (filled @ filled) > height**2 * width:
            self.table = np.ascontiguousarray(dense(values), np.float64)
        else:
            self.table = sparse.csc_array(values, dtype=np.float64)

    def fill(self, rows: Dense | Sparse, out: Matrix) -> None:
        """Write the distances of these rows to as many of the table's first rows as `out` has columns."""
        sums = (rows.values @ np.ones(rows.shape[1]))[:, None] + self.totals[: out.shape[1]]
        if self.is_small:
            from scipy.spatial.distance import cdist  # It is slow to import.

            out[:] = cdist(rows.minus(0.0), self.table[: out.shape[1]], "cityblock")
        else:
            self._sum_minima(rows, out)
            out *= -2
            out += sums
        if self.distance == "jaccard":
            sums = (sums + out) / 2
        out /= sums

    def _sum_minima(self, rows: Dense | Sparse, out: Matrix) -> None:
        from ordinate.linalg.kernels.distances import sum_dense_minima, sum_sparse_minima

        if isinstance(table := self.table, np.ndarray):
            return sum_dense_minima(np.ascontiguousarray(rows.minus(0.0)), table, out)
        own = sparse.csr_array(rows.values, dtype=np.float64)
        return sum_sparse_minima(own.data, own.indices, own.indptr, table.data, table.indices, table.indptr, out)


def log_ratios(logarithms: Dense | Sparse) -> Table:
    """Give the rows' isometric log-ratios, which lie as far apart as their centred logarithms do.

    Each contrasts the two halves of a run of columns, and the halves are split in turn. A value thus enters only
    log2(columns) of them, so sparse rows stay sparse, which centring would fill.
    """
    width = logarithms.shape[1]
    edges, levels = np.array([0, width]), []
    while len(edges) <= width:
        middles = (edges[:-1] + edges[1:]) // 2
        run = np.repeat(np.arange(len(middles)), np.diff(edges))
        left, right = (middles - edges[:-1])[run], (edges[1:] - middles)[run]
        lengths = np.sqrt(1.0 * left * right * (left + right))
        entries = ratio(np.where(np.arange(width) < middles[run], right, -left), lengths)
        levels.append(sparse.csr_array((entries, (np.arange(width), middles[run])), (width, width)))
        edges = np.union1d(edges, middles)
    return table_of(logarithms.values @ sum(levels, sparse.csr_array((width, width))))
