"""Compiled loops that measure, invert and sum the distances between rows."""

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.kernels.compiler import compiled

_LEAST, _MOST = 1e-30, 1e30
"""Well inside the range of float32."""


@compiled
def invert_distances(tile: Matrix, bounds: Vector, unit: float, factor: float, weights: Vector, sums: Vector) -> int:
    """Turn squared distances into factor / distance, and put the tile's weighted column sums in `sums`.

    An entry at or below its row's bound, or too far from `unit` for float32, becomes 0. Gives how many did.
    """
    skipped, inverse, factor = 0, 1 / unit, factor / np.sqrt(unit)
    sums[:] = 0.0
    for i in range(tile.shape[0]):
        row, bound, weight = tile[i], max(bounds[i] * inverse, _LEAST), weights[i]
        for j in range(len(row)):
            squared = row[j] * inverse
            is_plain = (squared > bound) & (squared < _MOST)
            root = np.float64(np.float32(1) / np.sqrt(np.float32(squared)))
            # One step of third order takes its 7 digits to all 16.
            error = 1 - squared * root * root
            row[j] = factor * (root + root * error * (0.5 + 0.375 * error)) if is_plain else 0.0
            sums[j] += weight * row[j]
            skipped += not is_plain
    return skipped


@compiled
def sum_dense_minima(rows: Matrix, others: Matrix, out: Matrix) -> None:
    """Put the sum of the minima of row i and other row j in out[i, j]. Four rows at a time share each load."""
    last = len(rows) - 1
    for first in range(0, out.shape[1], 32):  # So many other rows stay in the cache.
        for i in range(0, len(rows), 4):
            at = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b, c, d = rows[at[0]], rows[at[1]], rows[at[2]], rows[at[3]]
            for j in range(first, min(first + 32, out.shape[1])):
                other, of_a, of_b, of_c, of_d = others[j], 0.0, 0.0, 0.0, 0.0
                for k in range(len(other)):
                    value = other[k]
                    of_a += a[k] if a[k] < value else value
                    of_b += b[k] if b[k] < value else value
                    of_c += c[k] if c[k] < value else value
                    of_d += d[k] if d[k] < value else value
                out[at[0], j], out[at[1], j], out[at[2], j], out[at[3], j] = of_a, of_b, of_c, of_d


@compiled
def sum_sparse_minima(
    entries: Vector, columns: Codes, pointers: Codes, others: Vector, rows: Codes, starts: Codes, out: Matrix
) -> None:
    """Do the same for rows in CSR, and other rows in sorted CSC. Only entries in the same column are compared."""
    for i in range(len(out)):
        sums = out[i]
        sums[:] = 0.0
        for at in range(pointers[i], pointers[i + 1]):
            value, column = entries[at], columns[at]
            for other in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                if rows[other] >= len(sums):
                    break
                sums[np.uint32(rows[other])] += min(value, others[other])


@compiled
def add_within(strip: Matrix, first: int, groups: Codes, members: Codes, starts: Codes, sums: Matrix) -> None:
    """For each grouping, add each cell of a strip whose row and column are in the same group to the sums of both.

    The strip begins at the row `first`. `members` lists each grouping's rows group by group, from its own `starts`.
    """
    for i in range(len(strip)):
        row = strip[i]
        for draw in range(len(groups)):
            group, own, total = groups[draw, first + i], sums[draw], 0.0
            for column in members[draw, starts[draw, group] : starts[draw, group + 1]]:
                if column >= len(row):
                    break
                total += row[column]
                own[column] += row[column]
            own[first + i] += total


@compiled
def sum_blocks(strip: Matrix, first: int, groups: Codes, members: Codes, starts: Codes, weights: Vector) -> Vector:
    """For each grouping, sum weight * cell over the cells of a strip whose row and column are in the same group.

    The strip begins at the row `first`. `members` lists each grouping's rows group by group, from the `starts`.
    """
    sums, stops = np.zeros(len(groups)), np.empty((len(groups), len(weights)), np.uint64)
    for draw in range(len(groups)):
        for group in range(len(weights)):
            own = members[draw, starts[group] : starts[group + 1]]
            stops[draw, group] = starts[group] + np.searchsorted(own, strip.shape[1])
    for i in range(len(strip)):
        row = strip[i]
        for draw in range(len(groups)):
            group, listed, total = groups[draw, first + i], members[draw], 0.0
            for at in range(np.uint64(starts[group]), stops[draw, group]):
                total += row[listed[at]]
            sums[draw] += weights[group] * total
    return sums
