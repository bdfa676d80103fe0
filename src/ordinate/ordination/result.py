"""The one result of a fit. Summaries, maps, exports and the model file read nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.sums import SampleSize
from ordinate.linalg.arrays import Mask, Vector, ratio
from ordinate.messages import InputError, Notice, counted
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection


@dataclass(frozen=True, repr=False, eq=False)
class Ordination:
    spectrum: Vector
    """Every eigenvalue that is known, kept or not."""
    total: float
    """What the axes' shares are of. NaN if it is not computed."""
    projection: Projection
    column_projection: Projection | None = None
    """For a table whose rows are points of the map, and not individuals: what places more columns."""
    size: SampleSize | None = None
    """The size of the sample, where the rows are individuals."""
    points: Mapping[str, Points] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The tables that stay as they are when an axis is flipped."""
    signed_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The tables whose columns are the axes, and flip with them."""
    axis_figures: pd.DataFrame | None = None
    """One row an axis."""
    figures: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    """What only the method itself reads."""
    notices: tuple[Notice, ...] = ()
    individuals: Mapping[str, Points] = field(default_factory=dict)
    """Points that a method keeps of individuals. No model file holds them."""

    @property
    def count(self) -> int:
        """The number of kept axes."""
        return len(self.projection.deviations)

    @property
    def eigenvalues(self) -> Vector:
        return self.spectrum[: self.count]

    @property
    def ratios(self) -> Vector:
        return ratio(self.figures.get("additive_eigenvalues", self.eigenvalues), self.total)

    @property
    def has_individuals(self) -> bool:
        """Whether the rows are individuals, of whom the result keeps nothing."""
        return self.column_projection is None

    def took_part(self, rows: pd.Index) -> Mask:
        """Mark the fitted rows that shaped the axes, which totals did not. In any other table, all are marked."""
        side = self.column_projection
        if side is None or not rows.equals(side.encoding.columns.index):
            return np.ones(len(rows), dtype=bool)
        return np.isin(np.arange(len(rows)), side.active)

    def signed_contributions(self) -> dict[str, pd.DataFrame]:
        """Give the contributions of each set of points, under their wording and with the signs of their coordinates."""
        sides = {"rows": self.column_projection, "columns": self.projection}
        shares = {name: _signed_shares(side.loadings) for name, side in sides.items() if side}
        if "fitted_rows" in self.points:  # The loadings are then of the fitted places, where no row is drawn.
            shares["rows"] = self.points["rows"].contributions * np.sign(self.points["rows"].coordinates)
        return {
            name: side.encoding.codebook.worded(shares[name])
            for name, side in sides.items()
            if side and len(shares[name])
        }

    def adding(self, notices: Iterable[Notice] = (), **parts: Mapping[str, Any]) -> "Ordination":
        """Add notices, and entries to the named fields."""
        merged: dict[str, Any] = {name: {**getattr(self, name), **more} for name, more in parts.items()}
        return replace(self, notices=(*self.notices, *notices), **merged)

    def flipped(self, signs: Vector) -> "Ordination":
        return replace(
            self,
            projection=self.projection.flipped(signs),
            column_projection=self.column_projection and self.column_projection.flipped(signs),
            points={name: points.flipped(signs) for name, points in self.points.items()},
            individuals={name: points.flipped(signs) for name, points in self.individuals.items()},
            signed_tables={name: table * signs for name, table in self.signed_tables.items()},
        )

    def aligned_with(self, reference: "Ordination") -> "Ordination | None":
        """Flip the axes to agree on the columns that the two share. If they share none, the result is None.

        Given distances have no columns, so their maps agree on the rows.
        """
        loadings, others = self.projection.loadings, reference.projection.loadings
        if (loadings.empty or others.empty) and "rows" in self.individuals and "rows" in reference.individuals:
            loadings, others = self.individuals["rows"].principal, reference.individuals["rows"].principal
        by_label = dict(zip(others.index, others.to_numpy(), strict=True))
        shared = [label in by_label for label in loadings.index]
        if not any(shared):
            return None
        count = min(self.count, reference.count)
        theirs = np.array([by_label[label][:count] for label in loadings.index[shared]])
        agreement = (loadings.to_numpy()[shared, :count] * theirs).sum(axis=0)
        return self.flipped(np.where(np.pad(agreement, (0, self.count - count)) < 0, -1.0, 1.0))

    def check(self) -> None:
        """Fail, in any way, unless the parts that were read from a file fit together."""
        parts: list[Projection | Points] = [self.projection, *self.points.values()]
        for part in [*parts, self.column_projection] if self.column_projection else parts:
            part.check(self.count)
        if len(self.spectrum) < self.count:
            raise InputError("There are fewer eigenvalues than axes.")


def _signed_shares(loadings: pd.DataFrame) -> pd.DataFrame:
    return loadings * loadings.abs() / (loadings**2).sum()


def too_few_axes(asked: int | None, count: int) -> list[Notice]:
    if asked is None or count >= asked:
        return []
    exist = "no axis exists" if count == 0 else "only 1 exists" if count == 1 else f"only {count} exist"
    return [Notice("too_few_axes", f"Asked for {counted(asked, 'axis', 'axes')}, but {exist}.", warns=True)]
