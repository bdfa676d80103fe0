"""Whether a point differs from the average profile, allowing for how many points are asked about.

Each point's statistic is put on a common scale and compared with the largest over all points in data where none
differs. That holds the chance of any false alarm, however the points depend on each other.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ordinate.data.contingency import Contingency
from ordinate.data.counts import Counts
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.linalg.covariance import StoredCovariance
from ordinate.ordination.triplet import Triplet
from ordinate.resample import random_tables as tables
from ordinate.resample.draws import Random, Resampling, p_values, widening


def of_lines(table: Contingency, resampling: Resampling) -> Vector:
    """The p-values of the rows, then the columns, against tables with the same margins."""
    chosen = np.concatenate([table.rows.chosen, table.columns.chosen])

    def scores(drawn: Matrix) -> Matrix:
        sides = [_normal_scores(squares / freedom, freedom) for squares, freedom in _departures(drawn, table.counts)]
        return np.hstack(sides)[:, chosen]

    def largest(size: int, stream: Random) -> Vector:
        return np.asarray(scores(tables.with_same_margins(table.counts, size, stream)).max(axis=1))

    null = resampling.drawn("Testing points", largest, tables.batch_size(table.counts.values.shape))
    return p_values(scores(table.counts.values)[0], null)


def _departures(drawn: tables.Tables, counts: Counts) -> Iterator[tuple[Matrix, int]]:
    """For the rows, then the columns: each line's chi-squared against the rest, and its degrees of freedom."""
    squares = drawn**2 if sparse.issparse(drawn) else np.square(drawn, dtype=np.float64)
    total = counts.row_totals.sum()
    for sums, totals, others in (
        (squares @ (1 / counts.column_totals), counts.row_totals, counts.column_totals),
        ((1 / counts.row_totals) @ squares, counts.column_totals, counts.row_totals),
    ):
        yield np.atleast_2d(np.maximum(total * sums / totals - totals, 0.0) / (1 - totals / total)), len(others) - 1


def category_departures(triplet: Triplet, resample: Triplet | None = None) -> Vector:
    """For each category, its squared covariance with the other variables, or the square of its change in that."""
    sources = triplet.sums.encoding.sources
    covariances = _matrix(triplet) - (0.0 if resample is None else _matrix(resample))
    return np.asarray(np.where(sources == sources[:, None], 0.0, covariances) ** 2 @ triplet.scale**2)


def against_changes(observed: Vector, changes: Matrix, freedom: Vector | float) -> Vector:
    """The p-values of sums of squares. Resamples change each term as chance would change one of zero.

    With little `freedom`, as from few clusters, resamples show the size of those changes only roughly.
    """
    count, sums, squares = len(changes), changes.sum(axis=0), (changes**2).sum(axis=0)

    def scores(values: Matrix, means: Matrix, mean_squares: Matrix) -> Matrix:
        terms = np.maximum(ratio(2 * means**2, np.maximum(mean_squares - means**2, 0.0)), 0.5)
        return _normal_scores(ratio(values, means), terms)

    # Like the sample, each resample is judged by the others alone.
    others = (ratio(np.maximum(total - own, 0.0), count - 1) for total, own in ((sums, changes), (squares, changes**2)))
    null = scores(changes, *others).max(axis=1, initial=-np.inf)
    return p_values(scores(observed / widening(freedom, 2, 0.995), sums / count, squares / count), null)


def against_largest(observed: Vector, null: Matrix) -> Vector:
    """The p-values of statistics that are standardised over the sample and its shuffles. NaN beats any value."""
    values = np.vstack([observed, null])
    deviations = np.nanstd(values, axis=0)
    varies = deviations > 1e-12 * np.nanmax(np.abs(values), axis=0)
    scores = ratio(values - np.nanmean(values, axis=0), deviations * varies)
    return p_values(scores[0], np.nan_to_num(scores[1:], nan=np.inf).max(axis=1))


def _matrix(triplet: Triplet) -> Matrix:
    assert isinstance(triplet.covariance, StoredCovariance)
    return triplet.covariance.matrix


def _normal_scores(over_mean: Matrix, freedom: Vector | float) -> Matrix:
    """Wilson and Hilferty's cube root, under which chi-squared over its mean is close to normal."""
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(over_mean) - 1 + variance) / np.sqrt(variance))
