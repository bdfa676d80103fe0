"""Rows that took no part in a fit, drawn on its map."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.ordination.points import Points
from ordinate.show.maps.layers import Layer
from ordinate.show.maps.map import Map

_MOST = 5_000


def with_new_rows(picture: Map, coordinates: pd.DataFrame, are_named: bool) -> Map:
    """Add the rows to the map, scaled as its own rows are. Of a great many, an even sample is drawn."""
    placed = coordinates.dropna()
    shown, first = placed[:: len(placed) // _MOST + 1], picture.layers[0]
    if shown.empty:
        return picture
    values, stretch = shown.to_numpy(float), first.stretch if first.kind == "rows" else 1.0
    points = Points(shown.index, values, np.ones(len(shown)), (values**2).sum(axis=1), first.points.deviations)
    layer = Layer("New rows", "rows", points.as_supplementary(), stretch=stretch, is_named=are_named)
    remarks = [f"Of {len(placed):,} new rows, {len(shown):,} are drawn."] if len(shown) < len(placed) else []
    layers = (*picture.layers, layer if are_named else layer.anonymous())
    return replace(picture, layers=layers, remarks=(*picture.remarks, *remarks))
