"""k-means of weighted points."""

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.threads import parallel_map

_PAIRS_PER_TILE = 2**18
_MOST_STEPS = 2_000
_WINDOW = 512
_TIED = 1 + 1e-12
"""Costs within this factor are equal, so that rounding never chooses between them."""


def nearest_centres(points: Matrix, centres: Matrix) -> Codes:
    right = np.vstack([centres.T, -(centres**2).sum(axis=1) / 2])

    def of_tile(span: slice) -> Codes:
        return np.asarray((np.column_stack([points[span], np.ones(span.stop - span.start)]) @ right).argmax(axis=1))

    return np.concatenate(list(parallel_map(of_tile, spans(len(points), _PAIRS_PER_TILE // len(centres)))))


def cluster_sums(points: Matrix, weights: Vector, labels: Codes, count: int) -> tuple[Matrix, Vector]:
    """Each cluster's weighted sum, and its weight."""
    sums = [np.bincount(labels, weights * axis, count) for axis in points.T]
    return np.column_stack(sums), np.bincount(labels, weights, count)


def lloyd(points: Matrix, weights: Vector, labels: Codes, repeats: Vector, settled: float = 0) -> Codes:
    """Move each point to its nearest mean until at most `settled` would move, or a cluster would be left empty.

    A point counts `repeats` times. It looks again only once the means have gone far enough to matter, as in Hamerly's
    method.
    """
    labels, count = labels.copy(), labels.max() + 1
    (sums, masses), sizes = cluster_sums(points, weights, labels, count), np.bincount(labels)
    centres, travelled, safe_until = sums / masses[:, None], 0.0, np.full(len(points), -1.0)
    for _ in range(_MOST_STEPS):
        due = np.flatnonzero(safe_until <= travelled)
        chosen, margins = _two_nearest(points[due], centres)
        safe_until[due] = travelled + margins / 2
        movers, chosen = due[chosen != labels[due]], chosen[chosen != labels[due]]
        sizes = sizes + np.bincount(chosen, minlength=count) - np.bincount(labels[movers], minlength=count)
        if repeats[movers].sum() <= settled or not sizes.all():
            break
        gained, lost = (cluster_sums(points[movers], weights[movers], to, count) for to in (chosen, labels[movers]))
        sums, masses, labels[movers] = sums + gained[0] - lost[0], masses + gained[1] - lost[1], chosen
        earlier, centres = centres, sums / masses[:, None]
        travelled += np.linalg.norm(centres - earlier, axis=1).max()
    return labels


def hartigan(points: Matrix, weights: Vector, labels: Codes, repeats: Vector) -> Codes:
    """Row by row, move a point to the cluster with the least d² W / (W + w), with W - w for its own.

    For a point that is repeated, w is the weight of one copy. If that gains by moving, each further copy gains more.
    """
    labels, count = labels.copy(), labels.max() + 1
    (sums, masses), sizes = cluster_sums(points, weights, labels, count), np.bincount(labels)
    each, start, unmoved = weights / np.maximum(repeats, 1), 0, 0
    while unmoved < len(points):
        rows = np.arange(start, min(start + _WINDOW, len(points)))
        own, own_weights, at = labels[rows], each[rows], np.arange(len(rows))
        squares = _squares(points[rows], sums / masses[:, None]).T
        costs = squares * masses / (masses + own_weights[:, None])
        staying = squares[at, own] * masses[own] / np.maximum(masses[own] - own_weights, 1e-300)
        costs[at, own] = np.inf
        movers = np.flatnonzero((costs.min(axis=1) * _TIED < staying) & (sizes[own] > 1))
        start, unmoved = (rows[-1] + 1) % len(points), unmoved + len(rows)
        if len(movers):
            row, offers = rows[movers[0]], costs[movers[0]]
            pair = [labels[row], (offers <= offers.min() * _TIED).argmax()]
            sums[pair] += np.outer([-1, 1], weights[row] * points[row])
            masses[pair] += [-weights[row], weights[row]]
            sizes[pair] += [-1, 1]
            labels[row], start, unmoved = pair[1], (row + 1) % len(points), 0
    return labels


def _squares(points: Matrix, centres: Matrix) -> Matrix:
    """Compute the squared distances, with a row for each centre."""
    squares = -2 * centres @ points.T + np.einsum("ij,ij->i", points, points)
    return np.asarray(np.maximum(squares + (centres**2).sum(axis=1)[:, None], 0.0))


def _two_nearest(points: Matrix, centres: Matrix) -> tuple[Codes, Vector]:
    """Each point's nearest centre, and how much further the next one is."""

    def of_tile(span: slice) -> tuple[Codes, Vector]:
        squares = _squares(points[span], centres)
        least = squares.min(axis=0)
        chosen = (squares <= least * _TIED).argmax(axis=0)
        squares[chosen, np.arange(len(chosen))] = np.inf
        return chosen, np.sqrt(squares.min(axis=0)) - np.sqrt(least)

    chosen, margins = zip(*parallel_map(of_tile, spans(len(points), _PAIRS_PER_TILE // 2 // len(centres))), strict=True)
    return np.concatenate(chosen), np.concatenate(margins)
