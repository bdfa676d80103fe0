"""From axes to a labelled result: how every column relates to the rows' coordinates, by the covariance alone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Mask, Matrix, Vector, ratio
from ordinate.linalg.moments import mean_variances
from ordinate.linalg.varimax import stretched
from ordinate.messages import Notice, named
from ordinate.ordination.notices import constant_columns, lone_rows
from ordinate.ordination.points import Points, by_axis
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination, too_few_axes
from ordinate.ordination.triplet import Axes

FEW_ROWS = 5


class Associations:
    """A mask marks columns of the coded table, but `needed` marks those of the frame that `transform` reads."""

    def __init__(self, axes: Axes) -> None:
        self.axes, self.triplet, self.encoding = axes, axes.triplet, axes.triplet.sums.encoding
        self.covariance = self.triplet.covariance
        self.shares = np.where(self.encoding.is_level, self.covariance.centre, 0.0)
        """The share of the rows in each category, and zero for a numeric column."""
        self.covariances = self.covariance.times(axes.coefficients)
        """The covariance of each column with each axis."""
        self.deviations: Vector = np.sqrt(np.maximum((axes.coefficients * self.covariances).sum(axis=0), 0.0))
        """The standard deviation of the rows along each axis."""
        self.means = ratio(self.covariances, self.shares[:, None])
        """Where the rows of each category lie on average."""

    @cached_property
    def test_values(self) -> Matrix:
        """A category's mean over its standard error, were its rows a random set with the weights that they have."""
        _, total, squares = self.triplet.sums.by_class.sum(axis=1)
        inside, size = self.triplet.sums.by_column[1] / total**2, total**2 / squares
        with_others = np.column_stack([self.shares, 1 - self.shares]), np.column_stack([inside, 1 / size - inside])
        variances = mean_variances(*with_others)[:, 0]
        precision = np.sqrt(ratio(max(1 - 1 / size, 0), np.abs(variances) * self.triplet.varies))
        return ratio(self.means, self.deviations) * precision[:, None]

    @cached_property
    def signed_correlations(self) -> Matrix:
        column_deviations = np.sqrt(self.covariance.variances) * self.triplet.varies
        correlations = ratio(self.covariances, np.outer(column_deviations, self.deviations))
        for at, covariance in self.triplet.observed.items():
            covariances = covariance.times(self.axes.coefficients)
            variances = np.abs((self.axes.coefficients * covariances).sum(axis=0)) * covariance.variances[at]
            correlations[at] = ratio(covariances[at], np.sqrt(variances) * self.triplet.varies[at])
        return np.asarray(np.clip(correlations, -1.0, 1.0))

    def correlations(self, which: Mask) -> pd.DataFrame:
        """Correlate the numeric columns among `which` with the axes."""
        which = which & ~self.encoding.is_level
        return by_axis(self.signed_correlations[which], self.encoding.columns.index[self.encoding.sources[which]])

    def correlations_with(self, others: Axes) -> pd.DataFrame:
        """Correlate other axes of the same rows with these. The others are numbered from 1."""
        deviations = np.outer(np.sqrt(others.eigenvalues), self.deviations)
        labels = pd.RangeIndex(1, len(deviations) + 1, name="axis")
        return by_axis(ratio(others.coefficients.T @ self.covariances, deviations), labels)

    def by_variable(self, which: Mask) -> pd.DataFrame:
        """The share of each axis's variance that each variable accounts for: r squared, or eta squared."""
        between = self.shares[:, None] * ratio(self.means, self.deviations) ** 2
        parts = np.where(self.encoding.is_level[:, None], between, self.signed_correlations**2)
        sources, variable = np.unique(self.encoding.sources[which], return_inverse=True)
        sums = np.zeros((len(sources), parts.shape[1]))
        np.add.at(sums, variable, parts[which])
        return by_axis(sums, self.encoding.columns.index[sources])

    @cached_property
    def columns(self) -> Points:
        """A category lies at the mean of its rows, and any other column at its covariance with the standard rows."""
        is_level, is_share, scale = self.encoding.is_level, self.encoding.is_share, self.triplet.scale
        masses = np.where(is_share, self.covariance.centre, 1.0)
        stretch = np.where(is_share, ratio(scale > 0, masses), scale)
        principal = ratio(self.covariances * stretch[:, None], self.deviations)
        squared, test_values = self.covariance.variances * stretch * stretch, None
        if self.encoding.variables:
            principal, test_values = np.where(is_level[:, None], self.means, principal), self.test_values
            squared = np.where(is_level, ratio(self.covariance.squares_times(scale**2), self.shares**2), squared)
        if self.axes.is_rotated:
            squared = np.where(is_level, stretched(squared, principal, self.axes.vectors), squared)
        contributions = self.axes.vectors**2
        return Points(self.encoding.labels, principal, masses, squared, self.deviations, contributions, test_values)

    def plain_columns(self, which: Mask) -> Points:
        """Columns that are not categories, under their names."""
        names = self.encoding.columns.index[self.encoding.sources[which]]
        return replace(self.columns.take(which), labels=names, z_scores=None)

    def ordination(self, asked: int | None, needed: Mask) -> Ordination:
        """What every method of individuals has: the projection, the eigenvalues, and notices on the columns."""
        axes, sums, encoding, scale = self.axes, self.triplet.sums, self.encoding, self.triplet.scale
        kept, notices = needed[encoding.sources], too_few_axes(asked, len(self.deviations))
        is_gap = encoding.gaps() & (np.abs(self.covariance.centre) < 1e-12)  # Imputed, and so empty.
        if len(constant := np.unique(encoding.sources[kept & ~self.triplet.varies & ~is_gap])):
            notices += constant_columns(encoding.columns.index[constant])
        if (rare := encoding.is_level & (scale > 0) & (sums.by_column[0] < FEW_ROWS - 1e-9)).any():
            template = "Categories of fewer than {} rows can make an axis alone: {}."
            notices.append(Notice.of("rare_categories", template, FEW_ROWS, named(encoding.labels[rare], most=20)))
        notices += lone_rows(axes, self.deviations)
        projection = Projection(
            encoding.only(needed), self.covariance.centre[kept], scale[kept], axes.vectors[kept], self.deviations,
            total_mass=float(sums.by_class[1].sum()),
            mean_weight=sums.size.weight / sums.size.individuals,
            empty=np.flatnonzero(~needed & encoding.as_profiles),
            is_rotated=axes.is_rotated,
        )  # fmt: skip
        total = float(axes.total) if len(axes.values) else 0.0
        return Ordination(axes.values, total, projection, size=sums.size, notices=tuple(notices))

    def mixed_ordination(self, asked: int | None, needed: Mask) -> Ordination:
        """Add the categories, counts, variables and correlations. Columns that are not needed are supplementary."""
        active, extra, is_level = self.triplet.scale > 0, ~needed[self.encoding.sources], self.encoding.is_level
        categories = replace(self.columns, z_scores=self.test_values)
        points = {"columns": categories.take(active & is_level)}
        if (extra & is_level).any():
            points["supplementary_columns"] = categories.take(extra & is_level).as_supplementary()
        if (counts := active & self.encoding.is_count).any():
            points["frequencies"] = self.plain_columns(counts)
        return self.ordination(asked, needed).adding(
            points=points,
            tables={"variables": self.by_variable(active), "supplementary_variables": self.by_variable(extra)},
            signed_tables={"correlations": self.correlations(active | extra)},
            details={"types": self.encoding.types},
        )
