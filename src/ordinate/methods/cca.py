"""Canonical correspondence analysis."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ordinate.data.frames import Frame
from ordinate.linalg.arrays import Matrix
from ordinate.linalg.correspondence import Placement
from ordinate.methods.constrained import ConstrainedMethod, lone_rows
from ordinate.ordination.explained import ExplainedTable
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.ordination.sides import placed


@dataclass(repr=False, eq=False)
class CCA(ConstrainedMethod[ExplainedTable]):
    """Ter Braak's canonical correspondence analysis: the part of a table of counts that other variables explain.

    It is not the canonical correlation analysis that scikit-learn calls CCA.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all that exist.
    constraints : list of labels, optional
        The columns of y that explain X: numbers and factors. By default all but the conditions.
        "a*b" stands for a, b and their interaction "a:b".
    conditions : list of labels, optional
        The columns of y whose effect is taken out first.
    margins, min_frequency, absent, transformation
        As in `CA`.

    Attributes
    ----------
    rows_, fitted_rows_ : Points
        The rows as their counts place them (WA scores), and as their constraints do (LC scores).
    columns_ : Points
    centroids_ : Points or None
        The categories of the constraints, each at the mean of its fitted rows.
    correlations_ : DataFrame
        The correlations of the constraints with the fitted rows, which a map draws as arrows.
    vif_ : Series
        Variance inflation factors.
    inertia_ : Series
        The conditioned, constrained and residual parts of the total inertia.
    r_squared_ : float
        The constrained share of the total inertia.
    spectrum_, residual_spectrum_ : ndarray
        The eigenvalues of the constrained part, and of the residual one.

    Examples
    --------
    >>> import ordinate
    >>> plants, sites = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")
    >>> ordinate.CCA(constraints=["A1", "Management"]).fit(plants, sites).eigenvalues_.round(4)
    array([0.3187, 0.2372])
    """

    title = "Canonical correspondence analysis"

    n_components: int | None = 2
    _: KW_ONLY
    constraints: Any = None
    conditions: Any = None
    margins: str = "auto"
    min_frequency: float | None = None
    absent: str = "error"
    transformation: str | None = None

    def _read(self, frame: Frame) -> ExplainedTable:
        return ExplainedTable.of_counts(frame, self.margins, self.min_frequency, self.transformation)

    def _with_rows(
        self, fit: Ordination, points: dict[str, Points], read: ExplainedTable, conditions: Matrix
    ) -> Ordination:
        assert read.table
        fitted = points["fitted_rows"]
        # A column lies at the mean of the standard fitted rows that it occurs in.
        placement = Placement(np.asarray(fitted.standard), fitted.squared_distances)
        _, of_columns = placed(read.table, read.table.rows, read.table.sides[0], placement, fitted.deviations)
        alone = lone_rows(fit, points, fitted.weights, fitted.labels)
        details = {"row_conditions": conditions}  # These rows are no individuals, so a file may hold them.
        return replace(fit, column_projection=of_columns).adding(alone, points=points, details=details)
