"""The compiled loops that resampling repeats. They free the interpreter, so that draws run side by side.

numba is slow to load, so import this only for long work. The loops are written out, since array expressions take
several times as long to compile.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from ordinate.linalg.arrays import EPSILON, Codes, Mask, Matrix, Vector
from ordinate.linalg.completion import noise_variance
from ordinate.linalg.kernels import compiled, inner

_MOST_LANCZOS_STEPS = 160
_ROWS_PER_BLOCK = 256
_LONGEST_JUMP = 4.0
_noise_variance = inner(noise_variance)


@intrinsic
def _ones(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@inner
def _dot(a: Vector, b: Vector, length: int) -> float:
    total = 0.0
    for at in range(length):
        total += a[at] * b[at]
    return total


@inner
def _add(target: Vector, factor: float, vector: Vector) -> None:
    for at in range(len(vector)):
        target[at] += factor * vector[at]


@compiled
def shuffle_rows(values: Matrix, places: Codes, counts: Codes, bits: Codes) -> None:
    """Shuffle the entries of each row that lie at its first `counts` of `places`, by 32 random bits for each."""
    for row in range(len(values)):
        entries, own, keys = values[row], places[row], bits[row]
        for at in range(1, counts[row]):
            one, other = own[at], own[(np.uint64(keys[at]) * np.uint64(at + 1)) >> np.uint64(32)]
            entries[one], entries[other] = entries[other], entries[one]


@compiled
def count_pairs(codes: Codes, starts: Codes) -> Matrix:
    """Count the rows that hold each pair of categories, as the intersection of two sets with one bit a row.

    `starts` has the first category of each variable, and then the number of categories.
    """
    width, length = starts[-1], (codes.shape[1] + 255) // 256 * 32
    sets, packed = np.zeros((length // 8, width + 32), np.uint64), np.empty(length, np.uint8)
    words = packed.view(np.uint64)
    for variable in range(len(codes)):
        for level in range(starts[variable + 1] - starts[variable]):
            for at in range(length):
                packed[at] = 0
            for bit in range(
                8
            ):  # The order of the rows is of no account, so a run of them shares one bit of each byte.
                run, flag = codes[variable, bit * length : (bit + 1) * length], np.uint8(1 << bit)
                for at in range(len(run)):
                    packed[at] |= flag if run[at] == np.int8(level) else np.uint8(0)
            for word in range(len(words)):
                sets[word, starts[variable] + level] = words[word]
    counts, shared = np.empty((width, width)), np.zeros(width + 32, np.uint64)
    for one in range(width):
        for word in range(0, len(sets), 4):
            a, b, c, d = sets[word], sets[word + 1], sets[word + 2], sets[word + 3]
            of_a, of_b, of_c, of_d = a[one], b[one], c[one], d[one]
            for at in range(one // 32 * 32 + 32):
                shared[at] += _ones(of_a & a[at]) + _ones(of_b & b[at]) + _ones(of_c & c[at]) + _ones(of_d & d[at])
        for at in range(one + 1):
            counts[one, at] = counts[at, one] = shared[at]
        for at in range(len(shared)):
            shared[at] = 0
    return counts


@compiled
def weigh_levels(codes: Codes, starts: Codes, weights: Vector) -> Vector:
    """Sum the weights of the rows that hold each category."""
    sums = np.empty(starts[-1])
    for variable in range(len(codes)):
        for level in range(starts[variable + 1] - starts[variable]):
            own, total = codes[variable], 0.0
            for row in range(len(weights)):
                total += weights[row] * (own[row] == np.int8(level))
            sums[starts[variable] + level] = total
    return sums


@compiled
def weigh_pairs(codes: Codes, starts: Codes, weights: Vector, numbers: Matrix) -> tuple[Matrix, Matrix]:
    """Sum the weights of the rows that hold each pair of categories, and the weighted numbers of each category.

    The variables are crossed two by two, so that one pass over the rows serves four pairs of them.
    """
    count, height, width = (len(codes) + 1) // 2, len(weights), starts[-1]
    sums, by_level = np.zeros((width + 1, width + 1)), np.zeros((width, numbers.shape[1]))
    crossed, ends = np.empty((count, height), np.uint8), np.full(2 * count + 1, width + 1)
    for variable in range(len(starts)):  # A last variable that is alone is crossed with one spare category.
        ends[variable] = starts[variable]
    largest = 0
    for a in range(count):
        inside, factor = ends[2 * a + 2] - ends[2 * a + 1], 2 * a + 1 < len(codes)
        left, right, both = codes[2 * a], codes[2 * a + factor], crossed[a]
        for row in range(height):
            both[row] = left[row] * inside + right[row] * factor
        largest = max(largest, (ends[2 * a + 1] - ends[2 * a]) * inside)
    cells, halves = np.zeros(largest**2), np.zeros((width + 1, largest))
    for a in range(count):
        for b in range(a + 1):
            a0, a1, a2, b0, b1, b2 = (
                ends[2 * a],
                ends[2 * a + 1],
                ends[2 * a + 2],
                ends[2 * b],
                ends[2 * b + 1],
                ends[2 * b + 2],
            )
            size, of_a, of_b, at = (b1 - b0) * (b2 - b1), crossed[a], crossed[b], 0
            for row in range(height):
                cells[np.uint64(of_a[row] * size + of_b[row])] += weights[row]
            for one in range(a0, a1):
                for other in range(a1, a2):
                    for level in range(size):
                        cell = np.uint64(at + level)
                        halves[one, level] += cells[cell]
                        halves[other, level] += cells[cell]
                        cells[cell] = 0.0
                    at += size
            for category in range(a0, a2):
                half, total, level = halves[category], sums[category], np.uint64(0)
                for one in range(b0, b1):
                    for other in range(b1, b2):
                        total[np.uint64(one)] += half[level]
                        total[np.uint64(other)] += half[level]
                        half[level] = 0.0
                        level += np.uint64(1)
    square = np.empty((width, width))
    for one in range(width):
        for other in range(one + 1):
            square[one, other] = square[other, one] = sums[one, other]
    for row in range(height if numbers.shape[1] else 0):
        for variable in range(len(codes)):
            category, weight = np.uint64(starts[variable] + codes[variable, row]), weights[row]
            for at in range(numbers.shape[1]):
                by_level[category, at] += weight * numbers[row, at]
    return square, by_level


@inner
def _ritz_pairs(diagonal: Vector, beside: Vector, size: int, precision: float, values: Vector, mixes: Matrix) -> None:
    """Find the leading eigenpairs of a tridiagonal matrix by bisection, to a `precision` relative to its norm.

    A converged vector falls off towards its end, so the pivots that give it are stable from the end backwards.
    """
    norm, count = 1e-300, len(values)
    for at in range(size):
        norm = max(norm, abs(diagonal[at]) + 2 * beside[at])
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
        length = np.sqrt(_dot(mix, mix, size))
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
        share = _dot(vector, basis[at], width)
        _add(vector, -share, basis[at])
        overlap += share * (at == known - 1)
    length = np.sqrt(_dot(vector, vector, width))
    for at in range(width):
        vector[at] /= length
    return overlap, length


@inner
def _lanczos(
    matrix: Matrix,
    scale: Vector,
    start: Vector,
    found: Matrix,
    most: int,
    tolerance: float,
    values: Vector,
    vectors: Matrix,
) -> int:
    width, count, locked, live = len(scale), len(values), len(found), 0
    basis, scaled = np.empty((locked + most + 1, width)), np.empty(width)
    diagonal, beside, mixes = np.empty(most), np.empty(most), np.empty((count, most))
    for at in range(width):
        basis[locked, at], live = start[at] * (scale[at] != 0), live + (scale[at] != 0)
        for pair in range(locked):
            basis[pair, at] = found[pair, at]
    # The vectors stay at right angles by themselves until a first pair has converged.
    most, is_thorough, norm = min(most, live - locked), count + locked > 1, 0.0
    _extend(basis, locked, True)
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
                    _add(vectors[pair], mixes[pair, step], basis[locked + step])
        if is_done or is_last:
            return size * is_done
    return 0


@compiled
def leading_pairs(
    matrix: Matrix, scale: Vector, starts: Matrix, tolerance: float, values: Vector, vectors: Matrix
) -> bool:
    """Put the leading eigenpairs of diag(scale) matrix diag(scale) in `values` and the rows of `vectors`.

    This is Lanczos's iteration from the first of two random `starts`. A short run from the second looks for a missed
    direction of a repeated eigenvalue. The answer is False if it finds one, or if the first run does not converge.
    """
    steps = _lanczos(matrix, scale, starts[0], vectors[:0], np.int64(_MOST_LANCZOS_STEPS), tolerance, values, vectors)
    if not steps or len(values) == 1:
        return steps > 0
    other = np.empty(1)
    _lanczos(matrix, scale, starts[1], vectors, max(8, steps // 3), 0.0, other, np.empty((1, len(scale))))
    return bool(other[0] < values[-1])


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
            _add(scores[a], -_dot(inward[a], shift, width), own_roots[: len(block)])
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
    steps, image, residual = min(width, _MOST_LANCZOS_STEPS), np.zeros((width + 1, width)), np.zeros((width + 1, width))
    for step in range(most):
        first, beyond, change = moments[width], 0.0, 0.0
        for i in range(width):
            for j in range(width):
                matrix[i, j] = moments[i, j] - first[i] * first[j]
            if active[i]:
                scale[i] = matrix[i, i] ** -0.5 if standardizes else 1.0
                beyond += matrix[i, i] * scale[i] ** 2
        if not (
            beyond < np.inf and _lanczos(matrix, scale, probe, vectors[:0], steps, tolerance / 10, values, vectors)
        ):
            break
        for a in range(count):
            beyond -= values[a]
        noise = min(values[count], _noise_variance(beyond, size, live, count))
        if not 1e-10 * values[0] < noise < values[count - 1] * (1 - 1e-9):
            break
        fit = np.zeros(width)
        for a in range(count):
            penalties[a] = noise / (values[a] - noise)
            _add(fit, _dot(probe, vectors[a], width) / (1 + penalties[a]), vectors[a])
        for j in range(width):
            change = max(change, abs(fit[j] - state[j]), abs(first[j] - shift[j]) * scale[j] / np.sqrt(values[0]))
        if change < tolerance:
            return moments, step
        state, shift = fit, first
        moments = _jump(moments, _refilled(gaps, shift, scale, vectors, penalties), image, residual, scale, step > 1)
    return moments, 0
