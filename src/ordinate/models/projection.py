"""The map from any rows to a model's axes, and back."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.core.arrays import Matrix, Vector, ratio
from ordinate.inputs.encoding import Encoded, Encoding
from ordinate.inputs.frames import Frame
from ordinate.results.points import Points, by_axis


@dataclass(frozen=True)
class Projection:
    """A row lies at ((encoded row - centre) * scale) @ vectors."""

    encoding: Encoding
    centre: Vector
    scale: Vector
    vectors: Matrix
    deviations: Vector
    """Of the fitted rows, along each axis."""

    def scores(self, frame: Frame, encoded: Encoded) -> Matrix:
        with np.errstate(invalid="ignore", over="ignore"):
            return self._checked(encoded.table.times(self.centre, self.vectors * self.scale[:, None]), frame, encoded)

    def points(self, frame: Frame, encoded: Encoded, masses: Vector) -> Points:
        with np.errstate(invalid="ignore", over="ignore"):
            placed = encoded.table.placed(self.centre, self.vectors * self.scale[:, None], self.scale**2)
        scores, squared_distances = (self._checked(by_row, frame, encoded) for by_row in placed)
        return Points(frame.rows.index, scores, masses, squared_distances, self.deviations)

    def _checked(self, by_row: Matrix, frame: Frame, encoded: Encoded) -> Matrix:
        """Refuse rows with gaps, and put those with no counts at the origin."""
        if not np.isfinite(by_row).all():
            self.encoding.refuse_gaps(frame)
        if encoded.totals is not None:
            by_row[encoded.totals == 0] = 0.0
        return by_row

    def restored(self, scores: Matrix) -> Matrix:
        """The encoded rows that lie at `scores` and nearest the centre."""
        offsets = ratio(scores @ np.linalg.pinv(self.vectors), self.scale)
        passive = self.encoding.is_level & (self.scale == 0)
        # A variable's indicators sum to one, so its passive categories share what the others leave.
        for source in np.unique(self.encoding.sources[passive]):
            own = self.encoding.sources == source
            shares = self.centre[own & passive] / self.centre[own & passive].sum()
            offsets[:, own & passive] = -np.outer(offsets[:, own].sum(axis=1), shares)
        return np.asarray(self.centre + offsets)

    @property
    def loadings(self) -> pd.DataFrame:
        """The eigenvectors' entries, for the columns that take part."""
        return by_axis(self.vectors[self.scale > 0], self.encoding.labels[self.scale > 0])

    def check(self, axes: int) -> None:
        width = len(self.encoding.labels)
        shapes = [array.shape for array in (self.centre, self.scale, self.vectors, self.deviations)]
        if shapes != [(width,), (width,), (width, axes), (axes,)] or not np.isfinite(self.vectors).all():
            raise ValueError("The projection's arrays do not fit together.")

    def flipped(self, signs: Vector) -> "Projection":
        return replace(self, vectors=self.vectors * signs)
