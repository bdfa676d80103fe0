"""The two loops that NumPy and SciPy cannot fuse. numba is slow to load, so import this only for long work."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar

import numba
import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector

Function = TypeVar("Function", bound=Callable[..., Any])
_LEAST, _MOST = 1e-30, 1e30
"""Well inside the range of float32."""


def _compiled(function: Function) -> Function:
    """Compile on first use. The cache on disk only saves time, so one that cannot be used is passed over."""
    options: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "afn", "nsz"}}
    uncached = compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # numba finds no folder that it can write to.
        compiled = numba.njit(cache=True, **options)(function)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        with suppress(OSError):  # The folder is there, but its files cannot be read or written.
            return compiled(*arguments)
        compiled = uncached
        return uncached(*arguments)

    return run  # type: ignore[return-value]


@_compiled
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


@_compiled
def gram_times(
    entries: Vector, columns: Codes, pointers: Codes, weights: Vector, vector: Vector, shift: float
) -> tuple[Vector, float]:
    """A'u and the sum of u, for u = weights * (A vector - shift) and a CSR matrix A, which is read once."""
    result, total = np.zeros(len(vector)), 0.0
    for i in range(len(weights)):
        start, stop, score = np.uint64(pointers[i]), np.uint64(pointers[i + 1]), -shift
        for at in range(start, stop):
            score += entries[at] * vector[np.uint32(columns[at])]
        score *= weights[i]
        total += score
        for at in range(start, stop):
            result[np.uint32(columns[at])] += entries[at] * score
    return result, total
