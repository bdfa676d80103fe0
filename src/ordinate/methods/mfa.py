"""Multiple factor analysis."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ordinate.data.encoding import Encoding
from ordinate.data.groups import ColumnGroups
from ordinate.data.parameters import as_list
from ordinate.data.rows import Rows
from ordinate.data.schema import Schema
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Mask
from ordinate.messages import counted, listed
from ordinate.methods.imputing import ImputingMethod
from ordinate.methods.individuals import VariablesMethod
from ordinate.methods.method import view
from ordinate.ordination.associations import Associations
from ordinate.ordination.group_results import with_groups
from ordinate.ordination.imputation import Imputation
from ordinate.ordination.points import by_axis
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.nulls import IndependentColumns, Null
from ordinate.show.description import MIXED_HEADINGS, Description
from ordinate.show.group_maps import groups_map, partial_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes as PlotAxes

_HEADINGS = {
    "groups": "Groups (1 where the axis is the group's own first axis)",
    "rv": "How alike the groups are (RV, from 0 to 1)",
    **MIXED_HEADINGS,
    "frequencies": "Counts",
}


@dataclass(repr=False, eq=False)
class MFA(VariablesMethod, ImputingMethod):
    """Multiple factor analysis: one map of rows that several groups of columns describe, in which no group dominates.

    Each group is coded as in FAMD, and divided by the root of its own first eigenvalue.

    Parameters
    ----------
    n_components, categorical, unseen, missing, weight_type
        As in `FAMD`.
    groups : dict
        The labels of each group's columns, by its name. A column in no group is not read.
    unscaled, frequencies, supplementary_groups : list of groups' names, optional
        The groups whose numbers are only centred; those that hold counts; and those that do not shape the axes.

    Attributes
    ----------
    groups_ : DataFrame
        Each group's link with each axis, from 0 to 1.
    rv_ : DataFrame
        For each pair of groups, how alike they place the rows, from 0 to 1.
    frequencies_ : Points or None
        The columns of counts. The other attributes are those of `FAMD`.

    Examples
    --------
    >>> import ordinate
    >>> groups = {"runs": ["100m", "400m", "1500m"], "throws": ["Shot.put", "Discus", "Javeline"]}
    >>> ordinate.MFA(groups=groups).fit(ordinate.datasets.load("decathlon")).eigenvalues_.round(3)
    array([1.227, 0.92 ])
    """

    n_components: int | None = 2
    _: KW_ONLY
    groups: Any = None
    unscaled: Any = None
    frequencies: Any = None
    supplementary_groups: Any = None
    categorical: Any = None
    unseen: str = "warn"
    missing: str = "auto"
    weight_type: str = "sampling"

    groups_ = view(lambda fit: fit.tables["groups"])
    rv_ = view(lambda fit: fit.tables["rv"])
    frequencies_ = view(lambda fit: fit.points.get("frequencies"))

    def partial_rows(self, X: Any) -> dict[Hashable, pd.DataFrame]:
        """Where each active group alone would put the rows. A row lies at the mean of these."""
        rows = self.coded(X)
        scores = self.ordination_.projection.partial_scores(rows)
        return {name: by_axis(of_group, rows.frame.rows.index) for name, of_group in scores.items()}

    def plot_groups(self, *, dims: Any = (1, 2), ax: "PlotAxes | None" = None) -> "PlotAxes":
        """Draw each group at its links with two axes."""
        return self.draw(groups_map(self, dims), ax)

    def plot_partial(
        self, X: Any = None, *, dims: Any = (1, 2), top: int = 8, ax: "PlotAxes | None" = None
    ) -> "PlotAxes":
        """Draw the `top` rows of X, or else categories, that lie farthest out, each joined to its partial points."""
        return self.draw(partial_map(self, X, dims, top), ax)

    @property
    def _groups(self) -> ColumnGroups:
        return ColumnGroups.of(self.groups, self.unscaled, self.frequencies, self.supplementary_groups)

    def _schema(self) -> Schema:
        groups, codes = self._groups, tuple(as_list(self.categorical))
        return Schema("mixed", codes, self.weight_type, groups=groups, supplementary=groups.supplementary)

    def _active(self, encoding: Encoding) -> Mask:
        return self._groups.mask(self._groups.active, encoding.columns)

    def _sums(self, rows: Rows) -> Sums:
        return Sums.of(rows) if self._groups.frequencies else super()._sums(rows)

    def _balanced(self, triplet: Triplet, names: list[Hashable]) -> Triplet:
        """These groups, each with a first eigenvalue of 1."""
        groups, encoding = self._groups, triplet.sums.encoding
        masks = groups.coded(names, encoding)
        triplet = triplet.within([masks[name] for name in names if name in groups.frequencies])
        unscaled = groups.mask(groups.unscaled, encoding.columns)[encoding.sources]
        return triplet.in_geometry("mixed", unscaled).balanced(masks)

    def _coding(self, triplet: Triplet) -> Triplet:
        return self._balanced(triplet, self._groups.active)

    @property
    def _imputation(self) -> Imputation:
        return replace(super()._imputation, needs_square=bool(self._groups.frequencies))

    def _axes(self, triplet: Triplet) -> Axes:
        return self._coding(triplet).axes(self.n_components)

    def _ordinate(self, triplet: Triplet) -> Ordination:
        groups, encoding = self._groups, triplet.sums.encoding
        everything, needed = self._balanced(triplet, list(groups.columns)), self._active(encoding)
        found = Associations(everything.only(needed[encoding.sources]).axes(self.n_components))
        fit = found.mixed_ordination(self.n_components, needed).adding(groups.unused(encoding.columns))
        return self._ready_for_gaps(with_groups(fit, found, everything.scale, groups), triplet, found.axes)

    def _null(self, rows: Rows, units: str) -> Null:
        masks = self._groups.coded(self._groups.active, rows.encoding)
        return IndependentColumns(rows, np.argmax(list(masks.values()), axis=0))

    def description(self) -> Description:
        fit, variables = self.ordination_, counted(len(self.variables_), "active variable")
        size = f"{fit.size} by {variables} in {len(fit.projection.groups)} groups: {listed(fit.projection.groups, 30)}."
        agreement = "The inertia ratio is 1 where every group puts each row in the same place."
        return Description(
            "Multiple factor analysis", [size, fit.details["types"]], _HEADINGS,
            axis_sentences=[f"The total inertia is {fit.total:.6g}. {agreement}"],
            axis_columns=fit.axis_figures,
            column_groups=fit.details["groups"],
        )  # fmt: skip
