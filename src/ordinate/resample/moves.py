"""Whether points moved from one wave to the next, on axes that stay fixed.

In a wave, a point lies at the ratio p = sum(w a) / sum(w m) over the rows, where m is how much of a row the point has,
and a is m times where that part lies. All that the test needs are sums, which add over batches of rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.tables import membership
from ordinate.ordination.tracks import Tracks

EVERYONE = 0
"""The point that every row has a part in. The others follow it."""
_LEAST_FREEDOM = 4


@dataclass(frozen=True)
class Sample:
    """Some rows of a tracker."""

    design: pd.DataFrame
    """Each row's `wave` as a code, its `stratum` and, if there are clusters, its `cluster`."""
    weights: Vector
    """The weight of each individual that a row stands for."""
    repeats: Vector

    def sums(self, rows: Codes, points: Codes, parts: Matrix, axes: list[int]) -> pd.DataFrame:
        """Sum by design and point. `parts` holds (m, a) for each pair of a row and a point.

        The columns are the individuals, the sums of w m and w a and, where each individual is its own cluster, the
        sums of the products of these on the tested `axes`.
        """
        groups = self.design.groupby(list(self.design), observed=True, sort=False).ngroup().to_numpy()
        codes, cells = pd.factorize(groups[rows] * (width := points.max(initial=0) + 1) + points)
        weighted = parts * self.weights[rows, None]
        columns = [np.ones((len(rows), 1)), weighted]
        if "cluster" not in self.design:
            tested = weighted[:, [0, *(axis + 1 for axis in axes)]]
            columns.append(_outer(tested, tested).reshape(len(rows), tested.shape[1] ** 2))
        summing = membership(codes, self.repeats[rows], len(cells))
        keys = self.design.iloc[np.unique(groups, return_index=True)[1][cells // width]].assign(point=cells % width)
        return pd.DataFrame(np.hstack([summing @ part for part in columns]), pd.MultiIndex.from_frame(keys))


def tracked(sums: pd.DataFrame, shape: tuple[int, int], deviations: Vector, axes: list[int]) -> Tracks:
    """Place each of so many points in each of so many waves, and test each move D by W = D' V^-1 D.

    V is the covariance of D by linearisation. With q axes and d degrees of freedom in the poorer of the two waves,
    W (d - q + 1) / (q d) is F on q and d - q + 1. The p-values are adjusted by Holm's method.
    """
    keys, values, count = sums.index.to_frame(index=False), sums.to_numpy(), len(deviations)
    cells = (keys["point"] * shape[1] + keys["wave"]).to_numpy()
    totals = _summed(cells, values[:, : count + 2], shape[0] * shape[1])
    bases, masses = totals[:, 0], totals[:, 1]
    places = ratio(totals[:, 2:], masses[:, None])
    # A row's influence is w (a - m p) / sum(w m). In standard units, one tolerance suits every axis.
    influence = np.dstack([-places[:, axes], np.tile(np.eye(len(axes)), (len(places), 1, 1))])
    influence = ratio(influence, masses[:, None, None] * deviations[axes, None])
    parts = values[:, [1, *(axis + 2 for axis in axes)]]
    if "cluster" in keys:
        units, products = np.ones(len(keys)), _outer(parts, parts)
    else:
        units, products = values[:, 0], values[:, count + 2 :].reshape(len(keys), len(axes) + 1, -1)
    effective = ratio(masses**2, np.bincount(cells, products[:, 0, 0], len(masses)))
    strata = _Strata(keys, cells, units, effective, shape)
    by_unit = np.einsum("nij,nj->ni", influence[cells], parts)
    variances = strata.variances(by_unit, products, influence)
    covariances = strata.covariances(keys, by_unit) if "cluster" in keys else np.zeros_like(variances)
    places = np.where(masses[:, None] > 0, places, np.nan).reshape(*shape, count)
    earlier = np.arange(len(masses)).reshape(shape)[:, :-1]
    p_values = _p_values(
        np.diff(places[:, :, axes], axis=1) / deviations[axes],
        variances[earlier] + variances[earlier + 1] - covariances[earlier] - covariances[earlier].mT,
        np.minimum(strata.freedom[earlier], strata.freedom[earlier + 1]),
    )
    return Tracks(places, bases.reshape(shape), masses.reshape(shape), holm(p_values), axes)


class _Strata:
    """The influences of units, centred within strata. A cell is a point in a wave, and a group is a cell's stratum.

    A wave has n units in H strata, and a stratum has n_h. Of the n, a point effectively has Kish's e. Its products are
    multiplied by e / (e - 1) * (n - 1) / n * n_h / (n_h - 1), and it has (e - 1) (n - H) / (n - 1) degrees of freedom.
    A stratum with one unit in a wave is not centred, which errs on the safe side.
    """

    def __init__(self, keys: pd.DataFrame, cells: Codes, units: Vector, effective: Vector, shape: tuple[int, int]):
        self.waves, self.size = shape[1], len(effective)
        self.codes, self.groups = pd.factorize(pd.Index(pd.factorize(keys["stratum"])[0] * self.size + cells))
        self.cells = self.groups.to_numpy() % self.size
        points, waves = np.divmod(self.cells, self.waves)
        self.whole = self.groups.get_indexer(self.groups - (points - EVERYONE) * self.waves)
        """For each group, that of everyone in its stratum and wave."""
        sizes, is_whole = np.bincount(self.codes, units)[self.whole], points == EVERYONE
        self.centring = ratio(sizes > 1, sizes)
        n, centred = (np.bincount(waves, is_whole * by_group, self.waves) for by_group in (sizes, sizes > 1))
        kept = ratio(n - np.maximum(centred, 1), n - 1)
        self.freedom = np.maximum(effective - 1, 0) * np.tile(kept, shape[0])
        sizes = np.where(sizes > 1, sizes, n[waves])
        small = ratio(effective, np.maximum(effective - 1, 0))[self.cells] * (1 - 1 / n[waves])
        self.factors = small * ratio(sizes, sizes - 1)

    def variances(self, by_unit: Matrix, products: Matrix, influence: Matrix) -> Matrix:
        """For each cell, the covariance matrix of its place. `influence` turns the `products` into those of units."""
        totals, turn = self._by_group(by_unit), influence[self.cells]
        centred = turn @ self._by_group(products) @ turn.mT - _outer(totals, totals * self.centring[:, None])
        return _summed(self.cells, centred * self.factors[:, None, None], self.size)

    def covariances(self, keys: pd.DataFrame, by_unit: Matrix) -> Matrix:
        """For each cell, the covariance of its place with the next wave's, from the clusters that are in both."""
        clusters = keys.groupby(["stratum", "cluster"], observed=True).ngroup().to_numpy()
        points, waves = keys["point"].to_numpy(), keys["wave"].to_numpy()
        visits = clusters * (self.waves + 1) + waves
        stays, returns = (np.isin(visits + step, visits[points == EVERYONE]) for step in (1, -1))
        entries = pd.Index(clusters * self.size + points * self.waves + waves)
        later = entries.get_indexer(entries + 1)
        following = self.groups.get_indexer(self.groups + 1)
        means = self._by_group(by_unit) * self.centring[:, None]
        both = self._by_group(stays * 1.0)[self.whole]
        centred = (
            self._by_group(_outer(by_unit, by_unit[later] * (stays & (later >= 0))[:, None]))
            - _outer(self._by_group(by_unit * stays[:, None]) - both[:, None] * means, means[following])
            - _outer(means, self._by_group(by_unit * returns[:, None])[following])
        )
        factors = np.sqrt(self.factors * self.factors[following]) * (following >= 0)
        return _summed(self.cells, centred * factors[:, None, None], self.size)

    def _by_group(self, values: Matrix) -> Matrix:
        return _summed(self.codes, values, len(self.groups))


def _p_values(moves: Matrix, covariances: Matrix, freedom: Matrix) -> Matrix:
    p_values, tested, q = np.full(freedom.shape, np.nan), freedom >= _LEAST_FREEDOM - 1e-9, moves.shape[2]
    D, V, d = moves[tested], covariances[tested], freedom[tested]
    # Where all answer alike, a direction shows no sampling error. It gets that of one unit that stayed behind.
    is_flat = np.linalg.eigvalsh(V)[:, 0] < 1e-10 / d
    V = V + (_outer(D, D) + 1e-8 * np.eye(q) * d[:, None, None]) * (is_flat / d**2)[:, None, None]
    W = (D * np.linalg.solve(V, D[:, :, None])[:, :, 0]).sum(axis=1)
    p_values[tested] = fdtrc(q, d - q + 1, W * (d - q + 1) / (q * d))
    return p_values


def holm(p_values: Matrix) -> Matrix:
    """Of n p-values that are not NaN, the i-th smallest becomes the largest (n - j + 1) p_j for j up to i, or 1."""
    adjusted = np.full(p_values.shape, np.nan)
    order = np.argsort(p_values, axis=None)[: np.isfinite(p_values).sum()]
    adjusted.flat[order] = np.minimum(np.maximum.accumulate(p_values.flat[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def _outer(left: Matrix, right: Matrix) -> Matrix:
    return np.asarray(np.einsum("ni,nj->nij", left, right))


def _summed(codes: Codes, values: Matrix, count: int) -> Matrix:
    sums = membership(codes, None, count) @ values.reshape(len(codes), -1)
    return np.asarray(sums).reshape(count, *values.shape[1:])
