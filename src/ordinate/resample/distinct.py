"""Whether a point differs from the average profile, allowing for how many points are asked about.

Each point's statistic is put on a common scale and compared with the largest over all points in data where none
differs. That holds the chance of any false alarm, however the points depend on each other.
"""

import numpy as np

from ordinate.data.contingency import Contingency
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.linalg.covariance import StoredCovariance
from ordinate.ordination.triplet import Triplet
from ordinate.resample import random_tables as tables
from ordinate.resample.draws import Plan, Random, p_values


def of_lines(table: Contingency, plan: Plan) -> Vector:
    """The p-values of the rows, then the columns, against tables with the same margins."""
    chosen = np.concatenate([table.rows.chosen, table.columns.chosen])

    def scores(drawn: Matrix) -> Matrix:
        lines = tables.departures(drawn, table.counts)
        sides = [_normal_scores(squares / freedom, freedom) for squares, freedom in lines]
        return np.hstack(sides)[:, chosen]

    def largest(size: int, stream: Random) -> Vector:
        return np.asarray(scores(tables.with_same_margins(table.counts, size, stream)).max(axis=1))

    null = plan.batches("Testing points", largest, tables.batch_size(table.counts))
    return p_values(scores(table.counts.values)[0], np.concatenate(list(null)))


def category_departures(triplet: Triplet, resample: Triplet | None = None) -> Vector:
    """For each category, its squared covariance with the other variables, or the square of its change in that."""
    sources = triplet.sums.encoding.sources
    covariances = _matrix(triplet) - (0.0 if resample is None else _matrix(resample))
    return np.asarray(np.where(sources == sources[:, None], 0.0, covariances) ** 2 @ triplet.scale**2)


def of_categories(observed: Vector, changes: Matrix) -> Vector:
    """The p-values of categories. Resamples change each covariance as chance would change one of zero."""
    means = changes.mean(axis=0)
    freedom = np.maximum(ratio(2 * means**2, changes.var(axis=0)), 0.5)
    null = _normal_scores(ratio(changes, means), freedom).max(axis=1, initial=-np.inf)
    return p_values(_normal_scores(ratio(observed, means), freedom), null)


def _matrix(triplet: Triplet) -> Matrix:
    assert isinstance(triplet.covariance, StoredCovariance)
    return triplet.covariance.matrix


def _normal_scores(over_mean: Matrix, freedom: Vector | float) -> Matrix:
    """Wilson and Hilferty's cube root, under which chi-squared over its mean is close to normal."""
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(over_mean) - 1 + variance) / np.sqrt(variance))
