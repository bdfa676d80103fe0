"""The map from any rows to axes that were found from distances."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.distances import BY_PAIRS, OF_COUNTS, coded_for, given_distances, refuse_unsound
from ordinate.data.frames import Frame, Labels
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Matrix, Vector, spans
from ordinate.linalg.overlaps import Overlaps, log_ratios
from ordinate.linalg.tables import Dense, Sparse, Table, table_of
from ordinate.linalg.threads import parallel_map
from ordinate.linalg.triangle import STRIP_ROWS
from ordinate.messages import InputError
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection
from ordinate.progress import progress


@dataclass(frozen=True)
class Reference:
    """What a new row is measured against. Its features are (t - centre) @ weights.

    Under a Euclidean distance, t is the coded row. Under any other, it is -d²/2 for the row's distances d to the fitted
    rows, which is Gower's formula for adding a point.
    """

    distance: str
    centre: Vector
    weights: Matrix
    table: Matrix | sparse.csr_array | None = None
    """The coded rows of the fit, where distances to them must be computed."""
    known: Matrix | None = None
    """What `measured` gives for those rows."""

    def measured(self, rows: Table) -> Matrix:
        """Give each row's features, and in a last column its squared distance from the centre."""
        assert isinstance(rows, Dense | Sparse)
        if self.distance not in BY_PAIRS:
            points = log_ratios(rows) if self.distance == "aitchison" else rows
            return np.column_stack(points.placed(self.centre, self.weights, np.ones(len(self.centre))))
        if self.known is not None and _are_equal(rows.values, self.table):
            return self.known
        overlaps = None if self.table is None else self._overlaps

        def of_strip(span: slice) -> Matrix:
            if overlaps:
                overlaps.fill(rows.take(span), distances := np.empty((span.stop - span.start, len(self.centre))))
            halves = -0.5 * (distances if overlaps else rows.rows_at(span)) ** 2
            return np.column_stack(
                [(halves - self.centre) @ self.weights, self.centre.mean() - 2 * halves.mean(axis=1)]
            )

        strips = spans(len(rows), STRIP_ROWS)
        return np.vstack(list(progress("Placing rows", parallel_map(of_strip, strips), len(strips))))

    @cached_property
    def _overlaps(self) -> Overlaps:
        return Overlaps(self.table, self.distance)


@dataclass(frozen=True, kw_only=True)
class DistanceProjection(Projection):
    """A row lies at its features @ mixes. The `vectors` place no row: they are the columns' directions on the axes."""

    distance: str
    adds_one: bool
    """Whether Aitchison's distance adds 1 before it takes logarithms."""
    mixes: Matrix
    reference: Reference | None
    """None in a saved model that lacks the fitted table."""
    total_labels: pd.Index
    """The rows of totals that the fit left out. They get no place later either."""

    @property
    def holds_counts(self) -> bool:
        return self.distance in OF_COUNTS

    @property
    def axes(self) -> Matrix:
        return self.mixes

    def along(self, axes: Matrix) -> "DistanceProjection":
        return replace(self, mixes=axes)

    def duals(self, coefficients: Matrix) -> Matrix:
        """The features are the kept axes, and then the products with the coefficients."""
        return np.eye(len(self.mixes))[:, len(self.deviations) :]

    def rows(self, frame: Frame, unseen: str = "warn", noun: str = "column") -> Rows:
        columns = self.encoding.columns
        if self.reference is None:
            raise InputError.of(
                "New rows are placed by their distances to the fitted ones, which this saved model does not hold. "
                "Fit it with {option:save_table=True}, and save it again."
            )
        if self.distance == "precomputed":
            refuse_unsound(frame, found := columns.find(np.arange(len(columns)), frame.columns))
            table, has_place = table_of(given_distances(frame, found)), np.ones(len(frame), dtype=bool)
        else:
            if self.holds_counts:
                self._note_new_counts(frame, noun)
            choices = self.encoding.find(frame), self.transformation, self.adds_one
            table, has_place, _ = coded_for(self.distance, frame, *choices)
        if len(self.total_labels):
            has_place = has_place & ~frame.rows.index.isin(self.total_labels)
        return Rows.unlabelled(frame, self.encoding, table, has_place.astype(np.float64))

    def scores(self, rows: Rows) -> Matrix:
        return self.points(rows).coordinates

    def points(self, rows: Rows) -> Points:
        assert self.reference
        has_place = np.ones(len(rows), dtype=bool) if rows.totals is None else rows.totals > 0
        measured = np.zeros((len(rows), len(self.mixes) + 1))
        if has_place.any():
            table = rows.table if has_place.all() else rows.table.take(np.flatnonzero(has_place))
            measured[has_place] = self.reference.measured(table)
        scores, masses = measured[:, :-1] @ self.mixes, has_place * (1.0 if rows.weights is None else rows.weights)
        # Negative eigenvalues can leave a row nearer to the centre than the map shows it, and its cos2 above 1.
        squared = np.maximum(measured[:, -1], (scores[:, : len(self.deviations)] ** 2).sum(axis=1))
        return Points(rows.frame.rows.index, scores, masses / self.total_mass, squared, self.deviations)

    def restored(self, scores: Matrix) -> NoReturn:
        raise InputError("A place on a map of distances stands for no row of the table, so it has no inverse.")

    def flipped(self, signs: Vector) -> "DistanceProjection":
        return replace(self, vectors=self.vectors * signs, mixes=self.mixes * signs)

    def without_individuals(self) -> "DistanceProjection":
        """Drop the fitted rows. The columns of given distances are those rows too."""
        if self.distance == "precomputed":
            columns = Labels(pd.RangeIndex(0), False)
            return replace(self, reference=None, encoding=replace(self.encoding, columns=columns))
        return replace(self, reference=None) if self.distance in BY_PAIRS else self

    def check(self, axes: int) -> None:
        super().check(axes)
        shapes = [(self.mixes.shape, (len(self.mixes), axes))]
        if reference := self.reference:
            shapes += [(reference.weights.shape, (len(reference.centre), len(self.mixes)))]
            if reference.table is not None and reference.known is not None:
                shapes += [(reference.known.shape, (len(reference.centre), len(self.mixes) + 1))]
                shapes += [(reference.table.shape, (len(reference.centre), len(self.centre)))]
        if any(found != wanted for found, wanted in shapes):
            raise InputError("The projection's arrays do not fit together.")


def _are_equal(values: Any, table: Any) -> bool:
    if values.shape != table.shape or sparse.issparse(values) != sparse.issparse(table):
        return False
    return not (values != table).sum()
