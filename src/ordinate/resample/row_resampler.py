"""The test and the bootstrap of any method whose rows are individuals."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Mask, Matrix, Vector, ratio
from ordinate.linalg.eigen import SQUARE_PREFERRED
from ordinate.messages import DegenerateError
from ordinate.ordination.associations import Associations
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes
from ordinate.resample.distinct import category_departures, of_categories
from ordinate.resample.draws import Plan, Random, p_values
from ordinate.resample.random_rows import Null, one_row_each, require_whole_repeats, resampled
from ordinate.resample.random_tables import padded
from ordinate.resample.spreads import Moves, outcome, pooled, spread
from ordinate.show.regions import Bootstrap


@dataclass(frozen=True)
class RowResampler:
    ordination: Ordination
    rows: Rows
    solve: Callable[[Rows], Axes]
    null: Callable[[Rows], Null]

    def test(self, plan: Plan) -> tuple[Vector, str]:
        null, found = self.null(one_row_each(self.rows)), np.full(self.ordination.count, np.nan)

        def eigenvalues(size: int, stream: Random) -> list[float]:
            return [self._first_eigenvalue(null.draw(stream)) for _ in range(size)]

        if len(found):
            drawn = np.concatenate(list(plan.batches("Shuffling", eigenvalues, 4)))
            found[0] = p_values(self.ordination.eigenvalues[0], drawn)
        return found, null.name

    def bootstrap(self, plan: Plan) -> Bootstrap:
        """Intervals for the components, if the result has them, and else regions for its categories."""
        require_whole_repeats(self.rows)
        components = self.ordination.signed_tables.get("components")
        return self._regions(plan) if components is None else self._intervals(components, plan)

    def _first_eigenvalue(self, rows: Rows) -> float:
        try:
            values = self.solve(rows).values
        except DegenerateError:
            return np.inf  # A ratio without a maximum beats any observed one.
        return float(values[0]) if len(values) else 0.0

    def _refits(self, size: int, random: Random) -> list[Axes]:
        fits = []
        for _ in range(size):
            with suppress(DegenerateError):  # A resample of few rows may have nothing that varies.
                fits.append(self.solve(resampled(self.rows, random)))
        return fits

    def _regions(self, plan: Plan) -> Bootstrap:
        original, count = self.solve(self.rows), self.ordination.count
        triplet, vectors = original.triplet, self.ordination.projection.loadings.to_numpy()
        if not triplet.sums.moments:
            raise ValueError(f"Regions are computed for up to {SQUARE_PREFERRED:,} categories. Merge or drop some.")
        # A numeric column has no region, but it has a say in the alignment.
        active, shown = triplet.scale > 0, (triplet.scale > 0) & self.rows.encoding.is_level
        target = original.column_coordinates[active] * np.sign((original.vectors[active] * vectors).sum(axis=0))

        def moves(size: int, stream: Random) -> tuple[Moves, list[Vector]]:
            fits = self._refits(size, stream)
            maps = [
                np.where(fit.triplet.scale[:, None] > 0, padded(fit.column_coordinates, count), np.nan) for fit in fits
            ]
            cosines = [(padded(fit.vectors, count)[active] * vectors).sum(axis=0) for fit in fits]
            stack = np.reshape(maps, (len(fits), len(active), count))[:, active]
            changes = [category_departures(triplet, fit.triplet)[shown] for fit in fits]
            return Moves.of(stack, target, triplet.masses[active], np.reshape(cosines, (-1, count))), changes

        parts = list(plan.batches("Resampling", moves, 8))
        departures = [change for _, changes in parts for change in changes]
        _require_most(len(departures), plan)
        covariances, cosines = pooled(part for part, _ in parts)
        if not shown.any():
            return outcome(plan, {}, None, cosines)
        found = of_categories(category_departures(triplet)[shown], np.array(departures))
        base, units = triplet.sums.by_column[shown], _spread_of_one_row(original, shown)
        regions = spread(plan, self.ordination.points["columns"], base, found, covariances[shown[active]], units)
        return outcome(plan, {"columns": regions}, None, cosines)

    def _intervals(self, components: pd.DataFrame, plan: Plan) -> Bootstrap:
        original = components.to_numpy()
        is_whole_table = len(original) == self.rows.table.shape[1]
        shown = (
            slice(None) if is_whole_table else np.isin(self.rows.encoding.sources, self.ordination.projection.active)
        )

        def vectors(size: int, stream: Random) -> list[Matrix]:
            return [padded(fit.vectors[shown], self.ordination.count) for fit in self._refits(size, stream)]

        drawn = [one for part in plan.batches("Resampling", vectors, 4) for one in part]
        _require_most(len(drawn), plan)
        # An entry near 1 can only fall in a resample, so percentile intervals would miss a truth that lies above it.
        reach = np.quantile([np.abs(_matched(one, original) - original) for one in drawn], plan.level, axis=0)
        low, high = np.maximum(original - reach, -1.0), np.minimum(original + reach, 1.0)
        columns = {
            name + suffix: table[:, axis]
            for axis, name in enumerate(components.columns)
            for suffix, table in (("", original), (" low", low), (" high", high))
        }
        cosines = np.array([(one * original).sum(axis=0) for one in drawn])
        return outcome(plan, {}, pd.DataFrame(columns, components.index), cosines)


def _spread_of_one_row(axes: Axes, shown: Mask) -> Vector:
    """The variance, on each axis, of a category that one random row holds."""
    found = Associations(axes)
    principal, standard_means = axes.column_coordinates[shown], found.means[shown] / found.deviations
    # The category pulls its own row further out, and the more so the nearer the axis is to one that it makes alone.
    alone = (found.shares * axes.triplet.scale**2)[shown].max()
    leverage = 1 / np.maximum(1 - alone / found.deviations**2, 0.2)
    return np.asarray(ratio((principal**2).sum(axis=0), (standard_means**2).sum(axis=0)) * leverage**2)


def _matched(vectors: Matrix, target: Matrix) -> Matrix:
    """Procrustes among flips and swaps."""
    cosines = target.T @ vectors
    places, order = linear_sum_assignment(np.abs(cosines), maximize=True)
    return np.asarray(vectors[:, order] * np.where(cosines[places, order] < 0, -1.0, 1.0))


def _require_most(solved: int, plan: Plan) -> None:
    if solved < 0.9 * plan.count:
        raise ValueError(
            f"Only {solved:,} of {plan.count:,} resamples could be fitted: the rows are too few for this model. "
            "Add rows or, for a ratio, raise shrinkage."
        )
