"""Compiled loops that shuffle and count the answers of one draw. Unsigned indices spare checks for negative ones."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.kernels.compiler import compiled


@intrinsic  # type: ignore[untyped-decorator]
def _ones(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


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
            # The order of the rows is of no account, so a run of them shares one bit of each byte.
            for bit in range(8):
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
            middle, stop = ends[2 * b + 1], ends[2 * b + 2]
            size, of_a, of_b, at = (middle - ends[2 * b]) * (stop - middle), crossed[a], crossed[b], 0
            for row in range(height):
                cells[np.uint64(of_a[row] * size + of_b[row])] += weights[row]
            # Each crossed level adds to its two categories: first down the table, and then across it.
            for one in range(ends[2 * a], ends[2 * a + 1]):
                for other in range(ends[2 * a + 1], ends[2 * a + 2]):
                    for level in range(size):
                        cell = np.uint64(at + level)
                        halves[one, level] += cells[cell]
                        halves[other, level] += cells[cell]
                        cells[cell] = 0.0
                    at += size
            for category in range(ends[2 * a], ends[2 * a + 2]):
                half, total, cell = halves[category], sums[category], np.uint64(0)
                for one in range(ends[2 * b], middle):
                    for other in range(middle, stop):
                        total[np.uint64(one)] += half[cell]
                        total[np.uint64(other)] += half[cell]
                        half[cell], cell = 0.0, cell + np.uint64(1)
    square = np.empty((width, width))
    for one in range(width):
        for other in range(one + 1):
            square[one, other] = square[other, one] = sums[one, other]
    for row in range(height if numbers.shape[1] else 0):
        for variable in range(len(codes)):
            place, weight = np.uint64(starts[variable] + codes[variable, row]), weights[row]
            for at in range(numbers.shape[1]):
                by_level[place, at] += weight * numbers[row, at]
    return square, by_level
