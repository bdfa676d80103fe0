"""What the pictures other than the map show, as plain data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Vector, ratio
from ordinate.messages import InputError
from ordinate.ordination.cell_tables import Cells

_MOST_A_SIDE = 40


@dataclass(frozen=True, eq=False)
class Scree:
    eigenvalues: Vector
    percentages: Vector
    """Each axis's percentage, or NaN if it has none."""
    kept: int
    notes: tuple[str, ...]

    @property
    def lengths(self) -> Vector:
        """The bars' lengths follow the percentages, where there are any, and the longest is 1."""
        values = self.eigenvalues if np.isnan(self.percentages).all() else np.nan_to_num(self.percentages)
        return ratio(np.maximum(values, 0), values.max())


@dataclass(frozen=True, eq=False)
class Residuals:
    table: pd.DataFrame
    notes: tuple[str, ...]

    @classmethod
    def of(cls, cells: Cells, column_places: Vector) -> "Residuals":
        """Keep the rows and columns that depart most from independence, in the order of their places on an axis."""
        if cells.observed.empty:
            raise InputError("X has no row with counts, so there are no residuals to draw. Pass the fitted table.")
        pearson, expected = cells.pearson_residuals, cells.expected.to_numpy()
        row_places = (cells.observed.to_numpy() - expected) @ column_places / expected.sum(axis=1)
        squares = pearson.to_numpy() ** 2
        kept, notes = [], ["Red: more than independence would give. Blue: less. The order is that of the first axis."]
        for noun, sums, places in (
            ("rows", squares.sum(axis=1), row_places),
            ("columns", squares.sum(axis=0), column_places),
        ):
            largest = np.argsort(-sums, kind="stable")[:_MOST_A_SIDE]
            kept.append(largest[np.argsort(places[largest], kind="stable")])
            if len(sums) > _MOST_A_SIDE:
                notes.append(f"Shown: the {_MOST_A_SIDE} of {len(sums):,} {noun} that add most to chi-squared.")
        return cls(pearson.iloc[kept[0], kept[1]], tuple(notes))
