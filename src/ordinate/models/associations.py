"""How every column of a table relates to the rows' coordinates, found from the covariance alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ordinate.core.arrays import Mask, Matrix, Vector, ratio
from ordinate.inputs.encoding import Encoding
from ordinate.models.individuals import Axes, Evidence
from ordinate.results.points import Points, by_axis


@dataclass(frozen=True)
class Associations:
    """Each mask below marks columns of the encoded table."""

    evidence: Evidence
    axes: Axes

    @cached_property
    def covariances(self) -> Matrix:
        """Of each column with each axis."""
        return self.evidence.covariance.times(self._loadings)

    @cached_property
    def deviations(self) -> Vector:
        """Of the rows along each axis."""
        return np.asarray(np.sqrt(np.maximum((self._loadings * self.covariances).sum(axis=0), 0.0)))

    @cached_property
    def means(self) -> Matrix:
        """Where the rows of each category lie on average."""
        return ratio(self.covariances, self._shares[:, None])

    @cached_property
    def test_values(self) -> Matrix:
        size, shares = self.evidence.census.headcount.effective, self._shares
        precision = np.sqrt(ratio(shares * max(size - 1, 0), (1 - shares) * self.evidence.varies))
        return ratio(self.means, self.deviations) * precision[:, None]

    @cached_property
    def signed_correlations(self) -> Matrix:
        spreads = np.sqrt(self.evidence.covariance.variances) * self.evidence.varies
        return np.asarray(np.clip(ratio(self.covariances, np.outer(spreads, self.deviations)), -1.0, 1.0))

    def correlations(self, which: Mask) -> pd.DataFrame:
        """Of the numeric columns among `which` with the axes."""
        which = which & ~self._encoding.is_level
        return by_axis(self.signed_correlations[which], self._encoding.columns.index[self._encoding.sources[which]])

    def by_variable(self, which: Mask) -> pd.DataFrame:
        """The share of each axis's variance that each variable accounts for: r squared, or eta squared."""
        between = self._shares[:, None] * ratio(self.means, self.deviations) ** 2
        parts = np.where(self._encoding.is_level[:, None], between, self.signed_correlations**2)
        sources, variable = np.unique(self._encoding.sources[which], return_inverse=True)
        sums = np.zeros((len(sources), parts.shape[1]))
        np.add.at(sums, variable, parts[which])
        return by_axis(sums, self._encoding.columns.index[sources])

    def categories(self) -> Points:
        """Every column as a category at the mean of its rows. Take those that are categories."""
        squared = ratio(self.evidence.covariance.squares_times(self.axes.scale**2), self._shares**2)
        shares = self.axes.spectrum.vectors**2
        return Points(
            self._encoding.labels, self.means, self._shares, squared, self.deviations, shares, self.test_values
        )

    @property
    def _encoding(self) -> Encoding:
        return self.evidence.census.encoding

    @property
    def _shares(self) -> Vector:
        """Of the rows in each category, and zero for a numeric column."""
        return np.where(self._encoding.is_level, self.evidence.covariance.centre, 0.0)

    @property
    def _loadings(self) -> Matrix:
        return np.asarray(self.axes.spectrum.vectors * self.axes.scale[:, None])
