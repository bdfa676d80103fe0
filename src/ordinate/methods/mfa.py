"""Multiple factor analysis."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ordinate.data.encoding import Encoding
from ordinate.data.parameters import as_list
from ordinate.data.partitions import gathered
from ordinate.data.rows import Rows
from ordinate.data.schema import Schema
from ordinate.linalg.arrays import Mask, ratio
from ordinate.messages import (
    DegenerateError,
    InputError,
    Notice,
    Option,
    Phrase,
    counted,
    listed,
    named,
    quoted,
    require_known,
)
from ordinate.methods.individuals import IndividualsMethod
from ordinate.methods.method import view
from ordinate.ordination.associations import Associations
from ordinate.ordination.points import by_axis, dims
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Triplet
from ordinate.resample.nulls import IndependentColumns, Null
from ordinate.show.description import MIXED_HEADINGS, Description
from ordinate.show.maps.groups import groups_map, partial_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEADINGS = {
    "groups": "Groups (1 where the axis is the group's own first axis)",
    "rv": "How alike the groups are (RV, from 0 to 1)",
    "partial_axes": "Correlations of each group's own first two axes with the common ones",
    **MIXED_HEADINGS,
    "frequencies": "Counts",
}


@dataclass(repr=False, eq=False, kw_only=True)
class MFA(IndividualsMethod):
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
    partial_axes_ : DataFrame
        The correlations of each group's own first two axes with the common ones.
    frequencies_ : Points or None
        The columns of counts. The other attributes are those of `FAMD`.

    Examples
    --------
    >>> import ordinate
    >>> groups = {"runs": ["100m", "400m", "1500m"], "throws": ["Shot.put", "Discus", "Javeline"]}
    >>> ordinate.MFA(groups=groups).fit(ordinate.datasets.load("decathlon")).eigenvalues_.round(3)
    array([1.227, 0.92 ])
    """

    groups: Any = None
    unscaled: Any = None
    frequencies: Any = None
    supplementary_groups: Any = None
    categorical: Any = None
    unseen: str = "warn"

    groups_ = view(lambda fit: fit.tables["groups"])
    rv_ = view(lambda fit: fit.tables["rv"])
    partial_axes_ = view(lambda fit: fit.signed_tables.get("partial_axes"))
    frequencies_ = view(lambda fit: fit.points.get("frequencies"))

    def partial_rows(self, X: Any) -> dict[Hashable, pd.DataFrame]:
        """Where each active group alone would put the rows. A row lies at the mean of these."""
        rows = self.coded(X)
        scores = self.ordination_.projection.partial_scores(rows)
        return {name: by_axis(of_group, rows.frame.rows.index) for name, of_group in scores.items()}

    def plot_groups(self, *, dims: Any = (1, 2), ax: "Axes | None" = None) -> "Axes":
        """Draw each group at its links with two axes."""
        return self.draw(groups_map(self.empty_map(dims), self.ordination_), ax)

    def plot_partial(self, X: Any = None, *, dims: Any = (1, 2), top: int = 8, ax: "Axes | None" = None) -> "Axes":
        """Draw the `top` rows of X, or else categories, that lie farthest out, each joined to its partial points."""
        rows = None if X is None else self.coded(gathered(X))
        return self.draw(partial_map(self.empty_map(dims), self.ordination_, rows, top), ax)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not isinstance(self.groups, Mapping) or len(self._active_groups) < 2:
            example = Phrase('groups={"taste": ["sweet", "sour"], ...}', Option("group", "taste=sweet,sour"))
            raise InputError.of("MFA needs at least two active groups of columns. Name them, as in {}.", example)
        for parameter in ("unscaled", "frequencies", "supplementary_groups"):
            require_known(parameter, as_list(getattr(self, parameter)), self.groups, "is no group")
        if shared := [label for label, uses in Counter(self._columns(self.groups)).items() if uses > 1]:
            raise InputError(f"The groups name {listed(shared)} twice. Keep each column in one group.")

    @property
    def _active_groups(self) -> list[Hashable]:
        return [name for name in self.groups if name not in as_list(self.supplementary_groups)]

    def _columns(self, groups: Any) -> tuple[Hashable, ...]:
        return tuple(label for name in as_list(groups) for label in as_list(self.groups[name]))

    def _masks(self, groups: Any, encoding: Encoding) -> dict[Hashable, Mask]:
        return {name: encoding.mask(self.groups[name], "groups") for name in as_list(groups)}

    def _schema(self) -> Schema:
        used, counts, extra = map(self._columns, (self.groups, self.frequencies, self.supplementary_groups))
        return replace(super()._schema(), used=used, counts=counts, supplementary=extra)

    def _active(self, encoding: Encoding) -> Mask:
        return encoding.columns.mask(self._columns(self._active_groups), "groups")

    def _in_metric(self, triplet: Triplet) -> Triplet:
        return self._balanced(triplet, self._masks(self._active_groups, triplet.sums.encoding))

    def _balanced(self, triplet: Triplet, masks: dict[Hashable, Mask]) -> Triplet:
        """Keep only these groups, and divide each by the root of its own first eigenvalue."""
        triplet = triplet.within([columns for name, columns in masks.items() if name in as_list(self.frequencies)])
        triplet = triplet.in_geometry("mixed", triplet.sums.encoding.mask(self._columns(self.unscaled), "groups"))
        factors = np.zeros(len(triplet.scale))
        for name, columns in masks.items():
            if not triplet.scale[columns].any():
                raise DegenerateError(f"No column of the group {quoted(name)} varies. Leave the group out.")
            factors[columns] = triplet.covariance.largest_eigenvalue(triplet.scale * columns) ** -0.5
        return triplet.rescaled(factors)

    def _ordinate(self, triplet: Triplet) -> Ordination:
        encoding, active, needed = triplet.sums.encoding, self._active_groups, self._active(triplet.sums.encoding)
        balanced = self._balanced(triplet, masks := self._masks(self.groups, encoding))
        found = Associations(balanced.only(needed[encoding.sources]).axes(self.n_components))
        fit = found.mixed_ordination(self.n_components, needed)
        fit = _with_groups(fit, found, {name: balanced.only(columns) for name, columns in masks.items()}, active)
        fit = _with_partial_points(fit, found, {name: masks[name] for name in active}, balanced.scale > 0)
        fit = replace(fit, projection=replace(fit.projection, groups=self._masks(active, fit.projection.encoding)))
        unused = encoding.columns.index.delete(encoding.sources)
        fit = fit.adding(
            [Notice.of("ungrouped", "In no group, and so left out: {}.", named(unused))] if len(unused) else [],
            details={"groups": {label: name for name in [*active, *self.groups] for label in self._columns([name])}},
        )
        return self._with_imputer(fit, triplet, found.axes)

    def _null(self, rows: Rows, units: str) -> Null:
        masks = self._masks(self._active_groups, rows.encoding)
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


def _with_groups(
    fit: Ordination, found: Associations, groups: dict[Hashable, Triplet], active: list[Hashable]
) -> Ordination:
    """A group's coordinate is the sum of its columns' squared covariances with the standard rows.

    Lg(g, h) is the sum of the squared covariances between two groups, and RV = Lg(g, h) / sqrt(Lg(g, g) Lg(h, h)).
    """
    names = pd.Index(list(groups), name="group", tupleize_cols=False)
    metrics = np.array([group.scale**2 for group in groups.values()])
    coordinates = metrics @ ratio(found.covariances, found.deviations) ** 2
    lg = found.covariance.squares_between(metrics)
    tables = {
        "groups": by_axis(coordinates, names),
        "group_contributions": by_axis(coordinates / fit.eigenvalues, names)[names.isin(active)],
        "group_cos2": by_axis(ratio(coordinates**2, np.diag(lg)[:, None]), names),
        "rv": pd.DataFrame(ratio(lg, np.sqrt(np.outer(np.diag(lg), np.diag(lg)))), names, names.rename(None)),
    }
    own_axes = {name: found.correlations_with(group.axes(2)) for name, group in groups.items()}
    return fit.adding(tables=tables, signed_tables={"partial_axes": _by_group(own_axes)})


def _with_partial_points(fit: Ordination, found: Associations, masks: dict[Hashable, Mask], shown: Mask) -> Ordination:
    """Of G groups, each puts a row at G X_g V_g, and a category at the mean of its rows there."""
    weights = [len(masks) * found.axes.coefficients * columns[:, None] for columns in masks.values()]
    covariances = list(map(found.covariance.times, weights))
    variances = np.einsum("gca,gca->a", weights, covariances) / len(masks)
    if (levels := shown & found.encoding.is_level).any():
        shares, labels = found.shares[levels, None], found.encoding.labels[levels]
        means = [by_axis(of_group[levels] / shares, labels) for of_group in covariances]
        fit = fit.adding(signed_tables={"partial_categories": _by_group(dict(zip(masks, means, strict=True)))})
    return replace(fit, axis_figures=pd.DataFrame({"inertia ratio": fit.eigenvalues / variances}, dims(fit.count)))


def _by_group(tables: dict[Hashable, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables.values(), keys=range(len(tables)), names=["group"])  # pandas would split a tuple.
    return table.set_axis(table.index.set_levels([pd.Index(list(tables), tupleize_cols=False)], level=[0]))
