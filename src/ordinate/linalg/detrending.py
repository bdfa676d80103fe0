"""Hill and Gauch's detrended correspondence analysis: detrending by segments, and rescaling."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.lanczos import leading_pairs
from ordinate.linalg.tables import scaled_rows, with_entries

_SEGMENTS = 26
_RESCALINGS = 4
_LEAST_EIGENVALUE = 1e-7
_DENSITY_WORTH_BLAS = 0.25


@dataclass(frozen=True)
class Averaging:
    """The rows' profiles P and masses r, and the columns' masses c. Column scores y put the rows at x = Py."""

    profiles: Matrix | sparse.csr_array
    row_masses: Vector
    column_masses: Vector
    evenness: Vector
    """1 - sum(P²) of each row: the share of its columns' variance that a row can show."""
    inertia: float

    @classmethod
    def of(cls, counts: Matrix | sparse.csr_array, weights: Vector) -> "Averaging":
        """Each column's counts are multiplied by its weight."""
        if isinstance(counts, np.ndarray) and np.count_nonzero(counts) > _DENSITY_WORTH_BLAS * counts.size:
            profiles = counts * weights
            profiles /= (totals := profiles.sum(axis=1))[:, None]
            squares = profiles**2
        else:
            counts = sparse.csr_array(counts)
            totals = counts @ weights
            profiles = scaled_rows(with_entries(counts, counts.data * weights[counts.indices]), 1 / totals)
            squares = with_entries(profiles, profiles.data**2)
        masses = totals / totals.sum()
        centre, evenness = masses @ profiles, 1 - np.minimum(squares.sum(axis=1), 0.9999)
        return cls(profiles, masses, centre, evenness, float(masses @ squares @ (1 / centre) - 1))


def detrended_axes(table: Averaging) -> Iterator[tuple[float, Vector]]:
    """Each axis's eigenvalue under reciprocal averaging with detrending, and its rescaled column scores."""
    roots, earlier = np.sqrt(table.column_masses), list[Codes]()
    to_columns = table.profiles.T

    def times(vector: Vector) -> Vector:
        x = table.profiles @ (vector / roots)
        x -= table.row_masses @ x
        # Going there and back keeps the operator symmetric.
        for segments in earlier + earlier[-2::-1]:
            x -= _trend(x, segments, table.row_masses)
        return np.asarray(to_columns @ (x * table.row_masses) / roots)

    for _ in range(min(table.profiles.shape) - 1):
        [value], vectors = leading_pairs(times, len(roots), 1)
        if value < _LEAST_EIGENVALUE:
            return
        y = vectors[:, 0] / roots
        y *= np.sign(y[np.abs(y).argmax()])
        y = _rescaled(table, y)
        earlier.append(_segments(table.profiles @ y, _SEGMENTS))
        yield float(value), y


def _segments(x: Vector, count: int) -> Codes:
    """Which of `count` equal parts of their range the scores lie in."""
    return np.asarray(np.minimum(((x - x.min()) * (count / np.ptp(x))).astype(np.intp), count - 1))


def _trend(x: Vector, segments: Codes, masses: Vector) -> Vector:
    """For each row, the mean of x's means in the three windows of three segments that hold it."""
    sums, sizes = (
        np.convolve(np.bincount(segments, weights, _SEGMENTS), np.ones(3)) for weights in (masses * x, masses)
    )
    return np.convolve(ratio(sums, sizes), np.ones(3) / 3, "valid")[segments]


def _rescaled(table: Averaging, y: Vector) -> Vector:
    """Stretched, piece by piece, until the columns within a row have a deviation of about 1 all along the axis."""
    x, y, spreads = _normalised(table, y)
    for _ in range(_RESCALINGS):
        length = x.max()
        count = int(np.clip(5 * length + 1, 10, 45))
        widths = 1 / np.sqrt(0.2 / length + _by_segment(table, x, spreads, count))
        bounds = np.append(0.0, np.cumsum(widths)) * length / widths.sum()
        places = y * count / length
        piece = np.clip(places, 0, count - 1).astype(np.intp)
        x, y, spreads = _normalised(table, bounds[piece] + (places - piece) * np.diff(bounds)[piece])
    return y


def _normalised(table: Averaging, y: Vector) -> tuple[Vector, Vector, Vector]:
    """x from 0 up, y, and the variance of y within each row, in the unit that makes this 1 on average."""
    x, squares = table.profiles @ y, table.profiles @ y**2
    spreads = squares - x**2
    spreads[spreads < 1e-13 * squares] = 0.0
    unit = np.sqrt(_by_segment(table, x, spreads, 20).mean()) or 1.0
    return (x - x.min()) / unit, (y - x.min()) / unit, spreads / unit**2


def _by_segment(table: Averaging, x: Vector, spreads: Vector, count: int) -> Vector:
    """The variance within rows, smoothed along the axis."""
    segments = _segments(x, count)
    return ratio(*(_smoothed(np.bincount(segments, by_row, count)) for by_row in (spreads, table.evenness)))


def _smoothed(sums: Vector) -> Vector:
    """By (1, 2, 1) / 4, until three passes in a row have found no gap."""
    filled = 0
    for _ in range(50):
        filled = filled + 1 if (sums[2:] > 0).all() else 0
        sums = np.convolve(np.concatenate([sums[:1], sums, sums[-1:]]), [0.25, 0.5, 0.25], "valid")
        if filled == 3:
            break
    return sums
