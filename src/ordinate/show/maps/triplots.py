"""The layers of a map that shows explanatory variables beside the rows and columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.frames import Labels
from ordinate.messages import require_choice
from ordinate.ordination.distance_projection import DistanceProjection
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.show.maps.colourings import read_colouring
from ordinate.show.maps.layers import Layer, Layout
from ordinate.show.maps.layouts import SCALINGS, side_names, variable_layers

_MOST_CENTROIDS = 20
"""Up to so many centroids are all labelled. More compete for labels with the other points."""


def arrow_layer(name: str, correlations: pd.DataFrame, is_supplementary: bool = False) -> list[Layer]:
    """Give the layer of the numbers' arrows, or no layer if there are no numbers."""
    values = correlations.to_numpy()
    ones = np.ones(len(values))
    points = Points(correlations.index, values, ones, ones, np.ones(values.shape[1]), values**2, None, is_supplementary)
    return [Layer(name, "variables", points, has_spokes=True, has_contributions=False)] if len(values) else []


def centroid_layer(name: str, points: Points | None, is_line: bool) -> list[Layer]:
    if points is None or not len(points):
        return []
    if len(points) > _MOST_CENTROIDS or is_line:
        return [Layer(name, "rows", points)]
    return [Layer(name, "means", replace(points, is_supplementary=False))]


def triplot(
    fit: Ordination,
    rows: Points | None,
    y: Any,
    labels: Labels | None,
    scaling: str,
    named: bool,
    anonymous: bool,
    of_counts: bool = False,
) -> Layout:
    """Lay out a constrained map. y colours the rows: it has a value for each of the `labels`, drawn or not."""
    require_choice("scaling", scaling, ("symmetric", "row_principal", "column_principal"))
    to_standard, columns = 1 / fit.projection.deviations, fit.points["columns"]
    of_rows = to_standard if scaling == "column_principal" else 1.0
    # Only counts are sure to be of species. RDA explains any numbers.
    species = "Species" if of_counts or not fit.has_individuals else "Responses"
    sites, species = side_names(
        fit, ("Samples" if isinstance(fit.projection, DistanceProjection) else "Sites", species)
    )
    layers = [replace(layer, stretch=of_rows) for layer in _row_layer(sites, fit, rows, y, labels, named, anonymous)]
    stretch = to_standard if scaling == "row_principal" else 1.0
    meaning = SCALINGS[scaling][1].format(rows=sites.lower(), columns=species.lower())
    remarks = [f"Triplot: {meaning}."] if len(columns) else []
    # Columns of numbers are directions, with no scale in common with the rows.
    layer = Layer(species, "columns", columns, None, stretch, source="columns")
    layers.append(replace(layer, has_spokes=True, is_magnified=True) if fit.has_individuals else layer)
    for layer in centroid_layer("Categories", fit.points.get("centroids"), fit.count == 1):
        layers.append(replace(layer, stretch=of_rows, are_centroids=True))
        remarks.append(f"A category lies at the mean of the fitted places of its {sites.lower()}.")
    correlations = fit.signed_tables["correlations"]
    numbers = correlations[[not isinstance(label, tuple) for label in correlations.index]]
    return Layout([*layers, *arrow_layer("Constraints", numbers)], remarks)


def distance_map(
    fit: Ordination, rows: Points | None, y: Any, labels: Labels | None, named: bool, anonymous: bool
) -> Layout:
    """Give the rows, as in `triplot`, and the columns at their correlations with the axes."""
    return Layout([*_row_layer("Samples", fit, rows, y, labels, named, anonymous), *variable_layers(fit)])


def _row_layer(
    name: str, fit: Ordination, rows: Points | None, y: Any, labels: Labels | None, named: bool, anonymous: bool
) -> list[Layer]:
    if rows is None or labels is None:
        return []
    drawn, is_named = np.flatnonzero(rows.weights), named or not fit.has_individuals
    colouring = None if y is None else read_colouring(y, labels, None, is_named).take(drawn)
    kind: Any = "individuals" if fit.has_individuals else "rows"
    layer = Layer(name, kind, rows.take(drawn), colouring, is_named=is_named)
    return [layer.anonymous() if anonymous and fit.has_individuals else layer]
