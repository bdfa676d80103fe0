"""Ward's tree of weighted points, in memory that is linear in their number."""

from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.threads import parallel_map

_PAIRS_PER_TILE = 2**17


@dataclass(frozen=True)
class Tree:
    """Merges from the cheapest up. A cluster goes by the position of one of its points."""

    keepers: Codes
    joiners: Codes
    costs: Vector

    def cut(self, count: int) -> Codes:
        """For each point, its cluster among `count`."""
        clusters, done = np.arange(len(self.costs) + 1), len(self.costs) + 1 - count
        clusters[self.joiners[:done]] = self.keepers[:done]
        while (clusters != (higher := clusters[clusters])).any():
            clusters = higher
        return clusters


def ward(points: Matrix, weights: Vector) -> Tree:
    """Merge at the cost |m_a - m_b|² / (1 / w_a + 1 / w_b).

    No merge makes another cheaper, so all pairs that are each other's nearest merge at once, and only the clusters
    whose nearest has merged need to look again.
    """
    means, weights, heights = points.copy(), weights.copy(), np.zeros(len(points))
    live = stale = np.arange(len(points))
    nearest, merges = live.copy(), [(live[:0], live[:0], heights[:0])]
    while len(live) > 1:
        nearest[stale] = live[_nearest(means[live], weights[live], np.searchsorted(live, stale))]
        a = live[(nearest[nearest[live]] == live) & (live < nearest[live])]
        if not len(a):  # Ties and rounding can point in a circle.
            a = live[[_costs(means, weights, live, nearest[live]).argmin()]]
        b = nearest[a]
        heights[a] = np.maximum(_costs(means, weights, a, b), np.maximum(heights[a], heights[b]))
        merges.append((a, b, heights[a]))
        weights[a] += weights[b]
        means[a] += (means[b] - means[a]) * (weights[b] / weights[a])[:, None]
        state = np.zeros(len(points), dtype=np.int8)
        state[a], state[b] = 1, 2
        live = live[state[live] < 2]
        stale = live[state[nearest[live]] > 0]
    keepers, joiners, costs = map(np.concatenate, zip(*merges, strict=True))
    order = np.argsort(costs, kind="stable")
    return Tree(keepers[order], joiners[order], costs[order])


def _costs(means: Matrix, weights: Vector, a: Codes, b: Codes) -> Vector:
    return np.asarray(((means[a] - means[b]) ** 2).sum(axis=1) / (1 / weights[a] + 1 / weights[b]))


def _nearest(means: Matrix, weights: Vector, asking: Codes) -> Codes:
    squares, ones, inverses = (means**2).sum(axis=1), np.ones(len(means)), 1 / weights
    left, right = np.column_stack([means, squares, ones])[asking], np.vstack([-2 * means.T, ones, squares])
    are_even = np.ptp(weights) == 0

    def of_tile(span: slice) -> Codes:
        costs = left[span] @ right
        if not are_even:
            costs /= inverses[asking[span], None] + inverses
        costs[np.arange(len(costs)), asking[span]] = np.inf
        return np.asarray(costs.argmin(axis=1))

    def of_tiles(span: slice) -> list[Codes]:
        return [of_tile(tile) for tile in tiles[span]]

    tiles = spans(len(asking), max(1, _PAIRS_PER_TILE // len(means)))
    return np.concatenate([found for part in parallel_map(of_tiles, spans(len(tiles), 16)) for found in part])
