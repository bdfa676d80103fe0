"""The plotting methods of the models. They import matplotlib only when they are called."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ordinate.core.notices import counted, quoted
from ordinate.inputs.frames import as_list, is_whole
from ordinate.inputs.partitions import gathered
from ordinate.models import layers as build
from ordinate.results.charts import Contributions, Residuals, Scree
from ordinate.results.layers import Layer
from ordinate.results.maps import Axis, Map
from ordinate.results.regions import Bootstrap
from ordinate.results.sections import NOT_COMPUTED, shown_percentages
from ordinate.results.selection import Selection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NOT_POSITIVE = "its eigenvalue is not positive, as attraction cancels or outweighs repulsion along it"


class Pictures:
    """`plot`, `plot_scree` and `plot_contributions`."""

    def plot(
        self,
        X: Any = None,
        y: Any = None,
        *,
        dims: Any = (1, 2),
        ax: "Axes | None" = None,
        show: Any = None,
        select: Any = None,
        min_contribution: float | None = None,
        min_cos2: float | None = None,
        row_labels: bool = False,
        scaling: str = "symmetric",
        size_by_mass: bool = False,
        join: Any = False,
        ellipses: bool = True,
        regions: Bootstrap | None = None,
        title: str | None = None,
    ) -> "Axes":
        """Draw the map.

        Parameters
        ----------
        X : table, optional
            Rows to draw. Only CA keeps its own, so other models show individuals only if they are passed.
        y : array-like, optional
            A group or a number for each row, to colour it by. Gaps are grey.
        dims : pair of int, or int, default (1, 2)
            The axes, counted from 1. One axis, or a model that has only one, gives a labelled line.
        ax : matplotlib Axes, optional
            By default a new figure.
        show : list of {"rows", "columns", "variables", "supplementary"}, optional
            The parts to draw. "columns" covers categories, and "variables" alone gives the correlation circle.
        select : int or list of labels, optional
            What to label: this many of the points that contribute most, or these points and variables.
            By default all of up to 60 points, and else 50.
        min_contribution, min_cos2 : float, optional
            Label only the points with at least this share of the drawn axes, or this cos2 on them.
        row_labels : bool, default False
            Whether individuals are labelled like other points. CA's rows always are.
        scaling : {"symmetric", "row_principal", "column_principal", "contribution"}, default "symmetric"
            For CA. The last is Greenacre's contribution biplot.
        size_by_mass : bool, default False
        join : bool or list of labels, default False
            Join the categories of these variables in order; with True, of those that are ordered or coded as numbers.
        ellipses : bool, default True
            Whether each group in y gets the ellipse that holds about 95% of it.
        regions : result of `ordinate.bootstrap`, optional
            Draw the confidence regions of the labelled points, or with `result.of(labels)` of these only.
        title : str, optional
            By default the name of the method.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> import ordinate
        >>> ordinate.CA().fit(ordinate.datasets.load("housetasks")).plot().get_xlabel()
        'Dimension 1 (48.7% of inertia)'
        """
        from ordinate.plots.static import draw_map

        selection = Selection(select, min_contribution, min_cos2)
        picture = self._map(
            X, y, dims=dims, show=show, row_labels=row_labels, scaling=scaling, join=join, regions=regions,
            title=title, selection=selection, shows_spread=ellipses, sizes_by_mass=size_by_mass,
        )  # fmt: skip
        return draw_map(picture, ax)

    def plot_scree(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the eigenvalues of the first axes, kept or not, each with its percentage.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        from ordinate.plots.charts import draw_scree

        return draw_scree(self._scree(), ax)

    def plot_contributions(self: Any, dim: int = 1, *, top: int = 15, ax: "Axes | None" = None) -> "Axes":
        """Draw the points that make one axis, on each side of it.

        Parameters
        ----------
        dim : int, default 1
            The axis, counted from 1.
        top : int, default 15
            The most bars: in CA, for the rows and for the columns.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        from ordinate.plots.charts import draw_contributions

        axis = self._checked_dims([dim], "dim")[0] - 1
        if not is_whole(top) or top < 1:
            raise ValueError(f"top must be a whole number of 1 or more, not {quoted(top)}.")
        sets = [Contributions.of(name, table.iloc[:, axis], top) for name, table in self._signed_contributions()]
        return draw_contributions(sets, self._titled_axes()[axis].title, ax)

    def _map(
        self: Any,
        X: Any = None,
        y: Any = None,
        *,
        dims: Any = (1, 2),
        show: Any = None,
        row_labels: bool = False,
        anonymous: bool = False,
        scaling: str = "symmetric",
        join: Any = False,
        regions: Bootstrap | None = None,
        title: str | None = None,
        **looks: Any,
    ) -> Map:
        """What `plot` and the report draw. An `anonymous` map holds nothing that names an individual."""
        self._require_axes()
        dims = self._checked_dims(1 if self.n_components_ == 1 and as_list(dims) == [1, 2] else dims)
        layers = build.shown(self._layers(X, y, scaling, row_labels, anonymous), show)
        if regions is not None and not isinstance(regions, Bootstrap):
            raise ValueError(f"regions must be a result of ordinate.bootstrap, not a {type(regions).__name__}.")
        return Map(
            self._title if title is None else title,
            self._titled_axes(),
            tuple(layers),
            dims,
            remarks=self._remarks(scaling),
            paths=build.paths(self, layers, join),
            axis_correlations=build.axis_correlations(self),
            regions=regions,
            **looks,
        )

    def _layers(self: Any, X: Any, y: Any, scaling: str, row_labels: bool, anonymous: bool) -> list[Layer]:
        if scaling != "symmetric":
            raise ValueError(f"Only CA has a choice of scaling, and {quoted(scaling)} is no use here. Leave it out.")
        return build.with_means(build.individual_layers(self, X, y, named=row_labels, anonymous=anonymous))

    def _remarks(self: Any, scaling: str) -> tuple[str, ...]:
        if (joint := getattr(self, "joint_explained_ratio_", None)) is not None:
            return (f"Joint axes are not nested: together they explain {joint:.1%} of the association.",)
        biplot = [build.SCALINGS["contribution"]] * self._projection.encoding.as_profiles
        return (*biplot, *[NOT_COMPUTED] * bool(np.isnan(self.explained_variance_ratio_).any()))

    def _titled_axes(self: Any) -> tuple[Axis, ...]:
        ratios, axes = self.explained_variance_ratio_, []
        for at, share in enumerate(shown_percentages(self.eigenvalues_, ratios)):
            name = f"Dimension {at + 1}"
            if not np.isnan(share):
                axes.append(Axis(f"{name} ({share:.1f}% of {self._whole}{self._adjusted_share(at)})"))
            else:
                axes.append(Axis(name, "" if np.isnan(ratios[at]) else f"{name} has no percentage: {_NOT_POSITIVE}."))
        return tuple(axes)

    @property
    def _whole(self) -> str:
        """What the percentages are of."""
        if hasattr(self, "components_"):
            return "modified variance"
        return "adjusted inertia" if getattr(self, "method", None) == "adjusted" else "inertia"

    def _adjusted_share(self: Any, axis: int) -> str:
        """The raw percentages of a survey are so low that they mislead on their own."""
        share = self.percentages_["Greenacre %"].iloc[axis] if getattr(self, "method", None) == "indicator" else 0
        return f", {share:.1f}% adjusted" if share > 0 else ""

    def _scree(self: Any) -> Scree:
        self._require_axes()
        percentages = shown_percentages(self.spectrum_, self.spectrum_ / self.total_inertia_)
        if np.isnan(self.total_inertia_):
            notes = [NOT_COMPUTED]
        else:
            notes = [f"Percentages are of the total {self._whole}."]
            notes += [f"An axis has none if {_NOT_POSITIVE}."] * bool(np.isnan(percentages).any())
        return Scree.of(self.spectrum_, percentages, self.n_components_, notes)

    def _require_axes(self: Any) -> None:
        check_is_fitted(self)
        if not self.n_components_:
            raise ValueError(
                "There is nothing to draw: the table shows no association at all, so the model has no axes and "
                "every point lies at the origin."
            )

    def _checked_dims(self: Any, dims: Any, parameter: str = "dims") -> tuple[int, ...]:
        self._require_axes()
        chosen = as_list(dims)
        if not all(is_whole(dim) and dim >= 1 for dim in chosen) or not 1 <= len(chosen) == len(set(chosen)) <= 2:
            raise ValueError(
                f"{parameter} takes {'one or two different axes' if parameter == 'dims' else 'one axis'}, "
                f"counted from 1, not {quoted(tuple(chosen))}."
            )
        if max(chosen) > self.n_components_:
            remedy = "Fit with a larger n_components." if self.n_components_ == self.n_components else "No more exist."
            has = counted(self.n_components_, "axis", "axes")
            raise ValueError(f"{parameter} asks for axis {max(chosen)}, but the model has {has}. {remedy}")
        return tuple(map(int, chosen))


class CAPictures(Pictures):
    """Adds `plot_residuals`, and the scalings of a table's map."""

    def plot_residuals(self: Any, X: Any, *, ax: "Axes | None" = None) -> "Axes":
        """Draw a heat map of the Pearson residuals, with rows and columns in the order of the first axis.

        Parameters
        ----------
        X : table
            The fitted table, or other rows of counts. Past 40 rows or columns, those with the largest residuals.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        from ordinate.plots.charts import draw_residuals

        return draw_residuals(self._residuals(X), ax)

    def _residuals(self: Any, X: Any) -> Residuals:
        self._require_axes()
        cells, places = self.cells(gathered(X)), self.columns_.coordinates[:, 0]
        if cells.observed.empty:
            raise ValueError("X has no row with counts, so there are no residuals to draw. Pass the fitted table.")
        observed, expected = cells.observed.to_numpy(), cells.expected.to_numpy()
        return Residuals.of(cells.pearson_residuals, (observed - expected) @ places / expected.sum(axis=1), places)

    def _layers(self: Any, X: Any, y: Any, scaling: str, row_labels: bool, anonymous: bool) -> list[Layer]:
        return build.table_layers(self, X, y, scaling)

    def _remarks(self, scaling: str) -> tuple[str, ...]:
        return (build.SCALINGS[scaling],)
