"""From the layers that a method lays out to its finished map, with titled axes and a caption."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ordinate.data.categories import MISSING
from ordinate.data.encoding import Encoding
from ordinate.data.parameters import as_list, is_whole
from ordinate.linalg.arrays import Codes
from ordinate.messages import InputError, Option, Phrase, counted, listed, quoted, require_known, worded
from ordinate.ordination.points import axis_title
from ordinate.ordination.result import Ordination
from ordinate.show.charts import NOT_POSITIVE
from ordinate.show.description import Description
from ordinate.show.maps.layers import Layer, Layout, Overlay
from ordinate.show.maps.layouts import with_codebook, with_codes_noted
from ordinate.show.maps.map import Map
from ordinate.show.maps.plane import Axis
from ordinate.show.maps.verdicts import term_verdicts, why_no_ellipses, with_point_verdicts, with_term_verdicts
from ordinate.show.regions import Bootstrap
from ordinate.show.sections import NOT_COMPUTED, shown_percentages
from ordinate.show.summary import Section
from ordinate.show.wording import report_readers

_SHOWN_AS = {"rows": "rows", "individuals": "rows", "means": "rows", "columns": "columns", "variables": "variables"}
_PARTS = ("rows", "columns", "variables", "supplementary")


def filled_map(
    picture: Map,
    fit: Ordination,
    description: Description,
    layout: Layout,
    coloured_by: Hashable,
    row_labels: bool,
    *,
    show: Any = None,
    join: Any = False,
    regions: Bootstrap | None = None,
    outside: Overlay | None = None,
    title: str | None = None,
    checks: Sequence[Section] = (),
    ellipses: bool | None = None,
    **looks: Any,
) -> Map:
    """Fill an empty map. The keywords are those of a model's `plot`, and `looks` are further fields of `Map`.

    `checks` are the sections of the tests that were made, of which those of constraints bear on the map.
    """
    layers, remarks = with_codebook(layout.layers, fit), list(layout.remarks)
    if np.isnan(fit.total) and not description.axis_titles:
        remarks.append(NOT_COMPUTED)
    layers = _chosen_layers(layers if row_labels else list(map(with_codes_noted, layers)), show)
    if "r_squared" in fit.figures:
        passed = term_verdicts(fit, checks)
        layers = with_term_verdicts(layers, passed)
        if ellipses is None and (reason := why_no_ellipses(layers, coloured_by, passed)):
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
        remarks=tuple(worded(remark, report_readers(fit)) for remark in remarks),
        paths=_joined_categories(fit.projection.encoding, layers, join),
        axis_correlations=description.axis_correlations,
        regions=regions,
        ellipses=ellipses is None or ellipses,
        **looks,
    )


def titled_axes(fit: Ordination, description: Description) -> tuple[Axis, ...]:
    axes = []
    for at, share in enumerate(shown_percentages(fit, description.shares)[: fit.count]):
        name = axis_title(at)
        if description.axis_titles:
            axes.append(Axis(f"{name} ({description.axis_titles[at]})"))
        elif np.isnan(share):
            axes.append(Axis(name, "" if np.isnan(fit.total) else f"{name} has no percentage: {NOT_POSITIVE}."))
        else:
            axes.append(Axis(f"{name} ({share:.1f}% of {description.whole})"))
    return tuple(axes)


def checked_dims(count: int, asked: int | None, dims: Any, parameter: str) -> tuple[int, ...]:
    """Check the axes to draw, of a model that was `asked` for so many and has `count`."""
    chosen = [1] if count == 1 and as_list(dims) == [1, 2] else as_list(dims)
    if not all(is_whole(dim) and dim >= 1 for dim in chosen) or not 1 <= len(chosen) == len(set(chosen)) <= 2:
        takes = "one or two different axes" if parameter == "dims" else "one axis"
        raise InputError.of("{} takes {}, counted from 1, not {}.", Option(parameter), takes, quoted(tuple(chosen)))
    if max(chosen) > count:
        template = "{} asks for axis {}, but the model has {}. "
        template += "Fit with a larger {option:n_components}." if count == asked else "No more exist."
        raise InputError.of(template, Option(parameter), max(chosen), counted(count, "axis", "axes"))
    return tuple(map(int, chosen))


def _chosen_layers(layers: list[Layer], show: Any) -> list[Layer]:
    """Keep the layers that `show` asks for. If it names only supplementary points, it means those of every kind."""
    parts = _PARTS if show is None else as_list(show)
    require_known("show", parts, _PARTS, "is no part of a map")
    kinds = set(parts) - {"supplementary"} or _PARTS
    named = (layer for layer in layers if set(_parts(layer)) & set(parts))
    kept = [layer for layer in named if len(layer) and _SHOWN_AS[layer.kind] in kinds]
    if not kept:
        present = dict.fromkeys(part for layer in layers for part in _parts(layer))
        raise InputError(
            f"show={listed(parts)} leaves nothing to draw. This map has {listed(present)}; individuals need X."
        )
    return kept


def _parts(layer: Layer) -> tuple[str, ...]:
    if not layer.is_supplementary:
        return (_SHOWN_AS[layer.kind],)
    are_new_rows = layer.kind == "rows" and not layer.source
    return ("rows", "supplementary") if are_new_rows else ("supplementary",)


def _joined_categories(encoding: Encoding, layers: list[Layer], join: Any) -> tuple[tuple[int, Codes], ...]:
    """Find the categories of the variables that `join` names or, with True, of those that have an order."""
    if join is False or join is None:
        return ()
    found: dict[Any, tuple[int, list[int]]] = {}
    for at, layer in enumerate(layers):
        if layer.kind == "columns" and layer.points.z_scores is not None:
            for position, (variable, category) in enumerate(layer.points.labels):
                if category != MISSING:
                    found.setdefault(variable, (at, []))[1].append(position)
    declared = {variable.name for variable in encoding.variables if variable.declared}
    ordered = [
        name
        for name, (at, levels) in found.items()
        if name in declared or all(type(category) in (int, float) for _, category in layers[at].points.labels[levels])
    ]
    if not found or (join is True and not ordered):
        remedy = Phrase("Give a variable an ordered dtype, or name it.", "Name the variables, if there are any.")
        raise InputError.of("{option:join} finds no ordered categories on the map. {}", remedy)
    names = ordered if join is True else as_list(join)
    require_known("join", names, found, "has no categories here")
    return tuple((found[name][0], np.array(found[name][1])) for name in names)
