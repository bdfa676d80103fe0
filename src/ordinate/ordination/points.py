"""The one result type for rows, columns, categories and supplementary elements."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.messages import InputError, Term


def dims(count: int) -> list[str]:
    return [f"dim{axis + 1}" for axis in range(count)]


def axis_title(axis: int) -> str:
    """Name an axis for maps and reports. `axis` is counted from 0."""
    return f"Dimension {axis + 1}"


def axis_name(axis: int) -> Term:
    """An axis as a sentence names it."""
    return Term(dims(axis + 1)[axis], axis_title(axis))


def axis_names(count: int) -> pd.Index:
    return _axis_names(count).view()


@lru_cache(maxsize=16)
def _axis_names(count: int) -> pd.Index:
    """An index of text takes longer to make than a small table does."""
    return pd.Index(dims(count))


def by_axis(values: Matrix, labels: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, index=labels, columns=axis_names(values.shape[1]), copy=True)


@dataclass(frozen=True, repr=False, eq=False)
class Points:
    """Labelled points on a model's axes. Each table is a new DataFrame with the columns dim1, dim2, ..."""

    labels: pd.Index
    coordinates: Matrix
    weights: Vector
    squared_distances: Vector
    deviations: Vector
    """For each axis, what divides principal coordinates to give standard ones."""
    shares: Matrix | None = None
    """The contributions, where they are not mass times the squared standard coordinate."""
    z_scores: Matrix | None = None
    is_supplementary: bool = False

    @property
    def principal(self) -> pd.DataFrame:
        """Where the points lie on the map."""
        return by_axis(self.coordinates, self.labels)

    @property
    def standard(self) -> pd.DataFrame:
        """The coordinates with every axis scaled to unit variance."""
        return by_axis(self._standard, self.labels)

    @property
    def contributions(self) -> pd.DataFrame:
        """Each point's share of each axis. Supplementary points have none."""
        return by_axis(self.weights[:, None] * self._standard**2 if self.shares is None else self.shares, self.labels)

    @property
    def cos2(self) -> pd.DataFrame:
        """Each axis's share of each point: its squared cosine, and zero for a point at the origin."""
        is_off_centre = self.squared_distances > (1e-12 * self.deviations.min(initial=1.0)) ** 2
        return by_axis(ratio(self.coordinates**2, (self.squared_distances * is_off_centre)[:, None]), self.labels)

    @property
    def test_values(self) -> pd.DataFrame:
        """How many standard errors a category's rows lie from the origin. It ranks, where `bootstrap` tests."""
        if self.z_scores is None:
            raise AttributeError("Only the categories of a survey or a mixed table have test values.")
        return by_axis(self.z_scores, self.labels)

    @property
    def masses(self) -> pd.Series:
        return pd.Series(self.weights, self.labels, name="mass", copy=True)

    @property
    def distances(self) -> pd.Series:
        """Each point's distance from the origin, over all axes, kept or not."""
        return pd.Series(np.sqrt(self.squared_distances), self.labels, name="distance")

    @property
    def inertias(self) -> pd.Series:
        return pd.Series(self.weights * self.squared_distances, self.labels, name="inertia")

    def take(self, which: Any) -> "Points":
        """Some of the points, by position or by a mask."""
        shares, z_scores = (None if table is None else table[which] for table in (self.shares, self.z_scores))
        labels = self.labels[which]
        labels = labels.remove_unused_levels() if isinstance(labels, pd.MultiIndex) else labels
        taken = labels, self.coordinates[which], self.weights[which], self.squared_distances[which]
        return Points(*taken, self.deviations, shares, z_scores, self.is_supplementary)

    def flipped(self, signs: Vector) -> "Points":
        z_scores = None if self.z_scores is None else self.z_scores * signs
        return replace(self, coordinates=self.coordinates * signs, z_scores=z_scores)

    def as_supplementary(self) -> "Points":
        return replace(self, shares=np.zeros_like(self.coordinates), is_supplementary=True)

    def check(self, axes: int) -> None:
        tables = [table for table in (self.coordinates, self.shares, self.z_scores) if table is not None]
        shapes = {table.shape for table in tables} | {(*self.weights.shape, axes), (len(self.squared_distances), axes)}
        if shapes != {(len(self.labels), len(self.deviations))}:
            raise InputError("The points' arrays do not fit together.")

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"{len(self):,} Points, with the principal coordinates\n{self.principal!r}"

    @property
    def _standard(self) -> Matrix:
        return ratio(self.coordinates, self.deviations)
