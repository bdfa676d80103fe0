"""The layers of an ordination's map."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.crosstab import SIDES
from ordinate.data.frames import Labels
from ordinate.data.inputs import as_frame, as_series
from ordinate.linalg.arrays import Codes, Vector, ratio
from ordinate.messages import InputError, require_choice
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination
from ordinate.show.maps.colourings import by_group, by_variable, read_colouring
from ordinate.show.maps.layers import FEWEST_TO_FRAME, REST, Groups, Layer, LayerKind, Layout, is_word_for

SCALINGS = {
    "symmetric": ("Symmetric map", "{rows} and {columns} in principal coordinates"),
    "row_principal": ("Row principal map", "{rows} in principal coordinates, {columns} in standard coordinates"),
    "column_principal": ("Column principal map", "{columns} in principal coordinates, {rows} in standard coordinates"),
    "contribution": (
        "Contribution biplot",
        "{rows} in principal coordinates; {column} lies as far out as it contributes",
    ),
}
"""Each scaling's name, and what it does."""
_MANY_ROWS = 500
_PAIRS = (("Brands", "Attributes"), ("Sites", "Species"), ("Plots", "Species"), ("Documents", "Words"))
"""A table that names one of its sides so has told what the other is."""


def table_layout(fit: Ordination, sides: tuple[str, str], X: Any, given: Points | None, y: Any, scaling: str) -> Layout:
    """Lay out the rows and columns of a table of counts. The `given` rows of X are added, unless they are its own."""
    require_choice("scaling", scaling, SCALINGS)
    rows, columns = side_names(fit, sides)
    layers = _table_rows(fit, rows, X, given, y)
    layers += _present(fit, "rows", supplementary_rows=f"Supplementary {rows.lower()}")
    layers += _present(fit, "columns", columns=columns, supplementary_columns=f"Supplementary {columns.lower()}")
    return _with_scaling_note([_scaled(layer, scaling) for layer in layers], fit, scaling)


def _with_scaling_note(layers: list[Layer], fit: Ordination, scaling: str) -> Layout:
    layers = with_codebook(layers, fit)
    rows = layers[0].plural if layers[0].kind != "columns" else "individuals"
    columns = next(layer for layer in layers if layer.kind == "columns")
    name, meaning = SCALINGS[scaling]
    return Layout(layers, [f"{name}: {meaning.format(rows=rows, columns=columns.plural, column=columns.singular)}."])


def with_codebook(layers: Sequence[Layer], fit: Ordination) -> list[Layer]:
    """Give the layers the wording of the columns. Rows are no columns, but the name of their side may be one."""
    codebook = fit.projection.encoding.codebook
    books = {"columns": codebook, "variables": codebook, "rows": codebook.only([layers[0].points.labels.name])}
    return [replace(layer, codebook=books[layer.kind]) if layer.kind in books else layer for layer in layers]


def _present(fit: Ordination, kind: LayerKind, **names: str) -> list[Layer]:
    return [Layer(name, kind, fit.points[key], source=key) for key, name in names.items() if key in fit.points]


def _table_rows(fit: Ordination, name: str, X: Any, given: Points | None, y: Any) -> list[Layer]:
    [rows], side = _present(fit, "rows", rows=name), fit.column_projection
    assert side is not None
    if given is None and y is None:
        return [rows]
    if given is None:
        # y has a value for each row that is drawn, or else for each row of the fitted table.
        if len(as_series(y, "y")) == len(rows):
            return [
                replace(rows, colouring=read_colouring(y, replace(side.encoding.columns, index=rows.points.labels)))
            ]
        return [replace(rows, colouring=read_colouring(y, side.encoding.columns).take(side.active))]
    labels = as_frame(X, leading_labels=True).rows
    colouring = None if y is None else read_colouring(y, labels)
    if (fitted := _fitted_rows(rows.points, side, given, labels)) is None:
        return [rows, Layer(f"Other {name.lower()}", "rows", given.as_supplementary(), colouring)]
    return [replace(rows, colouring=colouring and colouring.take(fitted))]


def _fitted_rows(rows: Points, side: Projection, given: Points, labels: Labels) -> Codes | None:
    """Find the fitted rows among the given ones, if these are the fitted table and not just one like it."""
    try:
        found = side.encoding.columns.find(side.active, labels, "row")
    except InputError:
        return None
    is_same = np.allclose(given.coordinates[found], rows.coordinates, rtol=1e-6, atol=1e-9)
    return found if is_same and len(given) <= len(side.encoding.columns) else None


def _scaled(layer: Layer, scaling: str) -> Layer:
    to_standard = 1 / layer.points.deviations
    if (layer.kind, scaling) in (("columns", "row_principal"), ("rows", "column_principal")):
        return replace(layer, stretch=to_standard)
    if (layer.kind, scaling) == ("columns", "contribution"):
        stretch = np.outer(np.sqrt(layer.points.weights), to_standard)
        return replace(layer, stretch=stretch, has_spokes=True, is_magnified=True)
    return layer


def individuals_layout(
    fit: Ordination, rows: list[Layer], is_coloured: bool, groups: Mapping[Hashable, Hashable] | None
) -> Layout:
    """Lay out any rows, the categories or the columns of counts, and the numeric variables.

    Unless the rows are coloured, the columns are: by their `groups` if they have any, and else by their variables.
    """
    means = _group_means(rows[0]) if rows else []
    if fit.projection.encoding.as_profiles:
        return _with_scaling_note([*rows, _profile_columns(fit), *means], fit, "contribution")
    categories = _categories(fit)
    if categories and not is_coloured:
        categories = by_variable(categories, fit.projection.encoding.codebook)
    columns = [*categories, *_present(fit, "columns", frequencies="Counts"), *variable_layers(fit)]
    return Layout([*rows, *(by_group(columns, groups) if groups and not is_coloured else columns), *means])


def _profile_columns(fit: Ordination) -> Layer:
    """Put the columns at their entries in the axes. In principal coordinates, rare ones would squeeze the rows."""
    columns, entries = fit.points["columns"].take(fit.projection.active), fit.projection.loadings
    stretch = ratio(entries.to_numpy(), columns.coordinates)
    name = side_names(fit, ("Rows", "Columns"))[1]
    return Layer(name, "columns", columns, stretch=stretch, has_spokes=True, is_magnified=True)


def _categories(fit: Ordination) -> list[Layer]:
    columns, projection = fit.points["columns"], fit.projection
    active = set(projection.encoding.labels[projection.encoding.is_level & (projection.scale > 0)])
    categories = columns.take(np.array([label in active for label in columns.labels], dtype=bool))
    layers = [Layer("Categories", "columns", categories, source="columns")] if len(categories) else []
    extra = _present(fit, "columns", supplementary_columns="Supplementary categories")
    return layers + [replace(layer, is_rare=_sizes(layer.points, fit) < FEWEST_TO_FRAME) for layer in extra]


def _sizes(categories: Points, fit: Ordination) -> Vector:
    """How many rows each category has, by its share of its variable."""
    masses = categories.masses
    shares = masses / masses.groupby(pd.factorize(masses.index.get_level_values(0))[0]).transform("sum")
    return np.asarray(shares * (fit.size.individuals if fit.size else np.inf)).round(6)


def variable_layers(fit: Ordination) -> list[Layer]:
    """The numeric variables, at their correlations with the axes."""
    correlations, projection = fit.signed_tables["correlations"], fit.projection
    numeric = projection.encoding.numeric
    is_active = correlations.index.isin(projection.encoding.columns.index[numeric])
    shares, squares = np.zeros(correlations.shape), projection.vectors**2
    squares = ratio(squares[: len(numeric)], squares.sum(axis=0))
    # A constant column has a correlation of zero, or none.
    shares[is_active] = squares if len(squares) == is_active.sum() else squares[projection.scale[: len(numeric)] > 0]
    counts = projection.encoding.columns.index[list(projection.encoding.counts)]  # They are points, and no arrows.
    ones, varies = np.ones(len(correlations)), correlations.to_numpy().any(axis=1) & ~correlations.index.isin(counts)
    points = Points(correlations.index, correlations.to_numpy(), ones, ones, projection.deviations, shares)
    sets = {
        "Variables": points.take(is_active & varies),
        "Supplementary variables": points.take(~is_active & varies).as_supplementary(),
    }
    return [Layer(name, "variables", arrows, has_spokes=True) for name, arrows in sets.items() if len(arrows)]


def active_numbers(fit: Ordination) -> Points | None:
    """The numeric variables that shape the axes of a mixed table, whose `columns` are its categories alone."""
    if "variables" not in fit.tables or fit.points["columns"].z_scores is None:
        return None
    return next((layer.points for layer in variable_layers(fit) if not layer.is_supplementary), None)


def _group_means(rows: Layer) -> list[Layer]:
    """Name each group of individuals where it lies, so that no reader depends on the colours."""
    if not isinstance(groups := rows.colouring, Groups) or not groups.names:
        return []
    masses = pd.Series(rows.points.weights)
    sums = pd.DataFrame(rows.coordinates).mul(masses, axis=0).groupby(groups.codes).sum()
    centres = sums.div(masses.groupby(groups.codes).sum(), axis=0).dropna().drop(REST, errors="ignore")
    zeros, codes = np.zeros(len(centres)), centres.index.to_numpy()
    points = Points(pd.Index(groups.names)[codes], centres.to_numpy(), zeros, zeros, rows.points.deviations)
    return [Layer("Group means", "means", points, colouring=replace(groups, codes=codes))]


def with_codes_noted(layer: Layer) -> Layer:
    """Note whether a layer has very many rows that are labelled by codes, such as 17, doc17 or 3fa9c2."""
    if layer.kind != "rows" or len(layer) < _MANY_ROWS:
        return layer
    sample = map(str, layer.points.labels[:: len(layer) // _MANY_ROWS])
    return replace(layer, has_code_labels=bool(np.mean([any(map(str.isdigit, label)) for label in sample]) > 0.9))


def side_names(fit: Ordination, usual: tuple[str, str]) -> tuple[str, str]:
    """Give a plural noun for the rows and one for the columns. The `usual` ones serve where nothing is known."""
    own = [fit.points[side].labels.name if fit.points.get(side) else None for side in ("rows", "columns")]
    for pair in (*_PAIRS, *(pair[::-1] for pair in _PAIRS)):
        matches = [is_word_for(str(name), noun) for noun, name in zip(pair, own, strict=True) if name]
        if matches and all(matches):
            usual = pair
            break
    rows, columns = (fit.projection.encoding.codebook[key].wording for key in SIDES)
    return rows or usual[0], columns or usual[1]
