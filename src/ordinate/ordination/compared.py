"""The rows of a table as a distance compares them: their space, and the map of any axes in it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.contingency import trimmed
from ordinate.data.counts import Counts
from ordinate.data.distances import (
    BY_PAIRS,
    NEEDS_COUNTS,
    OF_COUNTS,
    checked_strip,
    coded_for,
    require_pairs,
    square_of,
)
from ordinate.data.encoding import Encoding
from ordinate.data.frames import Frame
from ordinate.data.rows import Rows
from ordinate.data.sums import SampleSize
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.linalg.eigen import Spectrum
from ordinate.linalg.implicit_covariance import ImplicitCovariance
from ordinate.linalg.overlaps import Overlaps, log_ratios
from ordinate.linalg.tables import Dense, Sparse, table_of
from ordinate.messages import DegenerateError, InputError, Notice, Phrase, counted
from ordinate.ordination.canonical import Canonical
from ordinate.ordination.distance_projection import DistanceProjection, Reference
from ordinate.ordination.explained import Explained
from ordinate.ordination.gram_space import GramSpace
from ordinate.ordination.notices import empty_rows
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.ordination.spaces import TableSpace

_NO_DISTANCE = 1e-13
"""Distances from 0 to 1 that are all below this are rounding error."""


@dataclass(frozen=True)
class Compared(Explained):
    distance: str
    adds_one: bool
    total_labels: pd.Index

    @classmethod
    def of(
        cls, frame: Frame, distance: str, transformation: str | None, margins: bool, min_frequency: Any
    ) -> "Compared":
        """Totals, rare columns and empty rows are left out. An empty column stays, since a later row may fill it."""
        if distance in BY_PAIRS:
            require_pairs(len(frame))
        _require_three(len(frame))
        kept, columns, notices = np.arange(len(frame)), np.arange(len(frame.columns)), list[Notice]()
        if distance in OF_COUNTS:
            extra = np.zeros(len(kept), dtype=bool), np.zeros(len(columns), dtype=bool)
            counts = Counts.read(frame, columns, NEEDS_COUNTS)
            if len(columns) < 2:
                raise InputError.of("This distance needs at least two columns{}.", Phrase(" (n_features=1)"))
            kept, columns, _, notices = trimmed(frame, counts, extra, margins, min_frequency)
        total_labels, adds_one = frame.rows.index.delete(kept), False
        if distance == "precomputed":
            frame = square_of(frame)
            table, columns = table_of(frame.numbers(columns)), columns[:0]
        else:
            table, is_filled, adds_one = coded_for(distance, frame.take(kept), columns, transformation, None)
            if not is_filled.all():
                notices += empty_rows(int((~is_filled).sum()), frame.rows.index[kept[~is_filled]])
                table, kept = table.take(np.flatnonzero(is_filled)), kept[is_filled]
        _require_three(len(kept))
        encoding = Encoding(frame.columns, columns, columns[:0], ())
        rows = Rows.unlabelled(frame.take(kept), encoding, table, None)
        return cls(rows, kept, transformation, notices, distance, adds_one, total_labels)

    @cached_property
    def space(self) -> TableSpace | GramSpace:
        table = self._table
        if self.distance not in BY_PAIRS:
            rows = replace(self.rows, table=log_ratios(table)) if self.distance == "aitchison" else self.rows
            return TableSpace(rows, "euclidean")
        if self.distance == "precomputed":
            space, least = GramSpace(len(table), partial(checked_strip, self.rows.frame)), 0.0
        else:
            overlaps = Overlaps(table.values, self.distance)
            space, least = GramSpace(len(table), lambda rows, out: overlaps.fill(table.take(rows), out)), _NO_DISTANCE
        if space.total <= least**2:
            raise DegenerateError("All distances are zero, so there is nothing to map. Check the table.")
        return space

    def axes(self, canonical: Canonical) -> Ordination:
        held, scores = canonical.held, canonical.regressors.scores
        duals = self.space.duals(canonical.basis, canonical.coefficients)
        weights = np.hstack([canonical.spectrum.vectors, duals])
        fit = self.mapped(canonical.spectrum, weights, scores[:, held:] @ canonical.rotation, scores[:, :held])
        return fit.adding(details={"coefficients": canonical.coefficients @ weights})

    def mapped(self, spectrum: Spectrum, weights: Matrix, standard: Matrix, conditions: Matrix) -> Ordination:
        """Give the map on which the rows have these `standard` coordinates. The `weights` begin with those of its axes.

        A column lies at its covariances with those coordinates, and its distance is of what the `conditions` leave.
        """
        deviations, encoding = np.sqrt(spectrum.leading), self.rows.encoding
        centre, variances, covariances = self._column_moments(np.hstack([standard, conditions]))
        if self.distance in BY_PAIRS:
            # The columns' units are not those of the distances, so their variances are scaled to the total inertia.
            factor = ratio(self.space.total, variances.sum())
            variances, covariances = variances * factor, covariances * np.sqrt(factor)
        coordinates, conditioned = np.hsplit(covariances, [len(deviations)])
        vectors = ratio(coordinates, np.linalg.norm(coordinates, axis=0))
        squared, ones = np.maximum(variances - (conditioned**2).sum(axis=1), 0.0), np.ones(len(centre))
        projection = DistanceProjection(
            encoding, centre, ones, vectors, deviations,
            total_mass=float(len(self.rows)), mean_weight=1.0, empty=self.kept[:0], transformation=self.transformation,
            distance=self.distance, adds_one=self.adds_one, total_labels=self.total_labels,
            mixes=np.eye(weights.shape[1], len(deviations)), reference=self._reference(weights),
        )  # fmt: skip
        columns = Points(encoding.labels, coordinates, ones, squared, deviations, vectors**2)
        size = SampleSize.of(self.rows)
        return Ordination(spectrum.values, self.space.total, projection, size=size, points={"columns": columns})

    @property
    def _table(self) -> Dense | Sparse:
        assert isinstance(self.rows.table, Dense | Sparse)
        return self.rows.table

    def _reference(self, weights: Matrix) -> Reference:
        if isinstance(space := self.space, TableSpace):
            return Reference(self.distance, space.covariance.centre, weights * space.scale[:, None])
        weights = weights - weights.mean(axis=0)  # Rounding leaves a sum, which a small axis would magnify.
        if self.distance == "precomputed":
            return Reference(self.distance, space.means, weights)
        known = np.column_stack([space.coordinates(weights), space.gram.diagonal])
        return Reference(self.distance, space.means, weights, self._table.values.copy(), known)

    def _column_moments(self, scores: Matrix) -> tuple[Vector, Vector, Matrix]:
        """Give the coded columns' means, their variances, and their covariances with these scores."""
        if self.distance == "precomputed":
            return np.empty(0), np.empty(0), scores[:0]
        space = self.space
        is_own = isinstance(space, TableSpace) and space.rows is self.rows
        covariance = space.covariance if is_own else ImplicitCovariance(self._table, space.shares)  # type: ignore[union-attr]
        centre, variances = covariance.centre, covariance.variances
        covariances = covariance.rows_transposed_times(scores * space.shares[:, None])
        if self.distance != "aitchison":
            return centre, variances, covariances
        # These columns are logarithms less the mean logarithm of their row.
        with_mean = covariance.times(np.full((len(centre), 1), 1 / len(centre)))[:, 0]
        return (
            centre - centre.mean(),
            variances - 2 * with_mean + with_mean.mean(),
            covariances - covariances.mean(axis=0),
        )


def _require_three(rows: int) -> None:
    if rows < 3:
        size, shape = counted(rows, "row"), Phrase(f" (n_samples={rows})")
        raise InputError.of("A map of distances needs at least three rows to compare, but there are {}{}.", size, shape)
