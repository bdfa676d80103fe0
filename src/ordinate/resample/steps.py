"""The numerical steps of a fit, which resampling repeats."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Mask
from ordinate.ordination.triplet import Axes, Triplet


@dataclass(frozen=True)
class Steps:
    triplet: Callable[[Rows], Triplet]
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
