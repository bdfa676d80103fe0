"""The numerical steps of a fit, which resampling repeats."""

from collections.abc import Callable
from dataclasses import dataclass

from ordinate.data.rows import Rows
from ordinate.ordination.triplet import Axes, Triplet


@dataclass(frozen=True)
class Steps:
    triplet: Callable[[Rows], Triplet]
    axes: Callable[[Triplet], Axes]
    needs_rows: bool
    """Whether the axes take more than the covariance."""

    def solve(self, rows: Rows) -> Axes:
        return self.axes(self.triplet(rows))
