"""The scatter of listed or randomly drawn pairs, summed from their differences."""

from collections.abc import Callable

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.moments import weighted_square
from ordinate.linalg.threads import parallel_map, parallel_sum
from ordinate.pairs.scaled_rows import ScaledRows
from ordinate.progress import progress

REPLICATES = 20
_PAIRS_PER_DRAW = 2**18

WeighPairs = Callable[[Codes, Codes, Vector], Vector]
"""From two lists of rows and their squared distances to the weights of those pairs."""


def edge_scatter(scaled: ScaledRows, i: Codes, j: Codes, weights: Vector) -> Matrix:
    """The sum of w (x_i - x_j)(x_i - x_j)' over the listed pairs."""
    blocks = scaled.pair_blocks(len(weights))
    return parallel_sum(lambda span: _scatter(scaled, i[span], j[span], lambda *_: weights[span]), blocks)


def squared_distances(scaled: ScaledRows, i: Codes, j: Codes) -> Vector:
    return np.concatenate([_squared_norms(scaled.differences(i[span], j[span])) for span in scaled.pair_blocks(len(i))])


def pair_count(scaled: ScaledRows) -> int:
    rows = len(scaled.table)
    return rows * (rows - 1) // 2 if scaled.split is None else scaled.split * (rows - scaled.split)


def sampled_scatters(scaled: ScaledRows, weigh: WeighPairs, budget: int, random: np.random.Generator) -> list[Matrix]:
    """Independent unbiased estimates of the sum over all pairs, from `budget` pairs between them."""
    draws = budget // REPLICATES

    def estimate(stream: np.random.Generator) -> Matrix:
        total = np.zeros((len(scaled.scale), len(scaled.scale)))
        for batch in spans(draws, _PAIRS_PER_DRAW):
            i, j = _random_pairs(scaled, batch.stop - batch.start, stream)
            for span in scaled.pair_blocks(len(i)):
                total += _scatter(scaled, i[span], j[span], weigh)
        return total * (pair_count(scaled) / draws)

    return list(progress("Sampling pairs", parallel_map(estimate, random.spawn(REPLICATES)), REPLICATES))


def _random_pairs(scaled: ScaledRows, count: int, random: np.random.Generator) -> tuple[Codes, Codes]:
    rows = len(scaled.table)
    # One side in order halves the cache misses, and leaves the pairs as random as they were.
    i = np.sort(random.integers(scaled.split or rows, size=count))
    if scaled.split is None:
        return i, (i + random.integers(1, rows, size=count)) % rows
    return i, random.integers(scaled.split, rows, size=count)


def _scatter(scaled: ScaledRows, i: Codes, j: Codes, weigh: WeighPairs) -> Matrix:
    differences = scaled.differences(i, j)
    squared = _squared_norms(differences)
    weights = np.where(squared > 0, weigh(i, j, squared.copy()), 0.0)
    if scaled.weights is not None:
        weights *= scaled.weights[i] * scaled.weights[j]
    return weighted_square(differences, weights)


def _squared_norms(rows: Matrix) -> Vector:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
