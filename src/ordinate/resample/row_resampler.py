"""The test and the bootstrap of any method whose rows are individuals."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Mask, Matrix, Vector, ratio
from ordinate.linalg.eigen import SQUARE_PREFERRED
from ordinate.messages import DegenerateError, InputError
from ordinate.ordination.associations import Associations
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes
from ordinate.resample.distinct import against_changes, category_departures
from ordinate.resample.draws import Random, Resampling
from ordinate.resample.nulls import Null
from ordinate.resample.random_rows import require_whole_repeats, resampled
from ordinate.resample.significance import PermutationTest
from ordinate.resample.spreads import Base, Moves, Spreads, pooled, require_fitted, widening
from ordinate.resample.steps import Steps
from ordinate.resample.table_axes import padded
from ordinate.show.regions import Bootstrap


@dataclass(frozen=True)
class _Refits:
    """What is kept of some resamples."""

    moves: Moves
    vectors: list[Matrix]
    departures: list[Vector]


@dataclass(frozen=True)
class RowResampler:
    ordination: Ordination
    rows: Rows
    steps: Steps
    null: Callable[[Rows], Null]
    unrotated: "RowResampler | None" = None

    def test(self, resampling: Resampling) -> PermutationTest:
        if self.unrotated:
            test = self.unrotated.test(resampling)
            remark = "These are the axes before rotation. Rotate only as many as are real."
            return replace(test, sentences=(*test.sentences, remark))
        require_whole_repeats(self.rows)
        return self.null(self.rows).test(self.ordination, self.steps, resampling)

    def bootstrap(self, resampling: Resampling) -> Bootstrap:
        """Regions for the categories, and intervals for the components if the result has them."""
        require_whole_repeats(self.rows)
        if self._shown.any() and not self._original.triplet.sums.moments:
            raise InputError(f"Regions are computed for up to {SQUARE_PREFERRED:,} categories. Merge or drop some.")
        parts = list(resampling.batches("Resampling", self._refits, 8))
        covariances, cosines = pooled(part.moves for part in parts)
        cause = "the rows are too few for this model. Add rows or, for a ratio, raise shrinkage."
        require_fitted(len(cosines), resampling, cause)
        found, points, spreads = (
            Associations(self._original),
            self.ordination.points,
            Spreads(resampling, self.rows.units),
        )
        if (shown := self._shown).any():
            changes = np.array([change for part in parts for change in part.departures])
            distinct = against_changes(category_departures(found.triplet)[shown], changes, self._freedom)
            units = _spread_of_one_row(found, shown)
            spreads.add(
                "columns", points["columns"], self._base(shown), covariances[shown[self._placed]], units, distinct
            )
        if (extra := self._supplementary).any():
            name, units = "supplementary_columns", (found.deviations * found.axes.supplementary_stretch) ** 2
            spreads.add(name, points[name], self._base(extra), covariances[extra[self._placed]], units, None)
        drawn = [vectors for part in parts for vectors in part.vectors]
        return spreads.result(cosines, self._intervals(drawn, resampling) if drawn else None)

    @cached_property
    def _original(self) -> Axes:
        """With the signs of the ordination."""
        axes = self.steps.solve(self.rows)
        agreement = (axes.vectors[axes.triplet.scale > 0] * self.ordination.projection.loadings.to_numpy()).sum(axis=0)
        return replace(axes, vectors=axes.vectors * np.sign(agreement))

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
        """Of the placed columns, with NaN for those that a resample lacks."""
        coordinates, is_present = axes.column_coordinates, axes.triplet.scale > 0
        if (extra := self._supplementary).any():
            found = Associations(axes)
            coordinates[extra], is_present[extra] = (
                (found.means * axes.supplementary_stretch)[extra],
                found.shares[extra] > 0,
            )
        return np.where(is_present[:, None], padded(coordinates, self.ordination.count), np.nan)[self._placed]

    @cached_property
    def _target(self) -> Matrix:
        return self._map(self._original)

    def _refits(self, size: int, random: Random) -> _Refits:
        fits, original, count = [], self._original, self.ordination.count
        for _ in range(size):
            with suppress(DegenerateError):  # A resample of few rows may have nothing that varies.
                fits.append(self.steps.solve(resampled(self.rows, random)))
        vectors = [padded(fit.vectors, count) for fit in fits]
        vectors = [_matched(drawn, original.vectors) for drawn in vectors] if original.is_rotated else vectors
        cosines = np.reshape([(drawn * original.vectors).sum(axis=0) for drawn in vectors], (-1, count))
        maps = np.reshape([self._map(fit) for fit in fits], (len(fits), *self._target.shape))
        return _Refits(
            Moves.of(maps, self._target, original.triplet.masses[self._placed], cosines),
            [] if self._components is None else vectors,
            [category_departures(original.triplet, fit.triplet)[self._shown] for fit in fits if self._shown.any()],
        )

    def _base(self, categories: Mask) -> Base:
        triplet = self._original.triplet
        counts, self_pairs = triplet.sums.by_column[:, categories]
        masses = triplet.covariance.centre[categories] * triplet.sums.by_class[1].sum()
        return Base(counts, masses**2 / self_pairs, self._freedom)

    @property
    def _freedom(self) -> float:
        is_simple = self.rows.design is None and self.rows.weights is self.rows.repeats
        return np.inf if is_simple else self.rows.sampling.freedom(self.rows.masses, self.rows.repeats)

    def _intervals(self, drawn: list[Matrix], resampling: Resampling) -> pd.DataFrame:
        assert self._components is not None
        original, is_whole_table = self._original.vectors, len(self._components) == len(self._original.vectors)
        shown = slice(None) if is_whole_table else self._original.triplet.scale > 0
        # An entry near 1 can only fall in a resample, so percentile intervals would miss a truth that lies above it.
        reach = np.quantile([np.abs(_matched(one, original) - original) for one in drawn], resampling.level, axis=0)[
            shown
        ]
        reach *= np.sqrt(widening(self._freedom, 1, resampling.level))
        entries = self._components.to_numpy()
        ends = {"": entries, " low": np.maximum(entries - reach, -1.0), " high": np.minimum(entries + reach, 1.0)}
        columns = {name + end: ends[end][:, axis] for axis, name in enumerate(self._components.columns) for end in ends}
        return pd.DataFrame(columns, self._components.index)


def _spread_of_one_row(found: Associations, shown: Mask) -> Vector:
    """The variance, on each axis, of a category that one random row holds."""
    principal, standard_means = found.axes.column_coordinates[shown], found.means[shown] / found.deviations
    # The category pulls its own row further out, and the more so the nearer the axis is to one that it makes alone.
    alone = (found.shares * found.triplet.scale**2)[shown].max()
    leverage = 1 / np.maximum(1 - alone / found.deviations**2, 0.2)
    return np.asarray(ratio((principal**2).sum(axis=0), (standard_means**2).sum(axis=0)) * leverage**2)


def _matched(vectors: Matrix, target: Matrix) -> Matrix:
    """Procrustes among flips and swaps."""
    from scipy.optimize import linear_sum_assignment  # It is slow to import.

    cosines = target.T @ vectors
    places, order = linear_sum_assignment(np.abs(cosines), maximize=True)
    return np.asarray(vectors[:, order] * np.where(cosines[places, order] < 0, -1.0, 1.0))
