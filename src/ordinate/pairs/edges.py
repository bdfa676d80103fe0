"""The scatter of listed or randomly drawn pairs, summed from their differences."""

from collections.abc import Callable

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.moments import weighted_square
from ordinate.linalg.threads import parallel_map, parallel_sum
from ordinate.pairs.cloud import Cloud
from ordinate.progress import progress

REPLICATES = 20
_PAIRS_PER_DRAW = 2**18

WeighPairs = Callable[[Codes, Codes, Vector], Vector]
"""From two lists of rows and their squared distances to the weights of those pairs."""


def edge_scatter(cloud: Cloud, i: Codes, j: Codes, weights: Vector) -> Matrix:
    """The sum of w (x_i - x_j)(x_i - x_j)' over the listed pairs."""
    blocks = cloud.pair_blocks(len(weights))
    return parallel_sum(lambda span: _scatter(cloud, i[span], j[span], lambda *_: weights[span]), blocks)


def squared_gaps(cloud: Cloud, i: Codes, j: Codes) -> Vector:
    return np.concatenate([_squared_norms(cloud.differences(i[span], j[span])) for span in cloud.pair_blocks(len(i))])


def pair_count(cloud: Cloud) -> int:
    rows = len(cloud.table)
    return rows * (rows - 1) // 2 if cloud.split is None else cloud.split * (rows - cloud.split)


def sampled_scatters(cloud: Cloud, weigh: WeighPairs, budget: int, random: np.random.Generator) -> list[Matrix]:
    """Independent unbiased estimates of the sum over all pairs, from `budget` pairs between them."""
    draws = budget // REPLICATES

    def estimate(stream: np.random.Generator) -> Matrix:
        total = np.zeros((len(cloud.scale), len(cloud.scale)))
        for batch in spans(draws, _PAIRS_PER_DRAW):
            i, j = _random_pairs(cloud, batch.stop - batch.start, stream)
            for span in cloud.pair_blocks(len(i)):
                total += _scatter(cloud, i[span], j[span], weigh)
        return total * (pair_count(cloud) / draws)

    return list(progress("Sampling pairs", parallel_map(estimate, random.spawn(REPLICATES)), REPLICATES))


def _random_pairs(cloud: Cloud, count: int, random: np.random.Generator) -> tuple[Codes, Codes]:
    rows = len(cloud.table)
    # One side in order halves the cache misses, and leaves the pairs as random as they were.
    i = np.sort(random.integers(cloud.split or rows, size=count))
    if cloud.split is None:
        return i, (i + random.integers(1, rows, size=count)) % rows
    return i, random.integers(cloud.split, rows, size=count)


def _scatter(cloud: Cloud, i: Codes, j: Codes, weigh: WeighPairs) -> Matrix:
    gaps = cloud.differences(i, j)
    squared = _squared_norms(gaps)
    weights = np.where(squared > 0, weigh(i, j, squared.copy()), 0.0)
    if cloud.weights is not None:
        weights *= cloud.weights[i] * cloud.weights[j]
    return weighted_square(gaps, weights)


def _squared_norms(rows: Matrix) -> Vector:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
