"""Tables with one entry for each cell of a table of counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.data.frames import Frame
from ordinate.linalg.eigen import SQUARE_LIMIT
from ordinate.messages import InputError
from ordinate.ordination.result import Ordination


@dataclass(frozen=True, repr=False, eq=False)
class Cells:
    """The cells of a table. `observed`, `expected`, `fitted` and `pearson_residuals` come from counts.

    The other tables come from proportions of the grand total.
    """

    observed: pd.DataFrame
    expected: pd.DataFrame
    """What every cell would hold if rows and columns were independent."""
    fitted: pd.DataFrame
    """What the kept axes give back."""
    grand_total: float

    @classmethod
    def of(cls, ordination: Ordination, frame: Frame) -> "Cells":
        """Compute the cells of the fitted table, or of other rows."""
        projection, side = ordination.projection, ordination.column_projection
        assert side is not None
        if len(frame) * len(projection.centre) > SQUARE_LIMIT**2:
            raise InputError(f"The cell tables are dense, and limited to {SQUARE_LIMIT**2:,} cells. Pass fewer rows.")
        labels, given = side.encoding.columns, frame.rows
        by_name = given.are_names and labels.are_names
        is_fitted_table = len(given) == len(labels) and (not by_name or given.index.isin(labels.index).all())
        frame = frame.take(labels.find(side.encoding.numeric, given, "row")) if is_fitted_table else frame
        rows = projection.rows(frame)
        assert rows.totals is not None
        shown = (rows.totals > 0) & (side.scale > 0 if is_fitted_table else True)
        index, columns = rows.frame.rows.index[shown], ordination.points["columns"].labels
        observed, expected, fitted = (
            pd.DataFrame((profiles * rows.totals[:, None])[shown][:, projection.scale > 0], index, columns)
            for profiles in (rows.table.minus(0.0), projection.centre, projection.restored(projection.scores(rows)))
        )
        return cls(observed, expected, fitted, float(rows.totals.sum()))

    @property
    def pearson_residuals(self) -> pd.DataFrame:
        """Their squares sum to chi-squared."""
        return (self.observed - self.expected.to_numpy()) / np.sqrt(self.expected.to_numpy())

    @property
    def correspondence(self) -> pd.DataFrame:
        return self.observed / self.grand_total

    @property
    def centered(self) -> pd.DataFrame:
        return (self.observed - self.expected.to_numpy()) / self.grand_total

    @property
    def scaled_residuals(self) -> pd.DataFrame:
        """Their squares sum to the total inertia."""
        return self.pearson_residuals / np.sqrt(self.grand_total)
