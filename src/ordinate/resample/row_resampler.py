"""The test and the bootstrap of any method whose rows are individuals."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Mask, Matrix, Vector, ratio
from ordinate.linalg.eigen import SQUARE_PREFERRED, padded
from ordinate.messages import InputError
from ordinate.ordination.associations import Associations
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes
from ordinate.resample.distinct import Links, against_changes
from ordinate.resample.draws import Random, Resampling, widening
from ordinate.resample.nulls import Null
from ordinate.resample.random_rows import require_whole_repeats, resampled
from ordinate.resample.resampler import Base, PointSet, Resampler, Solution
from ordinate.resample.significance import PermutationTest
from ordinate.resample.steps import Steps
from ordinate.show.regions import Bootstrap


@dataclass(frozen=True)
class RowResampler(Resampler):
    """The bootstrap gives regions for the categories, and intervals for the components if the result has them."""

    why_fits_fail = "the rows are too few for this model. Add rows or, for a ratio, raise shrinkage."

    ordination: Ordination
    rows: Rows
    steps: Steps
    null: Callable[[Rows], Null]
    unrotated: "RowResampler | None" = None
    draws: int = 0
    """How many resamples are drawn."""

    def test(self, resampling: Resampling) -> PermutationTest:
        if self.unrotated:
            test = self.unrotated.test(resampling)
            remark = "These are the axes before rotation. Rotate only as many as are real."
            return replace(test, sentences=(*test.sentences, remark))
        require_whole_repeats(self.rows)
        return self.null(self.rows).test(self.ordination, self.steps, resampling)

    def bootstrap(self, resampling: Resampling) -> Bootstrap:
        return Resampler.bootstrap(replace(self, draws=resampling.count), resampling)

    @cached_property
    def _steps_of_draws(self) -> Steps:
        return self.steps.for_draws(self.rows, self.draws)

    @property
    def independent(self) -> str:
        return self.rows.units

    @cached_property
    def _sample(self) -> tuple[Solution, Vector]:
        require_whole_repeats(self.rows)
        original = self._original
        if self._shown.any() and not original.triplet.sums.moments:
            raise InputError(f"Regions are computed for up to {SQUARE_PREFERRED:,} categories. Merge or drop some.")
        return Solution(self._map(original), original.vectors), original.triplet.masses[self._placed]

    def _resamples(self, size: int, random: Random) -> Solution:
        return self._one_by_one(self._resample, size, random)

    def _resample(self, random: Random) -> Solution:
        """The statistics are the changes in each category's covariances, or else in each entry of the components."""
        axes, original = self._steps_of_draws.solve(resampled(self.rows, random)), self._original
        vectors = matched = padded(axes.vectors, self.ordination.count)
        if original.is_rotated or self._components is not None:
            matched = _matched(vectors, original.vectors)
        if self._shown.any():
            changes = self._links.changes(axes.triplet)[self._shown]
        else:
            changes = np.empty(0) if self._components is None else np.abs(matched - original.vectors)
        return Solution(self._map(axes), matched if original.is_rotated else vectors, changes)

    def _point_sets(self, resampling: Resampling, statistics: list[Matrix]) -> dict[str, PointSet]:
        found, sets = Associations(self._original), {}
        if (shown := self._shown).any():
            observed = self._links.observed[shown]
            distinct = against_changes(observed, np.array(statistics), self._freedom)
            variances = _variances_of_one_row(found, shown)
            sets["columns"] = PointSet(shown[self._placed], self._base(shown), variances, distinct)
        if (extra := self._supplementary).any():
            variances = (found.deviations * found.axes.supplementary_stretch) ** 2
            sets["supplementary_columns"] = PointSet(extra[self._placed], self._base(extra), variances)
        return sets

    @cached_property
    def _original(self) -> Axes:
        """The axes of the sample, with the signs of the ordination."""
        axes = self.steps.solve(self.rows)
        agreement = (axes.vectors[axes.triplet.scale > 0] * self.ordination.projection.loadings.to_numpy()).sum(axis=0)
        return replace(axes, vectors=axes.vectors * np.sign(agreement))

    @cached_property
    def _links(self) -> Links:
        return Links(self._original.triplet, self.steps.gap_categories)

    @cached_property
    def _components(self) -> pd.DataFrame | None:
        return self.ordination.signed_tables.get("components")

    @cached_property
    def _shown(self) -> Mask:
        """The active categories that get regions."""
        return np.asarray((self._original.triplet.scale > 0) & self.rows.encoding.is_level & (self._components is None))

    @cached_property
    def _supplementary(self) -> Mask:
        encoding = self.rows.encoding
        return encoding.is_level & ~np.isin(encoding.sources, self.ordination.projection.encoding.sources)

    @cached_property
    def _placed(self) -> Mask:
        """A numeric column has no region, but it has a say in the alignment."""
        has_regions = self._shown.any() or self._supplementary.any()
        return np.asarray(((self._original.triplet.scale > 0) | self._supplementary) & has_regions)

    def _map(self, axes: Axes) -> Matrix:
        """The coordinates of the placed columns, with NaN for those that a resample lacks."""
        coordinates, is_present = axes.column_coordinates, axes.triplet.scale > 0
        if (extra := self._supplementary).any():
            found = Associations(axes)
            coordinates[extra] = (found.means * axes.supplementary_stretch)[extra]
            is_present[extra] = found.shares[extra] > 0
        return np.where(is_present[:, None], padded(coordinates, self.ordination.count), np.nan)[self._placed]

    def _base(self, categories: Mask) -> Base:
        triplet = self._original.triplet
        counts, self_pairs = triplet.sums.by_column[:, categories]
        masses = triplet.covariance.centre[categories] * triplet.sums.by_class[1].sum()
        return Base(counts, masses**2 / self_pairs, self._freedom)

    @property
    def _freedom(self) -> float:
        is_simple = self.rows.design is None and self.rows.weights is self.rows.repeats
        return np.inf if is_simple else self.rows.sampling.freedom(self.rows.masses, self.rows.repeats)

    def _intervals(self, resampling: Resampling, statistics: list[Matrix]) -> pd.DataFrame | None:
        if self._components is None:
            return None
        # An entry near 1 can only fall in a resample, so percentile intervals would miss a truth that lies above it.
        reach = np.quantile(statistics, resampling.level, axis=0)
        if len(self._components) < len(reach):
            reach = reach[self._original.triplet.scale > 0]
        reach *= np.sqrt(widening(self._freedom, 1, resampling.level))
        entries = self._components.to_numpy()
        lengths = np.linalg.norm(entries, axis=0)  # Resamples are compared as directions, of unit length.
        low, high = (np.clip(entries + sign * reach * lengths, -lengths, lengths) for sign in (-1, 1))
        ends = {"": entries, " low": low, " high": high}
        columns = {name + end: ends[end][:, axis] for axis, name in enumerate(self._components.columns) for end in ends}
        return pd.DataFrame(columns, self._components.index)


def _variances_of_one_row(found: Associations, shown: Mask) -> Vector:
    """The variance, on each axis, of a category that one random row holds."""
    principal, standard_means = found.axes.column_coordinates[shown], found.means[shown] / found.deviations
    # The category pulls its own row further out, and the more so the nearer the axis is to one that it makes alone.
    alone = (found.shares * found.triplet.scale**2)[shown].max()
    leverage = 1 / np.maximum(1 - alone / found.deviations**2, 0.2)
    return np.asarray(ratio((principal**2).sum(axis=0), (standard_means**2).sum(axis=0)) * leverage**2)


def _matched(vectors: Matrix, target: Matrix) -> Matrix:
    """Flip and swap the axes to agree best with the target's. Unlike Procrustes, this does not turn them."""
    from scipy.optimize import linear_sum_assignment  # It is slow to import.

    cosines = target.T @ vectors
    places, order = linear_sum_assignment(np.abs(cosines), maximize=True)
    return np.asarray(vectors[:, order] * np.where(cosines[places, order] < 0, -1.0, 1.0))
