"""Principal component analysis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ordinate.data.rows import Rows
from ordinate.messages import Option, counted
from ordinate.methods.individuals import IndividualsMethod
from ordinate.methods.method import view
from ordinate.ordination.notices import dominant_units
from ordinate.ordination.points import by_axis
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Triplet
from ordinate.resample.nulls import IndependentColumns, Null, Uncorrelated, Untestable
from ordinate.show.description import MIXED_HEADINGS, Description


@dataclass(repr=False, eq=False, kw_only=True)
class PCA(IndividualsMethod):
    """Principal component analysis: a map of rows of measurements. Variances have the divisor n.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all that exist.
    standardize : bool, default True
        Whether each column is divided by its deviation. Without that, the columns need a common unit.
    supplementary_columns : list of labels, optional
        Numbers or categories that are related to the axes, but do not shape them.
    transformation : {"log", "log1p", "sqrt", "presence", "profile"}, optional
        What is done to the active columns first, as in `CA`.
    missing, rotation
        As in `FAMD`. By default gaps are imputed.
    weight_type : {"sampling", "frequency"}, default "sampling"
        Survey weights, whose scale never matters, or numbers of repeats.

    Attributes
    ----------
    columns_ : Points
        The active columns, each at its covariance with the standard rows: if standardized, its correlation.
    components_ : ndarray
        One axis a row, of unit length, over the columns of `columns_`.
    variables_, supplementary_variables_, supplementary_columns_, correlations_
        As in `FAMD`.

    Examples
    --------
    >>> import ordinate
    >>> ordinate.PCA(supplementary_columns=["Species"]).fit(ordinate.datasets.load("iris")).eigenvalues_.round(3)
    array([2.918, 0.914])
    """

    standardize: bool = True
    supplementary_columns: Any = None
    rotation: str | None = None
    transformation: str | None = None

    components_ = view(lambda fit: np.ascontiguousarray(fit.signed_tables["components"].to_numpy().T))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._require_switch("standardize")

    def _geometry(self) -> str:
        return "standardized" if self.standardize else "euclidean"

    def _ordinate(self, triplet: Triplet) -> Ordination:
        fit, found = self._associations(triplet)
        axes, active = found.axes, found.triplet.scale > 0
        columns, remedy = found.plain_columns(active), Option("standardize", True)
        return replace(fit, projection=replace(fit.projection, transformation=self.transformation)).adding(
            () if self.standardize else dominant_units(axes, remedy),
            points={"columns": columns},
            signed_tables={"components": by_axis(axes.vectors[active], columns.labels)},
            details={"scaling": "standardized" if self.standardize else "centred"},
        )

    def _null(self, rows: Rows, units: str) -> Null:
        if self.transformation == "profile":
            return Untestable("the shares of a row sum to 1, which links the columns even where nothing else does")
        return IndependentColumns(rows) if self.standardize else Uncorrelated(rows)

    def description(self) -> Description:
        fit = self.ordination_
        size = f"{fit.size} by {counted(len(self.columns_), 'active column')}, {fit.details['scaling']}."
        headings = {"components": "Components and contributions", **MIXED_HEADINGS}
        del headings["columns"], headings["variables"]
        headings["supplementary_variables"] = "Supplementary variables (r squared or eta squared)"
        sentences = [size, *self._transformation_remarks(), *self._rotation_remarks()]
        return Description("Principal component analysis", sentences, headings, "variance")
