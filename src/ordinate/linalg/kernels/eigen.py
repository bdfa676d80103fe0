"""Lanczos's iteration on a small stored matrix, compiled whole, so that several threads can run it side by side."""

import numpy as np

from ordinate.linalg.arrays import EPSILON, Matrix, Vector
from ordinate.linalg.kernels.compiler import compiled, inner

MOST_LANCZOS_STEPS = 160


@inner
def dot(a: Vector, b: Vector, length: int) -> float:
    total = 0.0
    for at in range(length):
        total += a[at] * b[at]
    return total


@inner
def add_to(target: Vector, factor: float, vector: Vector) -> None:
    for at in range(len(vector)):
        target[at] += factor * vector[at]


@inner
def _ritz_pairs(diagonal: Vector, beside: Vector, size: int, precision: float, values: Vector, mixes: Matrix) -> None:
    """Find the leading eigenpairs of a tridiagonal matrix by bisection, to a `precision` relative to its norm.

    A converged vector falls off towards its end, so the pivots that give it are stable from the end backwards.
    """
    norm, count = 1e-300, len(values)
    for at in range(size):
        norm = max(norm, abs(diagonal[at]) + beside[at] + beside[max(at - 1, 0)])
    pivots, above, step = np.empty((size + 1, count)), np.empty(count), norm
    for pair in range(count):
        values[pair], pivots[size, pair] = 0.0, np.inf
    while step > norm * precision:
        step /= 2
        for pair in range(count):
            above[pair] = 0
        for at in range(size - 1, -1, -1):
            for pair in range(count):
                pivots[at, pair] = values[pair] - diagonal[at] - beside[at] ** 2 / pivots[at + 1, pair]
                above[pair] += pivots[at, pair] < 0
        for pair in range(count):
            values[pair] += step if above[pair] > pair else -step
    for pair in range(count):
        mix = mixes[pair]
        mix[0] = 1.0
        for at in range(1, size):
            mix[at] = mix[at - 1] * beside[at - 1] / pivots[at, pair]
        length = np.sqrt(dot(mix, mix, size))
        for at in range(size):
            mix[at] /= length


@inner
def _extend(basis: Matrix, known: int, is_thorough: bool) -> tuple[float, float]:
    """Make the next row a unit vector at right angles to the last two `known` ones and then, if thorough, to all.

    Give its overlap with the last, and the length that was left.
    """
    vector, width, overlap = basis[known], basis.shape[1], 0.0
    for back in range(-min(known, 2), known * is_thorough):
        at = known + back if back < 0 else back
        share = dot(vector, basis[at], width)
        add_to(vector, -share, basis[at])
        overlap += share * (at == known - 1)
    length = np.sqrt(dot(vector, vector, width))
    for at in range(width):
        vector[at] /= length
    return overlap, length


@inner
def lanczos(
    matrix: Matrix,
    scale: Vector,
    start: Vector,
    found: Matrix,
    most: int,
    tolerance: float,
    values: Vector,
    vectors: Matrix,
) -> int:
    """Find the leading pairs beside the `found` vectors, and give the steps that it took, or 0 for no success."""
    width, count, locked, live = len(scale), len(values), len(found), 0
    basis, scaled = np.empty((locked + most + 1, width)), np.empty(width)
    diagonal, beside, mixes = np.empty(most), np.empty(most), np.empty((count, most))
    for at in range(width):
        basis[locked, at], live = start[at] * (scale[at] != 0), live + (scale[at] != 0)
        for pair in range(locked):
            basis[pair, at] = found[pair, at]
    # The vectors stay at right angles by themselves until a first pair has converged.
    most, is_thorough, norm = min(most, live - locked), count + locked > 1, 0.0
    _extend(basis, locked, is_thorough)
    for size in range(1, most + 1):
        last, image = basis[locked + size - 1], basis[locked + size]
        for at in range(width):
            scaled[at] = last[at] * scale[at]
        np.dot(matrix, scaled, image)
        for at in range(width):
            image[at] *= scale[at]
        diagonal[size - 1], rest = _extend(basis, locked + size, is_thorough)
        beside[size - 1], norm = rest, max(norm, abs(diagonal[size - 1]) + rest)
        is_last = size == most or not rest > 1e-13 * norm
        if size < count or not (is_last or (size % 6 == 0 and size >= 8 + 2 * count)):
            if is_last:
                break
            continue
        for precision in (1e-6, EPSILON / 4):
            _ritz_pairs(diagonal, beside, size, precision, values, mixes)
            is_done = True
            for pair in range(count):
                is_done &= abs(rest * mixes[pair, size - 1]) <= tolerance * abs(values[pair]) + 1e-14 * norm
            if not (is_done or is_last):
                break
        if is_done:
            for pair in range(count):
                for at in range(width):
                    vectors[pair, at] = 0.0
                for step in range(size):
                    add_to(vectors[pair], mixes[pair, step], basis[locked + step])
                # Equal eigenvalues share their pivots, and so would get the same vector.
                is_done &= abs(_extend(vectors, pair, is_thorough)[1] - 1) < 1e-12 or not is_thorough
            return size * is_done
        if is_last:
            break
    return 0


@compiled
def leading_pairs(
    matrix: Matrix, scale: Vector, starts: Matrix, tolerance: float, values: Vector, vectors: Matrix
) -> bool:
    """Put the leading eigenpairs of diag(scale) matrix diag(scale) in `values` and the rows of `vectors`.

    This is Lanczos's iteration from the first of two random `starts`. A short run from the second looks for a missed
    direction of a repeated eigenvalue. The answer is False if it finds one, or if the first run does not converge.
    """
    steps = lanczos(
        matrix, scale, starts[0], vectors[:0], min(len(scale), MOST_LANCZOS_STEPS), tolerance, values, vectors
    )
    if not steps or len(values) == 1:
        return steps > 0
    other = np.empty(1)
    lanczos(matrix, scale, starts[1], vectors, max(8, steps // 3), 0.0, other, np.empty((1, len(scale))))
    return bool(other[0] < values[-1])
