"""The rows' distances to the centroids of their groups, as they are and as they would be in permuted groups."""

from dataclasses import dataclass

import numpy as np

from ordinate.data.design import Design
from ordinate.linalg.arrays import EPSILON, Codes, Matrix, Vector, ratio
from ordinate.linalg.tables import membership
from ordinate.ordination.spaces import Space
from ordinate.resample.draws import p_values
from ordinate.resample.permutations import TIED, Permutations


@dataclass(frozen=True)
class CentroidDistances:
    """Groups of rows in a space. A unit is a row, or else all the rows that a cluster has in one group."""

    space: Space
    groups: Codes
    squared: Vector
    """Each row's squared distance to the centroid of its group."""
    inner: Vector
    """Each row's squared distance to the centroid of its unit."""
    counts: Codes
    """For each row, the number of rows in its unit."""
    units: Codes
    """The number of units in each group."""

    @classmethod
    def of(cls, space: Space, groups: Codes, design: Design) -> "CentroidDistances":
        _, firsts, units = np.unique(design.units * len(groups) + groups, return_index=True, return_inverse=True)
        inner = np.zeros(len(groups)) if design.clusters is None else space.to_centroids(units)
        counts = np.bincount(units)[units]
        return cls(space, groups, space.to_centroids(groups), inner, counts, np.bincount(groups[firsts]))

    @property
    def used(self) -> Codes:
        """A group of one unit shows no spread, so only the rows of the others are tested."""
        return np.flatnonzero(self.units[self.groups] > 1)

    @property
    def distances(self) -> Vector:
        return _corrected(self.squared, self.inner, self.counts, self.groups)[0]

    @property
    def stretched(self) -> Vector:
        """The distances with their deviations widened, for a test that cannot measure them afresh.

        In a group of u units, the shared centroid draws the distances towards their mean, to (u - 2) / (u - 1) of
        their deviations. This undoes that, or they would understate the error of that mean.
        """
        distances, units = self.distances, self.units[self.groups]
        return np.asarray(distances + (distances - _means(distances, self.groups)) / np.maximum(units - 2, 1))

    def test(self, permutations: Permutations) -> tuple[int, float, float]:
        """Give df, F and p, from permutations of the used rows, or of whole clusters that each lie in one group.

        The distances of a group share the error of its centroid, so they cannot be permuted themselves. The centred
        rows are, and their distances to the new centroids are measured afresh.
        """
        used, design = self.used, permutations.design
        groups = np.unique(self.groups[used], return_inverse=True)[1]
        units, count = np.arange(len(used)), int(groups.max()) + 1
        if design.clusters is not None:
            units, permutations = design.units, permutations.of_clusters()
        of_units, inner, counts = groups[np.unique(units, return_index=True)[1]], self.inner[used], self.counts[used]
        variances = _corrected(self.squared[used], inner, counts, groups)[1]
        offsets = _means(self.squared[used] - inner, units)
        pulls = (offsets - _means(offsets, groups)) / np.maximum(self.units[self.groups[used]] - 2, 1)
        centred = _Centred.of(self.space, used, groups, self.squared[used], variances[groups] / 2 + pulls)

        def r_squared(drawn: Codes) -> Vector:
            groupings = of_units[drawn][:, units]
            squared, tiled = centred.to_centroids(groupings), np.tile([inner, counts], len(drawn))
            distances = _corrected(squared.ravel(), tiled[0], tiled[1], _apart(groupings, count))[0]
            return _r_squared(distances.reshape(squared.shape), groupings, units, count)

        null = permutations.null(r_squared, max(len(self.groups), self.space.width) * count)
        # p compares like with like, since the permutations round otherwise than the distances that are reported.
        p = p_values(r_squared(np.arange(len(of_units))[None]), null, TIED).item()
        explained = _r_squared(self.distances[None, used], groups[None], units, count).item()
        return count - 1, explained / max(1 - explained, EPSILON) * (len(of_units) - count) / (count - 1), p


@dataclass(frozen=True)
class _Centred:
    """The used rows, with each group moved as a whole so that the groups differ in place only as chance would have it.

    Centring alone, RKR, gives two rows of a group an inner product of about -V, for the variance V of its centroid.
    It also shortens a far row, which pulled the centroid its way. Both would set the true groups apart from permuted
    ones. So b(i) + b(j) is added to the inner product of the rows i and j of a group, which changes no distance within
    it. For a group of u units, b is V / 2 plus the deviation of the unit's squared offset from their mean, over u - 2.
    With the groups' indicators H, the inner products are then K - AH' - HA'.
    """

    space: Space
    used: Codes
    groups: Codes
    shifts: Matrix
    """The matrix A of the formula above."""
    diagonal: Vector

    @classmethod
    def of(cls, space: Space, used: Codes, groups: Codes, squared: Vector, added: Vector) -> "_Centred":
        means = np.zeros((len(space.shares), groups.max() + 1))
        means[used, groups] = 1 / np.bincount(groups)[groups]
        with_centroids = space.times(means)
        shifts = with_centroids[used] - (means.T @ with_centroids)[groups] / 2
        shifts[np.arange(len(used)), groups] -= added
        return cls(space, used, groups, shifts, squared + 2 * added)

    def to_centroids(self, groupings: Codes) -> Matrix:
        """Give each row's squared distance to the centroid of its group, for each of a stack of groupings."""
        (draws, rows), count = groupings.shape, self.shifts.shape[1]
        apart, own = _apart(groupings, count), np.tile(self.groups, draws)
        sizes, shifts = np.bincount(apart), np.tile(self.shifts, (draws, 1))
        mixes = np.bincount(apart * count + own, minlength=len(sizes) * count).reshape(-1, count)
        moved = np.einsum("ij,ij->i", shifts, mixes[apart]) + (membership(apart, None, len(sizes)) @ shifts)[apart, own]
        means = (self._sums_within(groupings, count).ravel() - moved) / sizes[apart]
        return np.asarray(self.diagonal + (_means(means, apart) - 2 * means).reshape(-1, rows))

    def _sums_within(self, groupings: Codes, count: int) -> Matrix:
        """Sum each used row of K over the columns of its own group. The other rows are a last group."""
        padded = np.full((len(groupings), len(self.space.shares)), count)
        padded[:, self.used] = groupings
        if sums_within := self.space.sums_within_each(count):
            return sums_within(padded)[:, self.used]
        # The rows of K sum to zero, so the last group needs no product.
        indicators = padded.T[:, :, None] == np.arange(padded.max())
        sums = self.space.times(indicators.reshape(len(indicators), -1).astype(float)).reshape(indicators.shape)
        sums = np.dstack([sums, -sums.sum(axis=2)])
        return np.asarray(sums[self.used, np.arange(len(groupings))[:, None], groupings])


def _means(values: Vector, groups: Codes) -> Vector:
    """Give each row the mean of its group."""
    return np.asarray((np.bincount(groups, values) / np.bincount(groups))[groups])


def _apart(groupings: Codes, count: int) -> Codes:
    """Join a stack of groupings into one, in which each has groups of its own."""
    return np.asarray(groupings + count * np.arange(len(groupings))[:, None]).ravel()


def _corrected(squared: Vector, inner: Vector, counts: Codes, groups: Codes) -> tuple[Vector, Vector]:
    """Give the rows' corrected distances to their groups' centroids, and the variance V of each centroid.

    Rows lie too near a centroid that they made themselves. So a group's mean square S is raised by
    V = sum(w² |m|²) / (1 - sum(w²)), for units with the shares w of its rows and the mean offsets m. Where each row is
    a unit, (S + V) / S is size / (size - 1).
    """
    sizes = np.bincount(groups)
    variances = ratio(np.bincount(groups, counts * (squared - inner)), sizes**2 - np.bincount(groups, counts))
    factors = 1 + np.maximum(ratio(variances * sizes, np.bincount(groups, squared)), 0.0)
    return np.sqrt(np.abs(squared) * factors[groups]), variances


def _r_squared(distances: Matrix, groupings: Codes, units: Codes, count: int) -> Vector:
    """For each row of distances, give the sum of squares between its groups over that between the units."""
    deviations = distances - distances.mean(axis=1, keepdims=True)

    def between(codes: Codes) -> Vector:
        squares = np.bincount(codes, deviations.ravel()) ** 2 / np.bincount(codes)
        return np.asarray(squares.reshape(len(distances), -1).sum(axis=1))

    total = between(_apart(np.broadcast_to(units, distances.shape), int(units.max()) + 1))
    # Where all units are alike only rounding is left, which must not decide the test.
    return ratio(between(_apart(groupings, count)), np.maximum(total, EPSILON * (distances**2).sum(axis=1)))
