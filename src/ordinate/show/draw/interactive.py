"""A map as the data from which the page's script draws any pair of its axes."""

import base64
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ordinate.linalg.arrays import Mask, Matrix, Vector
from ordinate.messages import printable
from ordinate.show.draw.styles import (
    GRADIENT,
    Series,
    diameters,
    is_background,
    leader_of,
    legend_of,
    opacity,
    series_of,
)
from ordinate.show.maps.curves import points_with_regions, region_shapes
from ordinate.show.maps.importance import by_importance
from ordinate.show.maps.layers import Gradient, Stops
from ordinate.show.maps.map import Map

MOST_AXES = 8
_ZOOM_LABELS = 2_000
"""For each layer, how many points may get a label when the reader zooms in."""
_SHADES = 32
Numbers = dict[tuple[int, int], int]


def interactive_map(picture: Map) -> dict[str, Any]:
    """All that the page needs, as JSON. A point is [its layer, its position there]."""
    series = series_of(picture)
    numbers = {key: at for at, key in enumerate(series)}
    choices = offered_dims(picture)
    offered = sorted({dim for dims in choices for dim in dims})
    planes = [picture, *(replace(picture, dims=dims, offsets={}) for dims in choices[1:])]
    return {
        "title": printable(picture.title),
        "series": [_looks(part, leader_of(picture, series, part), numbers) for part in series.values()],
        "legend": [
            {"heading": heading, "entries": [numbers[part.layer, part.group] for part in listed]}
            for heading, listed in legend_of(picture, series).items()
        ],
        "layers": [_layer(picture, at, offered, numbers) for at in range(len(picture.layers))],
        "planes": [_plane(plane, numbers) for plane in planes],
        "regionNotes": [picture.region_note(is_seen) for is_seen in (False, True)],
    }


def offered_dims(picture: Map) -> list[tuple[int, ...]]:
    """The axes among which the reader can choose, the map's own first."""
    offered = sorted({*range(1, min(len(picture.axes), MOST_AXES) + 1), *picture.dims})
    others = (dims for dims in combinations(offered, len(picture.dims)) if set(dims) != set(picture.dims))
    return [picture.dims, *others]


def _packed(values: Vector | Matrix) -> dict[str, Any]:
    """Single precision halves the page. The values get a unit of their own, so that none is too large for it."""
    unit = float(np.abs(values).max(initial=0.0)) or 1.0
    return {"unit": unit, "bytes": _bytes(values / unit, "<f4")}


def _bytes(values: Any, dtype: str) -> str:
    return base64.b64encode(np.ascontiguousarray(values, dtype).tobytes()).decode()


def _looks(series: Series, leader: Series, numbers: Numbers) -> dict[str, Any]:
    switch = numbers[leader.layer, leader.group]
    looks = {"name": series.name, "heading": series.heading, "colour": series.colour, "ink": series.ink}
    return looks | {"shape": series.shape, "isHollow": series.is_hollow, "switch": switch}


def _layer(picture: Map, at: int, offered: list[int], numbers: Numbers) -> dict[str, Any]:
    layer = picture.layers[at]
    groups, members = np.unique(layer.codes, return_inverse=True)
    tables = {"coordinates": layer.coordinates}
    if layer.is_named and layer.kind != "means":
        tables["cos2"] = layer.cos2
        if layer.has_contributions and not layer.is_supplementary:
            tables["contributions"] = layer.contributions
    data = {
        "name": layer.title,
        "kind": layer.kind,
        "series": _bytes(np.array([numbers[at, group] for group in groups.tolist()])[members], "<u2"),
        "radius": float(diameters(picture, at)[0]) * 2 / 3,
        "opacity": opacity(picture, at),
        "side": picture.side(layer),
        "hasSpokes": picture.draws_spokes(layer),
        "drawsAll": picture.draws_all(layer),
        "areStops": isinstance(layer, Stops),
        "isBackground": is_background(layer),
        "tables": {name: {dim: _packed(table[:, dim - 1]) for dim in offered} for name, table in tables.items()},
    }
    if layer.is_doubted is not None:
        data |= {"isDoubted": _bytes(layer.is_doubted, "u1"), "verdicts": layer.verdicts}
    if layer.has_trail is not None:
        data["hasTrail"] = layer.has_trail.tolist()
    if layer.is_named or isinstance(layer, Stops):
        labels, texts = ([text(position) for position in range(len(layer))] for text in (layer.full_text, layer.text))
        data |= {"labels": labels, "texts": labels != texts and texts}
    if isinstance(layer.colouring, Gradient) and not np.isnan(values := layer.colouring.values).all():
        data["gradient"] = {
            "title": layer.colouring.title or "y",
            "values": _bytes(values, "<f8"),
            "limits": [np.nanmin(values), np.nanmax(values)],
            "shades": [to_hex(colour) for colour in colormaps[GRADIENT](np.linspace(0, 1, _SHADES))],
        }
    return data


def _plane(picture: Map, numbers: Numbers) -> dict[str, Any]:
    shapes = (region_shapes(picture, layer) for layer in picture.layers)
    return {
        "dims": picture.dims,
        "titles": [picture.axes[axis].title for axis in picture.shown_axes],
        "notes": picture.standing_notes,
        "ellipseNote": picture.ellipse_note,
        "extent": picture.extent.tolist(),
        "magnifications": [picture.magnification(layer) for layer in picture.layers],
        "lanes": picture.is_line and [_packed(xy[:, 1]) for xy in picture.positions],
        "atEdge": [[at, row, *picture.positions[at][row].tolist()] for at, row in picture.ranked(picture.at_edge)],
        "pinned": [[*point, *offset] for point, offset in picture.pinned.items()],
        "needed": picture.ranked(picture.needed),
        "wanted": picture.ranked([all_ & ~few for all_, few in zip(picture.labelled, picture.needed, strict=True)]),
        "spare": _bytes(picture.ranked([_spare(picture, at) for at in range(len(picture.layers))]), "<u4"),
        "regions": [None if of_layer is None else _packed(of_layer) for of_layer in shapes],
        "regioned": points_with_regions(picture),
        "curves": [
            {"role": curve.role, "series": numbers.get((curve.layer, curve.group)), "xy": _packed(curve.xy)}
            for curve in picture.curves
            if curve.role not in ("arrow", "spoke", "region")  # The script draws these for whichever points it shows.
        ],
    }


def _spare(picture: Map, at: int) -> Mask:
    """The points that are next in line for a label."""
    layer, mask = picture.layers[at], np.zeros(len(picture.layers[at]), dtype=bool)
    if layer.is_named and layer.kind != "variables" and not layer.has_code_labels:
        mask[by_importance(layer, picture.shown_axes, ~picture.labelled[at])[:_ZOOM_LABELS]] = True
    return mask
