"""Whether a point differs from the average profile, allowing for how many points are asked about.

Each point's statistic is put on a common scale and compared with the largest over all points in data where none
differs. That holds the chance of any false alarm, however the points depend on each other.
"""

import numpy as np

from ordinate.core.arrays import Matrix, Vector, ratio
from ordinate.core.covariance import StoredCovariance
from ordinate.inference import tables
from ordinate.inference.draws import Random, in_batches, p_values
from ordinate.inputs.contingency import Contingency
from ordinate.models.individuals import Evidence


def of_lines(table: Contingency, count: int, random: Random) -> Vector:
    """The p-values of the rows, then the columns, against tables with the same margins."""
    chosen = np.concatenate([table.rows.chosen, table.columns.chosen])

    def scores(drawn: Matrix) -> Matrix:
        sides = [
            _normal_scores(squares / freedom, freedom) for squares, freedom in tables.departures(drawn, table.counts)
        ]
        return np.hstack(sides)[:, chosen]

    def largest(size: int, stream: Random) -> Vector:
        return np.asarray(scores(tables.with_same_margins(table.counts, size, stream)).max(axis=1))

    null = in_batches("Testing points", largest, count, tables.batch_size(table.counts), random)
    return p_values(scores(table.counts.values)[0], np.concatenate(list(null)))


def category_departures(evidence: Evidence, scale: Vector, original: Evidence | None = None) -> Vector:
    """For each category, its squared covariance with the other variables, or the square of its change in that."""
    sources = evidence.census.encoding.sources
    covariances = _matrix(evidence) - (0.0 if original is None else _matrix(original))
    return np.asarray(np.where(sources == sources[:, None], 0.0, covariances) ** 2 @ scale**2)


def of_categories(observed: Vector, changes: Matrix) -> Vector:
    """The p-values of categories. Resamples change each covariance as chance would change one of zero."""
    means = changes.mean(axis=0)
    freedom = np.maximum(ratio(2 * means**2, changes.var(axis=0)), 0.5)
    null = _normal_scores(ratio(changes, means), freedom).max(axis=1, initial=-np.inf)
    return p_values(_normal_scores(ratio(observed, means), freedom), null)


def _matrix(evidence: Evidence) -> Matrix:
    assert isinstance(evidence.covariance, StoredCovariance)
    return evidence.covariance.matrix


def _normal_scores(over_mean: Matrix, freedom: Vector | float) -> Matrix:
    """Wilson and Hilferty's cube root, under which chi-squared over its mean is close to normal."""
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(over_mean) - 1 + variance) / np.sqrt(variance))
