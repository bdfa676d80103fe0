"""The numerical steps of a fit, which resampling repeats."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Mask
from ordinate.ordination.triplet import Axes, Triplet

COMPILED_MICROSECONDS = 600_000
"""Draws whose counting, solving and imputing take less in all would not repay loading the compiled loops."""


@dataclass(frozen=True)
class Steps:
    triplet: Callable[[Rows], Triplet]
    triplet_of_draw: Callable[[Rows], Triplet]
    """It does what `triplet` does, by compiled loops."""
    in_metric: Callable[[Triplet], Triplet]
    axes: Callable[[Triplet], Axes]
    count: int
    """How many axes the fit kept."""
    needs_rows: bool
    """Whether the axes take more than the covariance."""
    gaps: Mask
    """The categories that stand for a missing answer to an active question."""
    imputes: bool
    """Whether `triplet` imputes those, and missing numbers."""
    is_compiled: bool = False

    def for_draws(self, rows: Rows, count: int, most: int | None = None) -> "Steps":
        """Give the steps for `count` draws like these rows, which need no more than the `most` first axes."""
        counting, solving = 2.5e-4 * len(rows) * len(rows.encoding.variables) ** 2, 0.03 * rows.table.shape[1] ** 2
        if count * (counting + solving + 2_000 * self.imputes) < COMPILED_MICROSECONDS:
            return self
        return replace(
            self, triplet=self.triplet_of_draw, axes=lambda one: self.axes(one.as_draw(most)), is_compiled=True
        )

    @property
    def gap_categories(self) -> Mask:
        """The gaps that the fit leaves as categories, active or passive."""
        return self.gaps & (not self.imputes)

    def solve(self, rows: Rows) -> Axes:
        """A table that is drawn, or imputed less exactly, can have more axes than the fit. Those are dropped."""
        axes = self.axes(self.triplet(rows))
        if (found := axes.vectors.shape[1]) <= self.count:
            return axes
        stretch = np.broadcast_to(axes.supplementary_stretch, found)[: self.count]
        return replace(axes, vectors=axes.vectors[:, : self.count], supplementary_stretch=stretch)
