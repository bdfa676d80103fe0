"""Compiled loops that impute one draw. They are written out, since array expressions take far longer to compile."""

import numpy as np

from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector
from ordinate.linalg.completion import noise_variance
from ordinate.linalg.kernels.compiler import compiled, inner
from ordinate.linalg.kernels.eigen import MOST_LANCZOS_STEPS, add_to, dot, lanczos

_ROWS_PER_BLOCK = 256
_LONGEST_JUMP = 4.0
_noise_variance = inner(noise_variance)


@compiled
def split_gaps(values: Matrix, weights: Vector, roots: Vector, offsets: Matrix) -> tuple[Vector, Codes, Codes]:
    """Give the means of the values that are not NaN, and the rows and columns of those that are.

    `offsets` gets each row less those means, times the root of its weight, with zeros in its gaps.
    """
    height, width = values.shape
    anchor, means, masses, count = np.zeros(width), np.zeros(width), np.zeros(width), 0
    for column in range(width):  # Sums about one of its values give a constant column its mean exactly.
        for row in range(height):
            if not np.isnan(values[row, column]):
                anchor[column] = values[row, column]
                break
    for row in range(height):
        own, weight = values[row], weights[row]
        for column in range(width):
            is_gap = np.isnan(own[column])
            means[column] += 0.0 if is_gap else weight * (own[column] - anchor[column])
            masses[column] += 0.0 if is_gap else weight
            count += is_gap
    for column in range(width):
        means[column] = anchor[column] + means[column] / masses[column]
    rows, columns, at = np.empty(count + 1, np.uint32), np.empty(count + 1, np.uint32), np.uint64(0)
    for row in range(height):
        own, out, root = values[row], offsets[row], roots[row]
        for column in range(width):
            out[column] = 0.0 if np.isnan(own[column]) else root * (own[column] - means[column])
        for column in range(width):
            rows[at], columns[at] = row, column
            at += np.uint64(np.isnan(own[column]))
    return means, rows[:count], columns[:count]


Gaps = tuple[Matrix, Vector, Codes, Codes, Matrix]
"""The offsets, roots, rows and columns of `split_gaps`, and the second moments of those offsets above their first."""


@inner
def _solve_each(systems: Matrix, sides: Matrix) -> None:
    """Solve small positive definite systems in place, from their upper halves. They run along the last axis."""
    count, height = sides.shape
    for a in range(count):
        for b in range(a + 1, count):
            for c in range(b, count + 1):
                target, source = (systems[b, c], systems[a, c]) if c < count else (sides[b], sides[a])
                for row in range(height):
                    target[row] -= systems[a, b, row] / systems[a, a, row] * source[row]
    for a in range(count - 1, -1, -1):
        for b in range(a + 1, count):
            for row in range(height):
                sides[a, row] -= systems[a, b, row] * sides[b, row]
        for row in range(height):
            sides[a, row] /= systems[a, a, row]


@inner
def _refilled(gaps: Gaps, shift: Vector, scale: Vector, vectors: Matrix, penalties: Vector) -> Matrix:
    offsets, roots, rows, columns, known = gaps
    (height, width), count = offsets.shape, len(penalties)
    moments, cross, fills = known.copy(), np.zeros((width, width)), np.empty(_ROWS_PER_BLOCK * width)
    inward, outward = np.empty((count, width)), np.empty((count, width))
    scores, systems = np.zeros((count, _ROWS_PER_BLOCK)), np.empty((count, count, _ROWS_PER_BLOCK))
    for a in range(count):
        for j in range(width):
            inward[a, j], outward[a, j] = vectors[a, j] * scale[j], vectors[a, j] / scale[j] if scale[j] else 0.0
    stop = 0
    for top in range(0, height, _ROWS_PER_BLOCK):
        block, own_roots, start = offsets[top : top + _ROWS_PER_BLOCK], roots[top:], stop
        while stop < len(rows) and rows[stop] < top + len(block):
            stop += 1
        down, across, base = rows[start:stop], columns[start:stop], np.uint64(top)
        for a in range(count):
            np.dot(block, inward[a], scores[a, : len(block)])
            add_to(scores[a], -dot(inward[a], shift, width), own_roots[: len(block)])
            for at in range(len(down)):
                scores[a, down[at] - base] += roots[down[at]] * shift[across[at]] * inward[a, across[at]]
            for b in range(a, count):
                system = systems[a, b]
                for row in range(_ROWS_PER_BLOCK):
                    system[row] = 1 + penalties[a] if a == b else 0.0
                for at in range(len(down)):
                    system[down[at] - base] -= vectors[a, across[at]] * vectors[b, across[at]]
        _solve_each(systems, scores)
        for at in range(len(down)):
            fills[at] = roots[down[at]] * shift[across[at]]
        for a in range(count):
            for at in range(len(down)):
                fills[at] += scores[a, down[at] - base] * outward[a, across[at]]
        # With the fills F, (X + F)'(X + F) is X'X plus F'(X + F / 2) and its transpose.
        for at in range(len(down)):
            offsets[down[at], across[at]] = fills[at] / 2
            moments[width, across[at]] += roots[down[at]] * fills[at]
        for at in range(len(down)):
            row, column, fill = down[at], across[at], fills[at]
            for j in range(width):
                cross[column, j] += fill * offsets[row, j]
        for at in range(len(down)):
            offsets[down[at], across[at]] = 0.0
    for i in range(width):
        for j in range(width):
            moments[i, j] += cross[i, j] + cross[j, i]
    return moments


@compiled
def refilled(gaps: Gaps, shift: Vector, scale: Vector, vectors: Matrix, penalties: Vector) -> Matrix:
    """Give the moments of the rows under an `Imputer`, whose centre is the means plus `shift`. Its vectors are rows."""
    return _refilled(gaps, shift, scale, vectors, penalties)


@inner
def _jump(point: Matrix, image: Matrix, last_image: Matrix, last_residual: Matrix, scale: Vector, may: bool) -> Matrix:
    """Go on from the mix of this image and the last whose residuals cancel best, as `Anderson` does with more of them.

    The last image and residual are replaced by these.
    """
    along, length, width = 0.0, 0.0, len(scale)
    for i in range(width + 1):
        for j in range(width):
            residual = image[i, j] - point[i, j]
            change, metric = residual - last_residual[i, j], (scale[i] * scale[j]) ** 2 if i < width else 0.0
            along, length = along - residual * change * metric, length + change**2 * metric
            last_residual[i, j] = residual
    # Steps that shrink by the ratio r have r / (1 - r) of the last still to go. Steps that grow get no jump.
    share = min(along / length, _LONGEST_JUMP) if may and along > 0 else 0.0
    for i in range(width + 1):
        for j in range(width):
            image[i, j], last_image[i, j] = image[i, j] + share * (image[i, j] - last_image[i, j]), image[i, j]
    return image


@compiled
def settled(
    gaps: Gaps, active: Mask, standardizes: bool, count: int, size: float, probe: Vector, tolerance: float, most: int
) -> tuple[Matrix, int]:
    """Impute numbers from `count` axes as `Imputation` does, and give the moments and the steps that it took.

    The rows stand for `size` individuals, and their weights sum to 1. A hard case gets 0 for its steps.
    """
    moments, width, live = gaps[4], len(active), 0
    for j in range(width):
        live += active[j]
    matrix, scale, shift, state = np.empty((width, width)), np.zeros(width), np.zeros(width), np.full(width, np.inf)
    values, vectors, penalties = np.empty(count + 1), np.empty((count + 1, width)), np.empty(count)
    steps, image, residual = min(width, MOST_LANCZOS_STEPS), np.zeros((width + 1, width)), np.zeros((width + 1, width))
    for step in range(most):
        first, beyond, change = moments[width], 0.0, 0.0
        for i in range(width):
            for j in range(width):
                matrix[i, j] = moments[i, j] - first[i] * first[j]
            if active[i]:
                scale[i] = matrix[i, i] ** -0.5 if standardizes else 1.0
                beyond += matrix[i, i] * scale[i] ** 2
        if not (beyond < np.inf and lanczos(matrix, scale, probe, vectors[:0], steps, tolerance / 10, values, vectors)):
            break
        for a in range(count):
            beyond -= values[a]
        noise = min(values[count], _noise_variance(beyond, size, live, count))
        if not 1e-10 * values[0] < noise < values[count - 1] * (1 - 1e-9):
            break
        fit = np.zeros(width)
        for a in range(count):
            penalties[a] = noise / (values[a] - noise)
            add_to(fit, dot(probe, vectors[a], width) / (1 + penalties[a]), vectors[a])
        for j in range(width):
            change = max(change, abs(fit[j] - state[j]), abs(first[j] - shift[j]) * scale[j] / np.sqrt(values[0]))
        if change < tolerance:
            return moments, step
        state, shift = fit, first
        moments = _jump(moments, _refilled(gaps, shift, scale, vectors, penalties), image, residual, scale, step > 1)
    return moments, 0
