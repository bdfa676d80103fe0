"""Compiled loops over the pairs of rows on a map, for neighbourhood components."""

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.kernels.compiler import compiled

_LOG2_E, _LN_2 = np.float32(np.log2(np.e)), np.float32(np.log(2))
_SERIES = tuple(np.float32(1 / factorial) for factorial in (120, 24, 6, 2, 1, 1))
_ROUNDER = np.float32(2**23 + 2**22 + 127)
"""Adding this leaves a small number's nearest integer, with the bias of an exponent, in the last bits of the sum."""
_FARTHEST = np.float32(40)
"""Beyond this squared distance a neighbour counts for nothing, which also keeps slow subnormal numbers away."""
_LEAST_TOTAL = np.float32(1e-9)
_ZERO = np.float32(0)


@compiled
def soft_neighbours(places: Matrix, weights: Vector, units: Codes, starts: Codes, floor: float) -> tuple[float, Matrix]:
    """Compute f = sum of w_i log(p_i + floor), and half its gradient with respect to the places.

    Row i picks row j of another unit with a chance P_ij that is proportional to w_j exp(-|y_i - y_j|²), and p_i is the
    sum of P_ij over its own class. The half gradient is L Y, for the Laplacian L of the pair weights
    w_i P_ij (p_i - [same class]) / (p_i + floor).

    `places` has one row an axis, in an even number, and is float32 as `weights` are. The classes begin at `starts`.
    No matrix of pairs is held: each row's pairs stay in the fastest cache.
    """
    axes, count = places.shape
    gradient, objective = np.zeros_like(places), 0.0
    squared, pulls = np.empty(count, np.float32), np.empty(count, np.float32)
    for group in range(len(starts) - 1):
        first, last = np.uint64(starts[group]), np.uint64(starts[group + 1])
        for i in range(first, last):
            for axis in range(0, axes, 2):
                x, y, at_x, at_y = places[axis], places[axis + 1], places[axis, i], places[axis + 1, i]
                for j in range(count):
                    squared[j] = (squared[j] if axis else _ZERO) + (x[j] - at_x) ** 2 + (y[j] - at_y) ** 2

            unit, nearest, total = units[i], _ZERO, _ZERO
            for is_retry in range(2):
                if is_retry:  # The row lies far from all others, so its distances are taken from the nearest one's.
                    nearest = np.float32(np.inf)
                    for j in range(count):
                        nearest = min(nearest, squared[j]) if units[j] != unit else nearest
                total = _ZERO
                for j in range(count):
                    # exp(-d) is 2^k exp(r), with a short series for the small rest r. Unlike exp, this is vectorised.
                    power = (nearest - squared[j]) * _LOG2_E
                    whole = np.rint(power)
                    rest, series = (power - whole) * _LN_2, _SERIES[0]
                    for term in _SERIES[1:]:
                        series = series * rest + term
                    scale = np.int32(np.float32(whole + _ROUNDER).view(np.int32) << 23).view(np.float32)
                    pull = weights[j] * series * scale
                    pulls[j] = pull if (squared[j] - nearest < _FARTHEST) & (units[j] != unit) else _ZERO
                    total += pulls[j]
                if total > _LEAST_TOTAL:
                    break
            if total == 0:
                continue

            own = _ZERO
            for j in range(first, last):
                own += pulls[j]
            share = own / total
            objective += weights[i] * np.log(share + floor)
            factor = weights[i] / (total * (share + floor))
            inside, outside = np.float32(factor * (share - 1)), np.float32(factor * share)
            for axis in range(0, axes, 2):
                x, y, at_x, at_y = places[axis], places[axis + 1], places[axis, i], places[axis + 1, i]
                along_x, along_y, sum_x, sum_y = gradient[axis], gradient[axis + 1], _ZERO, _ZERO
                for j in range(count):
                    weight = pulls[j] * (inside if np.uint32(j - first) < np.uint32(last - first) else outside)
                    push_x, push_y = weight * (x[j] - at_x), weight * (y[j] - at_y)
                    along_x[j] += push_x
                    along_y[j] += push_y
                    sum_x += push_x
                    sum_y += push_y
                along_x[i] -= sum_x
                along_y[i] -= sum_y
    return objective, gradient


@compiled
def nearest_classes(reference: Matrix, classes: Codes, judged: Matrix, count: int) -> Codes:
    """Give each judged row the commonest class of its `count` nearest reference rows. A tie goes to the nearest.

    The reference rows are sorted by their first column, so the search stops once that alone puts them too far away.
    """
    guesses, firsts = np.empty(len(judged), classes.dtype), reference[:, 0].copy()
    distances, found = np.empty(count), np.empty(count, classes.dtype)
    for i in range(len(judged)):
        distances[:] = np.inf
        middle = np.searchsorted(firsts, judged[i, 0])
        left, right = middle - 1, middle
        while left >= 0 or right < len(firsts):
            goes_left = right == len(firsts) or (left >= 0 and middle - left <= right - middle)
            j = left if goes_left else right
            squared = (firsts[j] - judged[i, 0]) ** 2
            if goes_left:
                left = j - 1 if squared < distances[-1] else -1
            else:
                right = j + 1 if squared < distances[-1] else len(firsts)
            for axis in range(1, reference.shape[1]):
                squared += (reference[j, axis] - judged[i, axis]) ** 2
            if squared < distances[-1]:
                at = count - 1
                while at and distances[at - 1] > squared:
                    distances[at], found[at] = distances[at - 1], found[at - 1]
                    at -= 1
                distances[at], found[at] = squared, classes[j]
        most = 0
        for candidate in found:
            votes = 0
            for other in found:
                votes += other == candidate
            if votes > most:
                most, guesses[i] = votes, candidate
    return guesses
