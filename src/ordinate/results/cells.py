"""Tables with one entry for each cell of a table of counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Cells:
    """In counts: `observed`, `expected`, `fitted` and `pearson_residuals`. The others are in proportions."""

    observed: pd.DataFrame
    expected: pd.DataFrame
    """What every cell would hold if rows and columns were independent."""
    fitted: pd.DataFrame
    """What the kept axes give back."""
    grand_total: float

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
