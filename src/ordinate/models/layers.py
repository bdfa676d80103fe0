"""The layers of each model's map."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ordinate.core.arrays import Codes, Matrix, ratio
from ordinate.core.notices import listed, quoted, suggestion
from ordinate.inputs.categories import MISSING
from ordinate.inputs.frames import Labels, as_frame, as_list, as_series
from ordinate.inputs.partitions import gathered
from ordinate.models.colourings import by_variable, read_colouring
from ordinate.results.layers import REST, Groups, Layer
from ordinate.results.points import Points

if TYPE_CHECKING:
    from ordinate.models.ca import CA
    from ordinate.models.individuals import IndividualsModel

SCALINGS = {
    "symmetric": "Symmetric map: rows and columns in principal coordinates.",
    "row_principal": "Row principal map: rows in principal coordinates, columns in standard coordinates.",
    "column_principal": "Column principal map: columns in principal coordinates, rows in standard coordinates.",
    "contribution": "Contribution biplot: rows in principal coordinates; a column lies as far out as it contributes.",
}
_SHOWN_AS = {"rows": "rows", "individuals": "rows", "means": "rows", "columns": "columns", "variables": "variables"}
_PARTS = ("rows", "columns", "variables", "supplementary")


def table_layers(model: "CA", X: Any, y: Any, scaling: str) -> list[Layer]:
    """The rows and columns of a table of counts. X adds its rows, unless it is the fitted table."""
    if not isinstance(scaling, str) or scaling not in SCALINGS:
        raise ValueError(f"Unknown scaling {quoted(scaling)}. Choose from {listed(SCALINGS)}.")
    parts = (
        ("Supplementary rows", "rows", model.supplementary_rows_, True),
        ("Columns", "columns", model.columns_, False),
        ("Supplementary columns", "columns", model.supplementary_columns_, True),
    )
    others = [Layer(*part) for part in parts if part[2] is not None]  # type: ignore[arg-type]
    return [_scaled(layer, scaling) for layer in (*_table_rows(model, gathered(X), gathered(y)), *others)]


def _table_rows(model: "CA", X: Any, y: Any) -> list[Layer]:
    rows = Layer("Rows", "rows", model.rows_)
    if X is None and y is None:
        return [rows]
    if X is None:
        count = len(rows) if len(as_series(y, "y")) == len(rows) else len(model._row_lines.labels)
        fitted: Codes | None = np.arange(count) if count == len(rows) else model._row_lines.shown
    else:
        given = model.row_points(X)
        count, fitted = len(given), _fitted_rows(model, given, as_frame(X, leading_labels=True).rows)
    colouring = None if y is None else read_colouring(y, count)
    if fitted is None:
        return [rows, Layer("Other rows", "rows", given.as_supplementary(), True, colouring)]
    return [replace(rows, colouring=colouring and colouring.take(fitted))]


def _fitted_rows(model: "CA", given: Points, labels: Labels) -> Codes | None:
    """Where the fitted rows are among the given ones, if these are the fitted table and not one like it."""
    lines = model._row_lines
    try:
        found = lines.labels.find(lines.shown, labels, "row")
    except ValueError:
        return None
    has_more = len(given) > len(lines.labels)
    is_same = np.allclose(given.coordinates[found], model.rows_.coordinates, rtol=1e-6, atol=1e-9)
    return found if is_same and not has_more else None


def _scaled(layer: Layer, scaling: str) -> Layer:
    to_standard = 1 / layer.points.deviations
    if (layer.kind, scaling) in (("columns", "row_principal"), ("rows", "column_principal")):
        return replace(layer, stretch=to_standard)
    if (layer.kind, scaling) == ("columns", "contribution"):
        return replace(layer, stretch=np.outer(np.sqrt(layer.points.weights), to_standard), has_spokes=True)
    return layer


def individual_layers(model: "IndividualsModel", X: Any, y: Any, *, named: bool, anonymous: bool) -> list[Layer]:
    """The rows of X if it is given, the categories or columns of counts, and the numeric variables."""
    if X is None and y is not None:
        raise ValueError("y colours the rows of X, and the model keeps no rows. Pass X too.")
    rows = []
    if X is not None:
        points, classes = model.row_points(gathered(X)), getattr(model, "classes_", None)
        # A group of one is a name.
        colouring = None if y is None else read_colouring(gathered(y), len(points), classes, 2 if anonymous else 1)
        layer = Layer("Individuals", "individuals", points, colouring=colouring, is_named=named)
        rows = [layer.anonymous() if anonymous else layer]
    if model._projection.encoding.as_profiles:
        return [*rows, _profile_columns(model)]
    categories = _categories(model)
    return [*rows, *(by_variable(categories) if categories and y is None else categories), *_variables(model)]


def _profile_columns(model: "IndividualsModel") -> Layer:
    """At their entries in the axes. In principal coordinates, rare columns would squeeze the rows into a corner."""
    columns, entries = model.columns_.take(model.scale_ > 0), model.components_.T[model.scale_ > 0]
    return Layer("Columns", "columns", columns, stretch=ratio(entries, columns.coordinates), has_spokes=True)


def _categories(model: "IndividualsModel") -> list[Layer]:
    active, extra = model.columns_, getattr(model, "supplementary_columns_", None)
    if hasattr(model, "components_"):
        active = active.take(model._projection.encoding.is_level & (model.scale_ > 0))
    layers = [Layer("Categories", "columns", active)] if len(active) else []
    return layers if extra is None else [*layers, Layer("Supplementary categories", "columns", extra, True)]


def _variables(model: "IndividualsModel") -> list[Layer]:
    correlations, projection = model.correlations_, model._projection
    numeric = projection.encoding.numeric
    is_active = correlations.index.isin(projection.encoding.columns.index[numeric])
    shares, squares = np.zeros(correlations.shape), projection.vectors[: len(numeric)] ** 2
    # FAMD lists no correlation for a constant column, and supervised PCA a zero.
    shares[is_active] = squares if len(squares) == is_active.sum() else squares[projection.scale[: len(numeric)] > 0]
    ones, varies = np.ones(len(correlations)), correlations.to_numpy().any(axis=1)
    points = Points(correlations.index, correlations.to_numpy(), ones, ones, projection.deviations, shares)
    return [
        Layer(name, "variables", points.take(which & varies), is_extra, has_spokes=True)
        for name, which, is_extra in (("Variables", is_active, False), ("Supplementary variables", ~is_active, True))
        if (which & varies).any()
    ]


def axis_correlations(model: "IndividualsModel") -> Matrix | None:
    """Between the fitted rows' coordinates. Only pair weights give axes that are correlated."""
    if not hasattr(model, "components_") or model._projection.encoding.as_profiles:
        return None
    columns, is_level = model.columns_, model._projection.encoding.is_level
    # Each scaled column's covariance with each axis, from its place on the map.
    covariances = columns.coordinates * np.where(
        is_level[:, None], np.sqrt(columns.weights)[:, None], columns.deviations
    )
    return ratio(model.components_ @ covariances, np.outer(columns.deviations, columns.deviations))


def with_means(layers: list[Layer]) -> list[Layer]:
    """Name each group of individuals where it lies, so that no reader depends on the colours."""
    means = []
    for layer in layers:
        groups = layer.colouring
        if layer.kind == "individuals" and isinstance(groups, Groups) and groups.names:
            centres = pd.DataFrame(layer.coordinates).groupby(groups.codes).mean().drop(REST, errors="ignore")
            zeros, codes = np.zeros(len(centres)), centres.index.to_numpy()
            points = Points(pd.Index(groups.names)[codes], centres.to_numpy(), zeros, zeros, layer.points.deviations)
            means.append(Layer("Group means", "means", points, colouring=replace(groups, codes=codes)))
    return [*layers, *means]


def shown(layers: list[Layer], show: Any) -> list[Layer]:
    """The layers that `show` asks for. Supplementary points alone are those of every kind."""
    parts = _PARTS if show is None else as_list(show)
    for part in parts:
        if part not in _PARTS:
            raise ValueError(f"show names {quoted(part)}, which is no part of a map. {suggestion(part, _PARTS)}")
    kinds = set(parts) - {"supplementary"} or _PARTS
    kept = [
        layer
        for layer in layers
        if len(layer)
        and (
            "supplementary" in parts and _SHOWN_AS[layer.kind] in kinds
            if layer.is_supplementary
            else _SHOWN_AS[layer.kind] in parts
        )
    ]
    if not kept:
        present = dict.fromkeys("supplementary" if own.is_supplementary else _SHOWN_AS[own.kind] for own in layers)
        raise ValueError(
            f"show={listed(parts)} leaves nothing to draw. This map has {listed(present)}; individuals need X."
        )
    return kept


def paths(model: "IndividualsModel", layers: list[Layer], join: Any) -> tuple[tuple[int, Codes], ...]:
    """The categories of the variables that `join` names, or with True of those that have an order."""
    if join is False or join is None:
        return ()
    found: dict[Any, tuple[int, list[int]]] = {}
    for at, layer in enumerate(layers):
        if layer.kind == "columns" and not model._projection.encoding.as_profiles:
            for position, (variable, category) in enumerate(layer.points.labels):
                if category != MISSING:
                    found.setdefault(variable, (at, []))[1].append(position)
    declared = {variable.name for variable in model._projection.encoding.variables if variable.declared}
    ordered = [
        name
        for name, (at, own) in found.items()
        if name in declared or all(type(category) in (int, float) for _, category in layers[at].points.labels[own])
    ]
    if not found or (join is True and not ordered):
        raise ValueError("join finds no ordered categories on the map. Give a variable an ordered dtype, or name it.")
    names = ordered if join is True else as_list(join)
    for name in names:
        if name not in found:
            raise ValueError(f"join names {quoted(name)}, which has no categories here. {suggestion(name, found)}")
    return tuple((found[name][0], np.array(found[name][1])) for name in names)
