"""The plotting methods of the models. They import matplotlib only when they are called."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ordinate.data.parameters import as_list, is_whole, require_count
from ordinate.data.partitions import gathered
from ordinate.messages import InputError, Option, counted, quoted, worded
from ordinate.ordination.points import axis_title
from ordinate.ordination.result import Ordination
from ordinate.show.charts import Scree
from ordinate.show.description import Fitted, Overlay
from ordinate.show.map_layers import (
    chosen_layers,
    individual_layers,
    joined_categories,
    scaling_note,
    table_layers,
    with_codes_noted,
)
from ordinate.show.maps import Map
from ordinate.show.plane import Axis
from ordinate.show.regions import Bootstrap
from ordinate.show.sections import NOT_COMPUTED, shown_percentages
from ordinate.show.selection import Selection
from ordinate.show.summary import Section
from ordinate.show.verdicts import term_verdicts, why_no_ellipses, with_point_verdicts, with_term_verdicts
from ordinate.show.wording import report_readers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_BARS = 15
_NOT_POSITIVE = "its eigenvalue is not positive, as attraction cancels or outweighs repulsion along it"


class Pictures(Fitted):
    """This gives every model `plot`, `plot_scree` and `plot_contributions`."""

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
        picture = map_of(
            self, X, y, sample_weight, groups, dims=dims,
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

        return draw_scree(scree_of(self), ax)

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

        axis = _checked_dims(self, [dim], "dim")[0] - 1
        require_count("top", top)
        sets = {name: table.iloc[:, axis] for name, table in self.ordination_.signed_contributions().items()}
        return draw_contributions(sets, top, _titled_axes(self)[axis].title, ax)


def map_of(
    model: Fitted,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    dims: Any = (1, 2),
    show: Any = None,
    row_labels: bool = False,
    anonymous: bool = False,
    scaling: str = "symmetric",
    join: Any = False,
    regions: Bootstrap | None = None,
    outside: Overlay | None = None,
    title: str | None = None,
    verdict: Sequence[Section] = (),
    checks: Sequence[Section] = (),
    ellipses: bool | None = None,
    **looks: Any,
) -> Map:
    """Give the map that `plot` and the report draw. An `anonymous` map holds nothing that names an individual.

    `checks` are the sections of the tests that were made, of which those of constraints bear on the map.
    """
    picture, ordination, description = empty_map(model, dims), model.ordination_, model.description()
    X, y, sample_weight, groups = map(gathered, (X, y, sample_weight, groups))
    remarks = [*description.remarks, *model.warning(X, y, sample_weight, groups, verdict)]
    if own := model.layout(X, y, scaling, row_labels, anonymous):
        layers, remarks = list(own.layers), [*remarks, *own.remarks]
    elif not ordination.has_individuals:
        layers = table_layers(model, X, y, scaling)
    elif scaling == "symmetric":
        layers = individual_layers(model, X, y, sample_weight, named=row_labels, anonymous=anonymous)
    else:
        template = "Only CA has a choice of {option:scaling}, and {} is no use here. Leave it out."
        raise InputError.of(template, quoted(scaling))
    codebook = ordination.projection.encoding.codebook
    # The rows' own labels are no names of columns, but the name of their side may be one.
    books = {"columns": codebook, "variables": codebook, "rows": codebook.only([layers[0].points.labels.name])}
    layers = [replace(one, codebook=books[one.kind]) if one.kind in books else one for one in layers]
    if ordination.projection.encoding.as_profiles and not own:
        remarks.append(scaling_note("contribution" if ordination.has_individuals else scaling, layers))
    if np.isnan(ordination.total) and not description.axis_titles:
        remarks.append(NOT_COMPUTED)
    layers = chosen_layers(layers if row_labels else list(map(with_codes_noted, layers)), show)
    if model.has_constraints:
        passed = term_verdicts(ordination, checks)
        layers = with_term_verdicts(layers, passed)
        if ellipses is None and (reason := why_no_ellipses(layers, getattr(y, "name", None), passed)):
            ellipses, remarks = False, [*remarks, reason]
    if outside is not None:
        if not isinstance(outside, Overlay):
            raise InputError(f"outside must be a result of ordinate.associate, not a {type(outside).__name__}.")
        added = outside.layout(picture.dims)
        layers, remarks = [*layers, *added.layers], [*remarks, *added.remarks]
    if regions is not None and not isinstance(regions, Bootstrap):
        raise InputError(f"regions must be a result of ordinate.bootstrap, not a {type(regions).__name__}.")
    return replace(
        picture,
        title=description.title if title is None else title,
        layers=tuple(layers if regions is None else with_point_verdicts(layers, regions)),
        remarks=tuple(worded(remark, report_readers(ordination)) for remark in remarks),
        paths=joined_categories(ordination.projection.encoding, layers, join),
        axis_correlations=description.axis_correlations,
        regions=regions,
        ellipses=ellipses is None or ellipses,
        **looks,
    )


def empty_map(model: Fitted, dims: Any) -> Map:
    """Give a map on these axes that has no layers yet."""
    dims = _checked_dims(model, 1 if drawable(model).count == 1 and as_list(dims) == [1, 2] else dims)
    return Map("", _titled_axes(model), (), dims)


def scree_of(model: Fitted) -> Scree:
    """Give the first axes, and a few past the kept ones to judge them against."""
    ordination, description = drawable(model), model.description()
    percentages = shown_percentages(ordination, description.shares)
    notes = [f"Percentages are of the total {description.whole}."]
    if np.isnan(ordination.total):
        notes = [NOT_COMPUTED]
    elif np.isnan(percentages).any() and description.shares is None:
        notes.append(f"An axis has none if {_NOT_POSITIVE}.")
    count = min(max(_USUAL_BARS, ordination.count + 3), 2 * _USUAL_BARS)
    cut = [f"The first {count} of {len(percentages):,} axes."] if len(percentages) > count else []
    return Scree(ordination.spectrum[:count], percentages[:count], ordination.count, (*cut, *notes))


def drawable(model: Fitted) -> Ordination:
    if not model.ordination_.count:
        raise InputError(
            "There is nothing to draw: the table shows no association at all, so the model has no axes and "
            "every point lies at the origin."
        )
    return model.ordination_


def _titled_axes(model: Fitted) -> tuple[Axis, ...]:
    ordination, description, axes = model.ordination_, model.description(), []
    for at, share in enumerate(shown_percentages(ordination, description.shares)[: ordination.count]):
        name = axis_title(at)
        if description.axis_titles:
            axes.append(Axis(f"{name} ({description.axis_titles[at]})"))
        elif np.isnan(share):
            axes.append(Axis(name, "" if np.isnan(ordination.total) else f"{name} has no percentage: {_NOT_POSITIVE}."))
        else:
            axes.append(Axis(f"{name} ({share:.1f}% of {description.whole})"))
    return tuple(axes)


def _checked_dims(model: Fitted, dims: Any, parameter: str = "dims") -> tuple[int, ...]:
    count, chosen = drawable(model).count, as_list(dims)
    if not all(is_whole(dim) and dim >= 1 for dim in chosen) or not 1 <= len(chosen) == len(set(chosen)) <= 2:
        takes = "one or two different axes" if parameter == "dims" else "one axis"
        raise InputError.of("{} takes {}, counted from 1, not {}.", Option(parameter), takes, quoted(tuple(chosen)))
    if max(chosen) > count:
        template = "{} asks for axis {}, but the model has {}. "
        template += "Fit with a larger {option:n_components}." if count == model.n_components else "No more exist."
        raise InputError.of(template, Option(parameter), max(chosen), counted(count, "axis", "axes"))
    return tuple(map(int, chosen))
