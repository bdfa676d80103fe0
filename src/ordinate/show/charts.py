"""What the pictures other than the map show, as plain data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Vector, ratio
from ordinate.messages import InputError
from ordinate.ordination.cell_tables import Cells
from ordinate.ordination.result import Ordination
from ordinate.show.description import Description
from ordinate.show.sections import NOT_COMPUTED, shown_percentages

NOT_POSITIVE = "its eigenvalue is not positive, as attraction cancels or outweighs repulsion along it"
_USUAL_BARS = 15
_MOST_A_SIDE = 40


def drawable(fit: Ordination) -> Ordination:
    if not fit.count:
        raise InputError(
            "There is nothing to draw: the table shows no association at all, so the model has no axes and "
            "every point lies at the origin."
        )
    return fit


@dataclass(frozen=True, eq=False)
class Scree:
    eigenvalues: Vector
    percentages: Vector
    """Each axis's percentage, or NaN if it has none."""
    kept: int
    notes: tuple[str, ...]

    @classmethod
    def of(cls, fit: Ordination, description: Description) -> "Scree":
        """Take the first axes, and a few past the kept ones to judge them against."""
        percentages = shown_percentages(drawable(fit), description.shares)
        notes = [f"Percentages are of the total {description.whole}."]
        if np.isnan(fit.total):
            notes = [NOT_COMPUTED]
        elif np.isnan(percentages).any() and description.shares is None:
            notes.append(f"An axis has none if {NOT_POSITIVE}.")
        count = min(max(_USUAL_BARS, fit.count + 3), 2 * _USUAL_BARS)
        cut = [f"The first {count} of {len(percentages):,} axes."] if len(percentages) > count else []
        return cls(fit.spectrum[:count], percentages[:count], fit.count, (*cut, *notes))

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
