"""Hill and Gauch's detrended correspondence analysis: detrending by segments, and rescaling."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.lanczos import Operator, leading_pairs

_SEGMENTS = 26
_RESCALINGS = 4
_RESIDUAL = 1e-8
"""An eigenvector's tolerance. DECORANA stops at 5e-6, and the segments are far coarser than either."""
_LEAST_EIGENVALUE = 1e-7
_DENSITY_WORTH_BLAS = 0.25


class Averaging:
    """A table whose columns are multiplied by `weights`, with the rows' masses r and the columns' c."""

    def __init__(self, counts: Matrix | sparse.csr_array, weights: Vector) -> None:
        self._counts = counts = _sparse_if_worth_it(counts) if isinstance(counts, np.ndarray) else counts
        self._transposed, self._weights, self._totals = counts.T, weights, counts @ weights
        self.row_masses = self._totals / self._totals.sum()
        self.column_masses = self.column_sums(np.ones(len(self._totals)))
        squares = counts**2
        self.evenness = 1 - np.minimum(squares @ weights**2 / self._totals**2, 0.9999)
        """1 - sum(profile²) of each row: the share of its columns' variance that a row can show."""
        self.inertia = float(self.row_masses / self._totals**2 @ (squares @ (weights**2 / self.column_masses)) - 1)

    def row_means(self, y: Vector) -> Vector:
        """Py, for the profiles P: where column scores put the rows."""
        return np.asarray(self._counts @ (y * self._weights) / self._totals)

    def column_sums(self, x: Vector) -> Vector:
        """P' diag(r) x."""
        return np.asarray(self._transposed @ x * self._weights / self._totals.sum())


def _sparse_if_worth_it(counts: Matrix) -> Any:
    """Make a mostly empty table sparse. SciPy's own conversion would take as long as finding two axes."""
    if not counts.flags.c_contiguous:
        return _sparse_if_worth_it(np.ascontiguousarray(counts.T)).T
    is_filled = counts > 0
    if np.count_nonzero(is_filled) > _DENSITY_WORTH_BLAS * counts.size:
        return counts.astype(np.float64, copy=False)
    filled = np.flatnonzero(is_filled).astype(np.min_scalar_type(-max(counts.size, 2**30)))
    firsts = np.arange(len(counts) + 1, dtype=filled.dtype) * counts.shape[1]
    starts = np.searchsorted(filled, firsts).astype(filled.dtype)
    columns = filled - np.repeat(firsts[:-1], np.diff(starts))
    return sparse.csr_array((counts.take(filled).astype(np.float64), columns, starts), counts.shape)


def detrended_axes(table: Averaging) -> Iterator[tuple[float, Vector]]:
    """Each axis's eigenvalue under reciprocal averaging with detrending, and its rescaled column scores."""
    roots, earlier = np.sqrt(table.column_masses), list[tuple[Codes, Matrix]]()

    def times(vector: Vector) -> Vector:
        x = table.row_means(vector / roots)
        x -= table.row_masses @ x
        # Going there and back keeps the operator symmetric.
        for segments, smoother in earlier + earlier[-2::-1]:
            x -= (smoother @ np.bincount(segments, x * table.row_masses, _SEGMENTS)).take(segments)
        return np.asarray(table.column_sums(x) / roots)

    for _ in range(min(len(table.row_masses), len(roots)) - 1):
        [value], vectors = leading_pairs(Operator(times, len(roots)), 1, _RESIDUAL)
        if value < _LEAST_EIGENVALUE:
            return
        y = vectors[:, 0] / roots
        y *= np.sign(y[np.abs(y).argmax()])
        x, y = _rescaled(table, y)
        segments = _segments(x, _SEGMENTS)
        earlier.append((segments, _smoother(segments, table.row_masses)))
        yield float(value), y


def additive_eigenvalues(table: Averaging, columns: Matrix) -> Vector:
    """The inertia that each axis adds to the earlier ones, as in vegan. They never sum to more than the total.

    The column scores are made orthonormal under the masses c, in order. Each then gives the rows the variance Σ r x².
    """
    roots = np.sqrt(table.column_masses)[:, None]
    basis = np.linalg.qr(np.hstack([roots, roots * columns])).Q[:, 1:] / roots
    values = np.array([table.row_masses @ table.row_means(scores) ** 2 for scores in basis.T])
    # All of a table's axes add up to the total, and rounding must not take them past it.
    return np.asarray(values * min(1.0, (1 - 1e-14) * table.inertia / values.sum()))


def _segments(x: Vector, count: int) -> Codes:
    """Which of `count` equal parts of their range the scores lie in."""
    return np.asarray(np.minimum(((x - x.min()) * (count / np.ptp(x))).astype(np.intp), count - 1))


def _smoother(segments: Codes, masses: Vector) -> Matrix:
    """Make the matrix that takes the segments' sums to their trends.

    A segment's trend is the mean of the means in the three windows of three segments that hold it.
    """
    windows = np.tri(_SEGMENTS + 2, _SEGMENTS) - np.tri(_SEGMENTS + 2, _SEGMENTS, -3)
    return np.asarray(ratio(windows.T, 3 * windows @ np.bincount(segments, masses, _SEGMENTS)) @ windows)


def _rescaled(table: Averaging, y: Vector) -> tuple[Vector, Vector]:
    """Stretch the scores x and y piece by piece, until the columns within a row have a deviation of about 1."""
    x, y, variances = _normalised(table, y)
    for _ in range(_RESCALINGS):
        length = x.max()
        count = int(np.clip(5 * length + 1, 10, 45))
        widths = 1 / np.sqrt(0.2 / length + _by_segment(table, x, variances, count))
        bounds = np.append(0.0, np.cumsum(widths)) * length / widths.sum()
        places = y * count / length
        piece = np.clip(places, 0, count - 1).astype(np.intp)
        x, y, variances = _normalised(table, bounds[piece] + (places - piece) * np.diff(bounds)[piece])
    return x, y


def _normalised(table: Averaging, y: Vector) -> tuple[Vector, Vector, Vector]:
    """Give x from 0 up, y, and the variance of y within each row, in the unit that makes that variance average 1."""
    x, squares = table.row_means(y), table.row_means(y**2)
    variances = squares - x**2
    variances[variances < 1e-13 * squares] = 0.0
    unit = np.sqrt(_by_segment(table, x, variances, 20).mean()) or 1.0
    return (x - x.min()) / unit, (y - x.min()) / unit, variances / unit**2


def _by_segment(table: Averaging, x: Vector, variances: Vector, count: int) -> Vector:
    """The variance within rows, smoothed along the axis."""
    segments = _segments(x, count)
    return ratio(*(_smoothed(np.bincount(segments, by_row, count)) for by_row in (variances, table.evenness)))


def _smoothed(sums: Vector) -> Vector:
    """Smooth with the weights (1, 2, 1) / 4, until three passes in a row have found no empty segment."""
    filled = 0
    for _ in range(50):
        filled = filled + 1 if (sums[2:] > 0).all() else 0
        sums = np.convolve(np.concatenate([sums[:1], sums, sums[-1:]]), [0.25, 0.5, 0.25], "valid")
        if filled == 3:
            break
    return sums
