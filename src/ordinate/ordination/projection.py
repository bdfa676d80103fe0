"""The map from any rows to a model's axes, and back."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ordinate.data.encoding import Encoding
from ordinate.data.frames import Frame, holds_numbers
from ordinate.data.missing import missing_cells
from ordinate.data.rows import Rows
from ordinate.data.transformations import INVERSES, row_totals, transformed
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.completion import Completed, Imputer
from ordinate.linalg.regression import with_products
from ordinate.linalg.varimax import scoring, stretched
from ordinate.messages import InputError, Notice, counted, listed, warn
from ordinate.ordination.points import Points, by_axis


@dataclass(frozen=True)
class Projection:
    """A row lies at ((coded row - centre) * scale) @ vectors."""

    encoding: Encoding
    centre: Vector
    scale: Vector
    vectors: Matrix
    deviations: Vector
    """The standard deviation of the fitted rows along each axis."""
    total_mass: float
    mean_weight: float
    """What a row that comes with no weight counts for."""
    empty: Codes
    """The columns in which the fit saw no counts. They are no part of a later row's profile."""
    notes_new_counts: bool = False
    """Whether counts outside the profile get a warning."""
    ignores_gaps: bool = False
    groups: Mapping[Hashable, Mask] = field(default_factory=dict)
    """The coded columns of each group, where each has its own view of a row."""
    imputer: Imputer | None = None
    is_rotated: bool = False
    transformation: str | None = None
    """What is done to a row's numbers before it is coded."""

    @property
    def holds_counts(self) -> bool:
        return self.encoding.as_profiles or self.encoding.as_roots

    @property
    def axes(self) -> Matrix:
        """The axes in the space of the rows."""
        return self.vectors

    def along(self, axes: Matrix) -> "Projection":
        """The projection on other directions of that space."""
        return replace(self, vectors=axes)

    def duals(self, coefficients: Matrix) -> Matrix:
        """The directions along which a row lies at its inner products with the rows of these coefficients."""
        return coefficients.T

    @property
    def coefficients(self) -> Matrix:
        return np.asarray(scoring(self.vectors, self.is_rotated) * self.scale[:, None])

    def rows(self, frame: Frame, unseen: str = "warn", noun: str = "column") -> Rows:
        """Code any rows as the fitted ones were. `noun` is what messages call the frame's columns."""
        if self.notes_new_counts:
            self._note_new_counts(frame, noun)
        changed = frame
        if self.transformation:
            numeric = self.encoding.find(frame)[: len(self.encoding.numeric)]
            changed = transformed(frame, numeric, self.transformation)
        table, totals = self.encoding.encode(changed, unseen, self.ignores_gaps or self.imputer is not None)
        if self.transformation == "profile":
            totals = np.sign(row_totals(frame, numeric))
        rows = Rows.unlabelled(frame, self.encoding, table, totals)
        if self.imputer and (missing := missing_cells(rows, self.imputer.gaps)).any():
            return replace(rows, table=Completed.of(table, self.imputer, missing, self.encoding.variable_of))
        return rows

    def scores(self, rows: Rows) -> Matrix:
        with np.errstate(invalid="ignore", over="ignore"):
            return self._checked(rows.table.times(self.centre, self.coefficients), rows)

    def partial_scores(self, rows: Rows) -> dict[Hashable, Matrix]:
        """For G groups, G times each one's part of the scores."""
        parts = np.hstack([self.vectors * columns[:, None] for columns in self.groups.values()])
        scores = replace(self, vectors=len(self.groups) * parts).scores(rows)
        return dict(zip(self.groups, np.hsplit(scores, len(self.groups)), strict=True))

    def points(self, rows: Rows) -> Points:
        with np.errstate(invalid="ignore", over="ignore"):
            placed = rows.table.placed(self.centre, self.coefficients, self.scale**2)
        scores, squared_distances = (self._checked(by_row, rows) for by_row in placed)
        if self.is_rotated:
            squared_distances = stretched(squared_distances, scores, self.vectors)
        for counts in (columns * self.encoding.is_count for columns in self.groups.values()):
            if counts.any():  # How much of a row's total a group holds is no part of its distance.
                roots = np.sqrt(self.centre * counts)[:, None]
                share = replace(self, vectors=roots / np.linalg.norm(roots)).scores(rows)
                squared_distances = np.maximum(squared_distances - share[:, 0] ** 2, 0.0)
        weights = np.full(len(rows), self.mean_weight) if rows.weights is None else rows.weights
        masses = weights * (1.0 if rows.totals is None else rows.totals) / self.total_mass
        return Points(rows.frame.rows.index, scores, masses, squared_distances, self.deviations)

    def restored(self, scores: Matrix) -> Matrix:
        """The coded rows that lie at `scores` and nearest the centre."""
        offsets = ratio(scores @ np.linalg.pinv(scoring(self.vectors, self.is_rotated)), self.scale)
        passive = self.encoding.is_level & (self.scale == 0)
        # A variable's indicators sum to one, so its passive categories share what the others leave.
        for source in np.unique(self.encoding.sources[passive]):
            levels = self.encoding.sources == source
            shares = ratio(self.centre[levels & passive], self.centre[levels & passive].sum())
            offsets[:, levels & passive] = -np.outer(offsets[:, levels].sum(axis=1), shares)
        return np.asarray(self.centre + offsets)

    def decoded(self, table: Matrix) -> Matrix | pd.DataFrame:
        """Coded rows as numbers, as the likeliest categories, or as profiles with their empty columns."""
        table = self.encoding.decode(table)
        if self.transformation in INVERSES and not self.holds_counts:
            table = INVERSES[self.transformation](table)
        if not len(self.empty):
            return table
        order = np.argsort(np.concatenate([self.encoding.numeric, self.empty]))
        return np.pad(table, ((0, 0), (0, len(self.empty))))[:, order]

    @property
    def active(self) -> Codes:
        """For each coded column that takes part, the column of the fitted frame that it comes from."""
        return np.asarray(self.encoding.sources[self.scale > 0])

    @property
    def loadings(self) -> pd.DataFrame:
        """The eigenvectors' entries, for the columns that take part."""
        return by_axis(self.vectors[self.scale > 0], self.encoding.labels[self.scale > 0])

    def check(self, axes: int) -> None:
        width = len(self.encoding.labels)
        shapes = [array.shape for array in (self.centre, self.scale, self.vectors, self.deviations)]
        if self.imputer:
            self.imputer.fill(
                np.zeros((1, width)), self.imputer.gaps[None] | (self.imputer.centre > self.centre), np.zeros(1, int)
            )
        if shapes != [(width,), (width,), (width, axes), (axes,)] or not np.isfinite(self.vectors).all():
            raise InputError("The projection's arrays do not fit together.")

    def flipped(self, signs: Vector) -> "Projection":
        return replace(self, vectors=self.vectors * signs)

    def _checked(self, by_row: Matrix, rows: Rows) -> Matrix:
        """Refuse rows with gaps, and put those with no counts at the origin."""
        if not np.isfinite(by_row).all():
            self.encoding.refuse_gaps(rows.frame)
        if self.encoding.as_profiles or self.transformation == "profile":
            by_row[rows.totals == 0] = 0.0
        return by_row

    def _note_new_counts(self, frame: Frame, noun: str) -> None:
        self.encoding.columns.find(self.encoding.numeric, frame.columns, noun, of_counts=noun == "column")
        if len(new := self._new_counts(frame)):
            place = f"{counted(len(new), noun)} that the model did not see"
            warn(Notice("unseen", f"The counts in {place} ({listed(new)}) are ignored."))

    def _new_counts(self, frame: Frame) -> Collection[Hashable]:
        """The columns of a later frame that hold counts, though the fit had none of that name."""
        fitted, new = self.encoding.columns, self.empty
        if len(frame.columns) == len(self.centre):
            new = new[:0]
        elif fitted.are_names and frame.columns.are_names:
            unknown = np.flatnonzero(~frame.columns.index.isin(fitted.index.delete(self.empty)))
            new = np.array([at for at in unknown if frame.is_numeric or holds_numbers(frame.column(at))], dtype=np.intp)
        return frame.columns.index[new[(frame.numbers(new) > 0).sum(axis=0) > 0]] if len(new) else ()


@dataclass(frozen=True, kw_only=True)
class InteractionProjection(Projection):
    """The scores of terms with interactions. The `vectors` are those of `products` of the coded columns."""

    products: tuple[tuple[int, ...], ...]
    origin: Vector
    """The factors of the products are measured from here."""
    means: Vector

    def scores(self, rows: Rows) -> Matrix:
        values = rows.table.minus(self.centre) + self.centre  # An unseen category is the average answer.
        return self._checked((with_products(values, self.origin, self.products) - self.means) @ self.vectors, rows)
