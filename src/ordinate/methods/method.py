"""The one scikit-learn base. A model holds its parameters and one `Ordination`, of which its results are views."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from ordinate.data.frames import Labels
from ordinate.data.inputs import as_frame
from ordinate.data.parameters import is_whole, require_count
from ordinate.data.partitions import gathered, is_dask, lazy_scores
from ordinate.data.rows import Rows
from ordinate.data.schema import read_weights
from ordinate.data.transformations import TRANSFORMATIONS
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.messages import InputError, Option, Words, counted, quoted, require_choice, warn
from ordinate.ordination.points import Points, dims
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Sampling
from ordinate.resample.resampler import Resampler
from ordinate.show.charts import Scree, drawable
from ordinate.show.description import Description
from ordinate.show.maps.filling import checked_dims, filled_map, titled_axes
from ordinate.show.maps.layers import Layout, Overlay
from ordinate.show.maps.layouts import table_layout
from ordinate.show.maps.map import Map
from ordinate.show.maps.selection import Selection
from ordinate.show.regions import Bootstrap
from ordinate.show.sections import summary_of
from ordinate.show.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def view(read: Callable[[Ordination], Any]) -> Any:
    """Declare a public result. It is a copy, so that no change to it reaches the model."""
    return property(lambda model: copy(read(model.ordination_)))


class Method(TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A subclass gives `fit`, its `description` and its `resampler`. It inherits the results, summaries and plots."""

    n_components: int | None

    n_components_ = view(lambda fit: fit.count)
    eigenvalues_ = view(lambda fit: fit.eigenvalues)
    explained_variance_ratio_ = view(lambda fit: fit.ratios)
    spectrum_ = view(lambda fit: fit.spectrum)
    total_inertia_ = view(lambda fit: fit.total)
    columns_ = view(lambda fit: fit.points["columns"])
    notices_ = view(lambda fit: tuple(map(str, fit.notices)))

    has_constraints: ClassVar[bool] = False
    why_no_bootstrap: ClassVar[Words] = ""
    unseen = "warn"
    absent = "error"
    transformation: str | None = None
    _ordination: Ordination | None = None

    @abstractmethod
    def description(self) -> Description:
        """Give the method's own words for its result, which summaries and maps use."""

    @abstractmethod
    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> Resampler:
        """Give a fresh fit with its data, for `bootstrap` and `permutation_test`."""

    @property
    def ordination_(self) -> Ordination:
        """The whole result of the fit."""
        if self._ordination is None:
            check_is_fitted(self)
            return self._solve_chunks()
        return self._ordination

    @ordination_.setter
    def ordination_(self, ordination: Ordination) -> None:
        self._ordination = ordination
        self._set_columns(ordination.projection.encoding.columns)

    @property
    def has_counts(self) -> bool:
        """Whether X is taken to hold counts, which are never negative."""
        return False

    def transform(self, X: Any) -> Any:
        """The principal coordinates of any rows. A Dask collection gives a lazy one."""
        score = partial(_scores, self.ordination_.projection, self.unseen, self.absent)
        return lazy_scores(X, score, dims(self.n_components_)) if is_dask(X) else score(X)

    def row_points(self, X: Any, sample_weight: Any = None) -> Points:
        """Place any rows. Given the rows and weights of the fit, their contributions sum to 1 on each axis."""
        rows = self.coded(X)
        return self.ordination_.projection.points(replace(rows, weights=read_weights(sample_weight, rows.frame)))

    def placed(self, X: Any, y: Any, sample_weight: Any = None) -> Points:
        """Place rows as `row_points` does, for a caller that does not know whether this method needs y for that."""
        return self.row_points(X, sample_weight)

    def condition_columns(self) -> list[Hashable]:
        """The columns of y that `transform` needs."""
        return []

    def grouping(self, clusters: Any) -> dict[str, Any]:
        """The keywords that tell `fit` of clusters of rows. Most methods need none."""
        return {}

    def coded(self, X: Any) -> Rows:
        """Code any rows as the fitted ones were."""
        return _coded(self.ordination_.projection, self.unseen, self.absent, X)

    def inverse_transform(self, Z: Any) -> Matrix | pd.DataFrame:
        """The rows that lie at these coordinates: numbers, profiles, or the likeliest categories."""
        projection, scores = self.ordination_.projection, np.asarray(Z, dtype=np.float64)
        if scores.ndim != 2 or scores.shape[1] != self.n_components_ or not np.isfinite(scores).all():
            raise InputError(
                f"Z must be a table of finite coordinates with {counted(self.n_components_, 'column')}, "
                f"as transform gives. It has shape {scores.shape}."
            )
        rows = projection.decoded(projection.restored(scores))
        return rows.set_axis(Z.index) if isinstance(rows, pd.DataFrame) and isinstance(Z, pd.DataFrame) else rows

    def align_to(self, reference: "Method") -> Self:
        """Flip axes, in place, to agree with an earlier model on the columns that the two share."""
        if not isinstance(reference, Method):
            raise InputError(f"align_to takes a fitted ordinate model, not a {type(reference).__name__}.")
        aligned = self.ordination_.aligned_with(reference.ordination_)
        if aligned is None:
            raise InputError("The two models share no column or category, so their axes cannot be compared.")
        self.ordination_ = aligned
        return self

    def summary(self) -> Summary:
        """A readable report: what was analysed, the axes and what makes them, and every notice."""
        return summary_of(self.ordination_, self.description())

    def plot(
        self,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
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
        ellipses: bool | None = None,
        regions: Bootstrap | None = None,
        outside: Overlay | None = None,
        title: str | None = None,
    ) -> "Axes":
        """Draw the map.

        Parameters
        ----------
        X : table, optional
            Rows to draw. Only CA keeps its own, so other models show individuals only if they are passed.
        y : array-like, optional
            A group or a number for each row, to colour it by. Gaps are grey.
        sample_weight : array-like, optional
            The rows' weights, for their groups' means and ellipses.
        groups : array-like, optional
            Clusters of rows, which stay together where the caption gives a held-out accuracy.
        dims : pair of int, or int, default (1, 2)
            The axes, counted from 1. One axis, or a model that has only one, gives a labelled line.
        ax : matplotlib Axes, optional
            By default a new figure.
        show : list of {"rows", "columns", "variables", "supplementary"}, optional
            The parts to draw. "columns" covers categories, and "variables" alone gives the correlation circle.
        select : int or list of labels, optional
            What to label: this many of the points that contribute most, or these points and variables.
            By default all of up to 60 points, and else 50, less those that would need long leaders.
        min_contribution, min_cos2 : float, optional
            Label only the points with at least this share of the drawn axes, or this cos2 on them.
        row_labels : bool, default False
            Whether individuals are labelled like other points. CA's rows are, unless they are very many codes.
        scaling : {"symmetric", "row_principal", "column_principal", "contribution"}, default "symmetric"
            For CA. The last is Greenacre's contribution biplot.
        size_by_mass : bool, default False
        join : bool or list of labels, default False
            Join the categories of these variables in order; with True, of those that are ordered or coded as numbers.
        ellipses : bool, optional
            Whether each group in y gets the ellipse that holds about 95% of it. By default it does, except on a
            constrained map, which parts even random groups.
        regions : result of `ordinate.bootstrap`, optional
            Draw confidence regions: of up to 20 labelled points, else of the 8 that contribute most, or of those that
            `select` or `result.of(labels)` chooses. Points that are not `distinct` are drawn pale.
        outside : result of `ordinate.associate`, optional
            Draw these outside variables too.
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
        selection = Selection(select, min_contribution, min_cos2)
        picture = self.map(
            X, y, sample_weight, groups, dims=dims,
            show=show, row_labels=row_labels, scaling=scaling, join=join, regions=regions, outside=outside,
            title=title, selection=selection, ellipses=ellipses, size_by_mass=size_by_mass,
        )  # fmt: skip
        return self.draw(picture, ax)

    @staticmethod
    def draw(picture: Map, ax: "Axes | None" = None) -> "Axes":
        from ordinate.show.draw.static import draw_map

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
        from ordinate.show.draw.chart_figures import draw_scree

        return draw_scree(Scree.of(self.ordination_, self.description()), ax)

    def plot_contributions(self, dim: int = 1, *, top: int = 15, ax: "Axes | None" = None) -> "Axes":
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
        from ordinate.show.draw.chart_figures import draw_contributions

        picture = self.empty_map([dim], "dim")
        require_count("top", top)
        [axis] = picture.shown_axes
        sets = {name: table.iloc[:, axis] for name, table in self.ordination_.signed_contributions().items()}
        return draw_contributions(sets, top, picture.axes[axis].title, ax)

    def map(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        dims: Any = (1, 2),
        scaling: str = "symmetric",
        row_labels: bool = False,
        anonymous: bool = False,
        verdict: Sequence[Section] = (),
        **options: Any,
    ) -> Map:
        """Give the map that `plot` and the report draw, as plain data. The `options` are those of `filled_map`.

        An `anonymous` map holds nothing that names an individual.
        """
        picture, description = self.empty_map(dims), self.description()
        X, y, sample_weight, groups = map(gathered, (X, y, sample_weight, groups))
        cautions = self.cautions(X, y, sample_weight, groups, verdict)
        layout = self.layout(X, y, sample_weight, scaling, row_labels, anonymous)
        layout = replace(layout, remarks=[*description.remarks, *cautions, *layout.remarks])
        return filled_map(
            picture, self.ordination_, description, layout, getattr(y, "name", None), row_labels, **options
        )

    def empty_map(self, dims: Any, parameter: str = "dims") -> Map:
        """Give a map on these axes that has no layers yet. An error names them as this `parameter`."""
        dims = checked_dims(drawable(self.ordination_).count, self.n_components, dims, parameter)
        return Map("", titled_axes(self.ordination_, self.description()), (), dims)

    def layout(self, X: Any, y: Any, sample_weight: Any, scaling: str, named: bool, anonymous: bool) -> Layout:
        """Give the layers of the map. By default these are the rows and the columns of a table of counts."""
        given = None if X is None else self.row_points(X)
        return table_layout(self.ordination_, self.description().sides, X, given, y, scaling)

    def cautions(self, X: Any, y: Any, sample_weight: Any, groups: Any, verdict: Sequence[Section] = ()) -> list[Words]:
        """Give sentences for the caption, if a map of these rows may mislead. `verdict` is theirs, if it is known."""
        return []

    def stored(self) -> Ordination:
        """The result as a model file holds it."""
        return self.ordination_

    def verdict(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> list[Section]:
        """Give any verdict on the map that needs the data, such as a supervised map's held-out accuracy."""
        return []

    def told_counts(self, X: Any) -> pd.DataFrame | None:
        """Give the fitted table X, turned so that a finding can tell it row by row, if the method has such a table."""
        return None

    def reading_once(self) -> AbstractContextManager[None]:
        """Inside, the caller changes neither X nor the parameters, so a fit and its tests may share their work on X."""
        return nullcontext()

    def get_feature_names_out(self, input_features: Any = None) -> Vector:
        """Give the names of the axes: dim1, dim2 and so on."""
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # For its checks alone.
        return np.array(dims(self.n_components_), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.positive_only = True, self.has_counts or self.transformation is not None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def _solve_chunks(self) -> Ordination:
        raise NotImplementedError

    def _keep(self, ordination: Ordination) -> None:
        """Warn of the notices, and store the result. This comes last, so a fit that fails leaves the earlier result."""
        for notice in ordination.notices:
            if notice.warns:
                warn(notice)
        self.ordination_ = ordination

    def refitted(self, X: Any, y: Any, **options: Any) -> Self:
        """Fit a copy to these data. If this model is fitted, the copy's axes point the same way."""
        fitted: Self = clone(self).fit(X, y, **options)
        if self.__sklearn_is_fitted__():
            fitted.ordination_ = fitted.ordination_.aligned_with(self.ordination_) or fitted.ordination_
        return fitted

    def _check_parameters(self) -> None:
        require_choice("absent", self.absent, ("error", "zero"))
        if self.transformation is not None:
            require_choice("transformation", self.transformation, TRANSFORMATIONS)
        count = self.n_components
        if count is not None and not (is_whole(count) and count >= 1):
            raise InputError(f"n_components must be a whole number of 1 or more, or None for all, not {quoted(count)}.")

    def _require_switch(self, name: str) -> None:
        if not isinstance(value := getattr(self, name), bool | np.bool_):
            raise InputError.of("{} must be True or False, not {}.", Option(name), quoted(value))

    def _transformation_remarks(self) -> list[str]:
        return [TRANSFORMATIONS[name]] if (name := self.ordination_.projection.transformation) else []

    def _set_columns(self, columns: Labels) -> None:
        self.n_features_in_ = len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if columns.are_names and columns.index.inferred_type == "string":
            self.feature_names_in_ = np.asarray(columns.index, dtype=object)


def _coded(projection: Projection, unseen: str, absent: str, X: Any) -> Rows:
    encoding = projection.encoding
    frame = as_frame(X, leading_labels=projection.holds_counts)
    if absent == "zero" and encoding.columns.are_names:
        frame = frame.padded(encoding.columns.index[encoding.numeric])
    return projection.rows(frame, unseen)


def _scores(projection: Projection, unseen: str, absent: str, X: Any) -> Matrix:
    return projection.scores(_coded(projection, unseen, absent, X))
