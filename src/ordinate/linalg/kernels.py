"""The loops that NumPy and SciPy cannot fuse. numba is slow to load, so import this only for long work."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic

from ordinate.linalg.arrays import Codes, Matrix, Vector

Function = TypeVar("Function", bound=Callable[..., Any])
_LEAST, _MOST = 1e-30, 1e30
"""Well inside the range of float32."""
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "afn", "nsz"}}


def inner(function: Function) -> Function:
    """Compile a function that only other compiled ones call."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)  # type: ignore[no-any-return]


def compiled(function: Function) -> Function:
    """Compile on first use. The cache on disk only saves time, so one that cannot be used is passed over."""
    uncached = best = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # numba finds no folder that it can write to.
        best = numba.njit(cache=True, **_OPTIONS)(function)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal best
        with suppress(OSError):  # The folder is there, but its files cannot be read or written.
            return best(*arguments)
        best = uncached
        return uncached(*arguments)

    return run  # type: ignore[return-value]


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


@intrinsic  # type: ignore[untyped-decorator]
def _add_row(_: Any, target: Any, i: Any, factor: Any, source: Any, j: Any, model: Any) -> Any:
    """Do target[i] += factor * source[j] in one vector instruction, which numba does not find for so short a row.

    Both arrays are row-major and float64, and their rows are as long as the tuple `model`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = ir.VectorType(ir.DoubleType(), len(model))

        def address(array: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            return builder.gep(builder.bitcast(data, row.as_pointer()), [arguments[array + 1]])

        factors, into = row(None), address(0)
        for at in range(len(model)):
            factors = builder.insert_element(factors, arguments[2], ir.IntType(32)(at))
        product = builder.fmul(factors, builder.load(address(3), align=8))
        builder.store(builder.fadd(builder.load(into, align=8), product), into, align=8)

    return numba.void(target, numba.uint64, numba.float64, source, numba.uint64, model), generate


@compiled
def gram_times(
    entries: Vector, columns: Codes, pointers: Codes, weights: Vector, matrix: Matrix, shifts: tuple[float, ...]
) -> tuple[Matrix, Vector]:
    """Compute A'U and the column sums of U, for U = diag(weights) (A matrix - shifts). A is CSR, and is read once."""
    matrix, result = matrix.copy(), np.zeros(matrix.shape)  # numba's own arrays are aligned for vector instructions.
    scores, totals = np.empty((1, len(shifts))), np.zeros(len(shifts))
    for i in range(len(weights)):
        start, stop = np.uint64(pointers[i]), np.uint64(pointers[i + 1])
        for k in range(len(shifts)):
            scores[0, k] = -shifts[k]
        for at in range(start, stop):
            _add_row(scores, 0, entries[at], matrix, columns[at], shifts)
        for k in range(len(shifts)):
            totals[k] += weights[i] * scores[0, k]
        for at in range(start, stop):
            _add_row(result, columns[at], weights[i] * entries[at], scores, 0, shifts)
    return result, totals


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
