"""Clusters of rows on a map: Ward's tree, a cut, k-means from there, and how often resamples find each again."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.kmeans import cluster_sums, hartigan, lloyd, nearest_centres
from ordinate.linalg.threads import own_threads
from ordinate.linalg.ward import Tree, ward
from ordinate.messages import DegenerateError, counted
from ordinate.progress import progress

MOST_SEGMENTS = 100
EXACT_ROWS = 20_000
"""Past this many distinct rows, the tree starts from k-means centres."""
RESAMPLES, RESAMPLED_ROWS = 20, 2_000
_START_CENTRES = 1_000
_LEAVES = 30
_SETTLED = 500
_LEAST_MASS = 1e-12
"""A smaller share of the mass would be lost in the rounding of a segment's running sums."""
_STEPS = 2**36
"""The tree sees coordinates and weights on a grid of this many steps, which is coarser than their rounding errors."""


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The segments, in their order along the first axis. Nothing here describes a single row."""

    centres: Matrix
    shares: Vector
    """Each segment's share of the rows' mass."""
    sizes: Vector
    stability: Vector
    merge_costs: Vector
    """The costs of the tree's merges, from the largest down."""
    between: float
    """The share of the kept axes' inertia that lies between the segments."""
    branches: Matrix
    """The top of the tree: for each merge from the cheapest up, the leaf that keeps its name and the one that joins."""
    leaves: Matrix
    """For each leaf, its share of the mass, and the segment that has most of it."""
    is_automatic: bool
    profile: pd.DataFrame | None = None
    names: tuple[str, ...] = ()

    @property
    def labels(self) -> pd.Index:
        return pd.Index(self.names or range(1, len(self.centres) + 1), name="segment")


def segmented(
    scores: Matrix, masses: Vector, repeats: Vector, count: int | None, consolidate: bool, is_draft: bool = False
) -> tuple[Segmentation, Codes]:
    """Find the segments, and each row's. If `count` is None, it is chosen from the tree.

    A row with several `repeats` gives what that many copies of it would give, one after another. A draft is not
    resampled, and so its stability is NaN.
    """
    masses, random, size = np.maximum(masses / masses.sum(), _LEAST_MASS), np.random.default_rng(0), repeats.sum()
    is_large = max(size, len(scores)) > EXACT_ROWS
    with own_threads():
        tree, leaf_of = _ward_tree(scores, masses, random, is_large)
        total = float(masses @ ((scores - masses @ scores) ** 2).sum(axis=1))
        costs = tree.costs[::-1]
        chosen = count or _chosen_count(costs, total, size)
        if chosen > len(costs) + 1:
            raise DegenerateError.of(
                "There are only {} on the kept axes, too few for {} segments. Lower {option:n_segments}, or raise "
                "{option:n_components}.",
                counted(len(costs) + 1, "distinct row"),
                chosen,
            )
        labels = _cut(tree, leaf_of, chosen)
        if consolidate and is_large:  # The last few rows would take most of the time, and hardly move a mean.
            labels = lloyd(scores, masses, labels, repeats, settled=size // _SETTLED)
        elif consolidate:
            labels = hartigan(scores, masses, lloyd(scores, masses, labels, repeats), repeats)
        sums, shares = cluster_sums(scores, masses, labels, chosen)
        order = np.argsort(_on_grid(sums / shares[:, None])[0][:, 0], kind="stable")
        centres, shares, labels = (sums / shares[:, None])[order], shares[order], np.argsort(order)[labels]
        if consolidate and is_large:
            labels = nearest_centres(scores, centres)
            shares = np.bincount(labels, masses, chosen)
        stability = np.full(chosen, np.nan)
        if not is_draft:
            stability = _stability(scores, masses, repeats, labels, consolidate, random)
    between = float(shares @ ((centres - shares @ centres) ** 2).sum(axis=1) / total)
    top = _top_of_tree(tree, leaf_of, masses, labels)
    sizes = np.bincount(labels, repeats, chosen).astype(np.float64)
    return Segmentation(centres, shares, sizes, stability, costs[:MOST_SEGMENTS], between, *top, count is None), labels


def _on_grid(points: Matrix) -> tuple[Matrix, float]:
    """The points as whole numbers of steps, and the length of a step."""
    step = (np.abs(points).max() or 1) / _STEPS
    return np.rint(points / step), step


def _ward_tree(
    scores: Matrix, masses: Vector, random: np.random.Generator, is_large: bool = False
) -> tuple[Tree, Codes]:
    """Give the tree, and each row's leaf. Equal rows share one, in an order that does not depend on theirs.

    Leaves that differ only by rounding are made equal to the last bit, so that tied merges always fall the same way.
    """
    steps, step = _on_grid(scores)
    hashes = steps.astype(np.int64) @ (np.random.default_rng(0).integers(2**62, size=scores.shape[1]) | 1)
    leaf_of = pd.factorize(hashes, sort=not is_large)[0]
    if leaf_of.max() >= EXACT_ROWS:
        sample = random.choice(len(scores), 50 * _START_CENTRES, p=masses)
        points, centres = scores[sample], scores[sample[:_START_CENTRES]]
        for _ in range(3):
            sums, sizes = cluster_sums(points, np.ones(len(points)), nearest_centres(points, centres), len(centres))
            centres = sums[sizes > 0] / sizes[sizes > 0, None]
        leaf_of = pd.factorize(nearest_centres(scores, centres))[0]
    sums, weights = cluster_sums(steps, masses, leaf_of, leaf_of.max() + 1)
    fractions, exponents = np.frexp(weights)
    tree = ward(np.rint(sums / weights[:, None]), np.ldexp(np.rint(fractions * _STEPS) / _STEPS, exponents))
    return replace(tree, costs=tree.costs * step**2), leaf_of


def _chosen_count(costs: Vector, total: float, rows: float) -> int:
    """The k from 3 to 10 with the least W_k / W_(k-1), for the inertia W_k that k clusters leave within them."""
    within = total - np.concatenate([[0.0], np.cumsum(costs[:9])])
    ratios = ratio(within[2:], within[1:-1])[: max(1, round(rows / 2) - 2)]
    return 3 + int(ratios.argmin()) if len(ratios) else 3


def _cut(tree: Tree, leaf_of: Codes, count: int) -> Codes:
    return np.unique(tree.cut(count), return_inverse=True)[1][leaf_of]


def _stability(
    scores: Matrix, masses: Vector, repeats: Vector, labels: Codes, consolidate: bool, random: np.random.Generator
) -> Vector:
    """Hennig's measure: a segment's mean Jaccard overlap with the most similar segment of a resample."""
    count = labels.max() + 1
    size = min(int(np.ceil(repeats.sum())), max(RESAMPLED_ROWS, 50 * count))
    draws, overlaps = random.choice(len(scores), (RESAMPLES, size), p=repeats / repeats.sum()), []
    for drawn in progress("Resampling segments", draws):
        rows, times = np.unique(drawn, return_counts=True)
        points, weights = scores[rows], times * masses[rows] / repeats[rows]
        tree, leaf_of = _ward_tree(points, weights / weights.sum(), random)
        found = _cut(tree, leaf_of, min(count, len(tree.costs) + 1))
        found = lloyd(points, weights, found, times) if consolidate else found
        shared = np.bincount(labels[rows] * count + found, weights, count**2).reshape(count, count)
        overlaps.append(ratio(shared, shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared).max(axis=1))
    return np.asarray(np.mean(overlaps, axis=0))


def _top_of_tree(tree: Tree, leaf_of: Codes, masses: Vector, labels: Codes) -> tuple[Matrix, Matrix]:
    count = labels.max() + 1
    shown = min(max(_LEAVES, count), len(tree.costs) + 1)
    names, leaves = np.unique(tree.cut(shown), return_inverse=True)
    shared = np.bincount(leaves[leaf_of] * count + labels, masses, shown * count).reshape(shown, count)
    branches = np.searchsorted(names, np.column_stack([tree.keepers, tree.joiners])[1 - shown :])
    return branches, np.column_stack([shared.sum(axis=1), shared.argmax(axis=1)])
