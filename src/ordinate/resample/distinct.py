"""Whether a point differs from the average profile, allowing for how many points are asked about.

Each point's statistic is put on a common scale and compared with the largest over all points in data where none
differs. That holds the chance of any false alarm, however the points depend on each other.
"""

import numpy as np

from ordinate.data.contingency import Contingency
from ordinate.linalg.arrays import Mask, Matrix, Vector, ratio
from ordinate.linalg.correspondence import Tables
from ordinate.linalg.covariance import StoredCovariance
from ordinate.ordination.triplet import Triplet
from ordinate.resample.draws import Random, Resampling, p_values, widening
from ordinate.resample.gaps import AmongAnswers
from ordinate.resample.random_tables import batch_size, with_same_margins


def against_same_margins(table: Contingency, resampling: Resampling) -> Vector:
    """Give the p-values of the rows and then the columns, each by its chi-squared against the rest of the table.

    For a row with the counts x and the total t, in a table of n counts whose columns have the totals c, that is
    (n sum(x² / c) / t - t) / (1 - t / n).
    """
    counts, chosen = table.counts, np.concatenate([table.rows.chosen, table.columns.chosen])
    total = counts.row_totals.sum()

    def of_side(sums: Matrix, totals: Vector, freedom: int) -> Matrix:
        chi_squared = np.maximum(total * sums / totals - totals, 0.0) / (1 - totals / total)
        return _normal_scores(np.atleast_2d(chi_squared) / freedom, freedom)

    def scores(tables: Tables) -> Matrix:
        squares, by_row, by_column = tables.astype(np.float64, copy=False) ** 2, counts.row_totals, counts.column_totals
        rows = of_side(squares @ (1 / by_column), by_row, len(by_column) - 1)
        columns = of_side((1 / by_row) @ squares, by_column, len(by_row) - 1)
        return np.hstack([rows, columns])[:, chosen]

    def largest(size: int, stream: Random) -> Vector:
        return np.asarray(scores(with_same_margins(counts, size, stream)).max(axis=1))

    null = resampling.drawn("Testing points", largest, batch_size(counts.values.shape))
    return p_values(scores(counts.values)[0], null)


class Links:
    """For each category, its squared covariance with the other variables.

    Only their answers count, and not the categories of missing ones, which `gaps` marks.
    """

    def __init__(self, sample: Triplet, gaps: Mask) -> None:
        sources = sample.sums.encoding.sources
        self.answers = AmongAnswers(sample.sums.encoding.variable_of, gaps) if gaps.any() else None
        self.matrix = self._matrix(sample)
        self.scale = (sources != sources[:, None]) * (sample.scale * ~gaps)
        # Covariances are scaled before they are squared, which would overflow in very large units.
        self.observed: Vector = ((self.matrix * self.scale) ** 2).sum(axis=1)

    def changes(self, resample: Triplet) -> Vector:
        """Give each category's sum of squared differences between a resample's covariances and the sample's."""
        differences = self._matrix(resample) - self.matrix
        differences *= self.scale
        return np.asarray(np.vecdot(differences, differences))

    def _matrix(self, triplet: Triplet) -> Matrix:
        covariance = triplet.covariance
        assert isinstance(covariance, StoredCovariance)
        if self.answers is None:
            return covariance.matrix
        contrasts, deviations = self.answers.contrasts(covariance.centre), np.sqrt(covariance.variances)
        matrix = contrasts @ (contrasts @ covariance.matrix).T
        # A gap has no covariance with the answers that are missing with it, and the rounding must not be tested.
        matrix *= np.abs(matrix) > np.outer(triplet.error * deviations, deviations)
        return np.asarray(matrix)


def against_changes(observed: Vector, changes: Matrix, freedom: Vector | float) -> Vector:
    """Test sums of squares by a centred bootstrap: a resample changes each term as chance would change a zero.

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
    """Compare each standardized statistic with the largest of each permutation. There, NaN beats any value."""
    values = np.vstack([observed, null])
    deviations = np.nanstd(values, axis=0)
    varies = deviations > 1e-12 * np.nanmax(np.abs(values), axis=0)
    scores = ratio(values - np.nanmean(values, axis=0), deviations * varies)
    return p_values(scores[0], np.nan_to_num(scores[1:], nan=np.inf).max(axis=1))


def _normal_scores(over_mean: Matrix, freedom: Vector | float) -> Matrix:
    """Apply Wilson and Hilferty's cube root, under which chi-squared over its mean is close to normal."""
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(over_mean) - 1 + variance) / np.sqrt(variance))
