"""Segments on a map."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Vector
from ordinate.linalg.kmeans import nearest_centres
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.ordination.segmentation import Segmentation
from ordinate.sharing import may_share
from ordinate.show.maps.layers import Groups, Layer, Layout
from ordinate.show.maps.layouts import with_codes_noted
from ordinate.show.maps.map import Map
from ordinate.show.segment_sections import titles_with_shares


def centres_layout(found: Segmentation, deviations: Vector) -> Layout:
    titles = titles_with_shares(found)
    centres = Points(pd.Index(titles), found.centres, found.shares, (found.centres**2).sum(axis=1), deviations)
    layer = Layer("Segments", "means", centres, Groups("", titles, np.arange(len(titles))), is_overlay=True)
    return Layout([layer], ["Each segment is named at the mean of its rows."])


def segments_map(
    picture: Map, fit: Ordination, found: Segmentation, name: str, rows: Points, named: bool, anonymous: bool
) -> Map:
    """Fill an empty map with these rows, each in the colour of its nearest centre. `name` is what the rows are."""
    centres = centres_layout(found, fit.projection.deviations)
    colours = centres.layers[0].colouring
    layer = Layer(name, "rows", rows, colours and colours.take(nearest_centres(rows.coordinates, found.centres)))
    if fit.has_individuals:
        layer = replace(layer, name="Individuals", kind="individuals", is_named=named)
        layer = layer.anonymous() if anonymous else layer
    remarks = list(map(str, centres.remarks))
    if fit.count > 2:
        remarks.append(f"Segments were found on {fit.count} axes, so some that overlap here lie apart on the others.")
    [means], is_shown = centres.layers, may_share("figures", found.sizes, not (anonymous and fit.has_individuals))
    means = replace(
        means, points=means.points.take(is_shown), colouring=colours and colours.take(np.flatnonzero(is_shown))
    )
    layers = (layer if named else with_codes_noted(layer), *([means] if len(means) else []))
    return replace(picture, title="Segments", layers=layers, remarks=tuple(remarks), ellipses=False)
