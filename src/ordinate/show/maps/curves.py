"""What a map draws besides its points: ellipses, regions, paths, trails, spokes, and arrows with their bound."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, members
from ordinate.messages import InputError
from ordinate.show.maps.layers import REST, Groups, Layer, Stops
from ordinate.show.maps.plane import LANE, Plane

FEWEST_FOR_ELLIPSE = 5
_MOST_ELLIPSES = 12
_RADIUS_95 = float(np.sqrt(-2 * np.log(0.05)))
_ALL_REGIONS, _FEW_REGIONS = 20, 8
_MOST_SHADED = 0.3
"""Regions that shade more than this share of a map hide each other."""
_POINTER = 0.07
"""The arrow of a point at the edge is this share of the map's width."""
_ANGLES = np.linspace(0, 2 * np.pi, 97)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True, eq=False)
class Curve:
    """A line through `xy`, in the colour of one group of one layer."""

    role: Literal["ellipse", "region", "path", "arrow", "spoke", "bound", "step", "move", "pointer"]
    layer: int
    group: int
    xy: Matrix
    is_doubted: bool = False


def group_ellipses(plane: Plane) -> Iterator[Curve]:
    """Give each group of rows the ellipse that holds 95% of a normal group. Strays would bloat it, and are left out."""
    for at, layer in enumerate(plane.layers):
        groups = layer.colouring
        if plane.is_line or layer.kind not in ("rows", "individuals"):
            continue
        if isinstance(groups, Groups) and len(groups.names) <= _MOST_ELLIPSES:
            for group, rows in enumerate(members(groups.codes - REST, len(groups.names) + 1)[1:]):
                xy, masses = plane.positions[at][rows], (layer.points.weights * plane.framed[at])[rows]
                if np.count_nonzero(masses) >= FEWEST_FOR_ELLIPSE and np.ptp(xy[masses > 0], axis=0).any():
                    shape = _RADIUS_95 * _half_axes(np.cov(xy.T, aweights=masses))
                    yield Curve("ellipse", at, group, np.average(xy, 0, masses) + _CIRCLE @ shape)


def region_shapes(plane: Plane, layer: Layer) -> Matrix | None:
    """For each point of a layer that has confidence regions, the two half axes of its region, as drawn."""
    if plane.regions is None or plane.region_table(layer) is None:
        return None
    found, axes = replace(plane.regions, chosen=None).ellipses(plane.dims)[layer.source], plane.shown_axes
    signs = _signs(found.centres, layer.points.coordinates[:, axes])
    stretches = np.broadcast_to(layer.stretch, layer.coordinates.shape)[:, axes] * signs * plane.magnification(layer)
    covariances = found.covariances * stretches[:, :, None] * stretches[:, None, :]
    return found.radius * _half_axes(np.pad(covariances, [(0, 0), *[(0, int(plane.is_line))] * 2]))


def points_with_regions(plane: Plane) -> list[tuple[int, int]]:
    """The points whose regions are drawn: those asked for, or else those that matter most, as far as there is room."""
    if plane.regions is None:
        return []
    chosen = plane.regions.ellipses(plane.dims)
    labels = {source: set(regions.labels) for source, regions in chosen.items()}
    places = [
        (at, position)
        for at, position in plane.ranked(plane.labelled)
        if plane.layers[at].points.labels[position] in labels.get(plane.layers[at].source, ())
        and not plane.at_edge[at][position]
    ]
    if not places or plane.are_regions_chosen:
        return places
    # The region of a point that is not distinct says little, and can take the room of all the others.
    places.sort(key=lambda place: plane.layers[place[0]].doubts(place[1]))
    places = places if len(places) <= _ALL_REGIONS else places[:_FEW_REGIONS]
    shapes = [region_shapes(plane, layer) for layer in plane.layers]
    areas = [np.pi * abs(np.linalg.det(cast("Matrix", shapes[at])[position])) for at, position in places]
    whole = np.ptp(plane.places(plane.framed), axis=0).max()
    return places[: max(int((np.cumsum(areas) <= _MOST_SHADED * whole**2).sum()), 3)]


def region_outlines(plane: Plane) -> Iterator[Curve]:
    shapes = [region_shapes(plane, layer) for layer in plane.layers]
    for at, position in points_with_regions(plane):
        layer, half_axes = plane.layers[at], cast("Matrix", shapes[at])[position]
        outline = plane.positions[at][position] + _CIRCLE @ half_axes
        yield Curve("region", at, int(layer.codes[position]), outline, layer.doubts(position))


def paths(plane: Plane, joined: tuple[tuple[int, Codes], ...]) -> Iterator[Curve]:
    """Lead a path through the `joined` points of layers, and one to every point that has an origin of its own."""
    for at, positions in joined:
        yield Curve("path", at, int(plane.layers[at].codes[positions[0]]), plane.positions[at][positions])
    for at, layer in enumerate(plane.layers):
        for position, start in enumerate(() if layer.origins is None else layer.origins[:, plane.shown_axes]):
            line = np.array([np.pad(start, (0, int(plane.is_line))), plane.positions[at][position]])
            yield Curve("path", at, int(layer.codes[position]), line)


def trails(plane: Plane) -> Iterator[Curve]:
    """Join each stop of a tracker to the next. A step that is more than chance on these very axes is a move."""
    for at, layer in enumerate(plane.layers):
        if isinstance(layer, Stops):
            are_moves, codes = layer.is_real & layer.is_tested_on(plane.shown_axes), layer.codes
            for start, is_move in zip(layer.steps.tolist(), are_moves, strict=True):
                ends = plane.positions[at][start : start + 2]
                yield Curve("move" if is_move else "step", at, int(codes[start]), ends)


def pointers(plane: Plane) -> Iterator[Curve]:
    """Lead a short arrow outwards from each point that is drawn at the edge."""
    for at, layer in enumerate(plane.layers):
        for position in np.flatnonzero(plane.at_edge[at]).tolist():
            start = plane.positions[at][position]
            width = np.ptp(plane.places(plane.framed)[:, : len(plane.dims)], axis=0).max()
            ends = np.array([start, start * (1 + _POINTER * width / np.linalg.norm(start))])
            yield Curve("pointer", at, int(layer.codes[position]), ends)


def spokes(plane: Plane) -> Iterator[Curve]:
    for at, layer in enumerate(plane.layers):
        for position in np.flatnonzero(plane.labelled[at] & plane.draws_spokes(layer)).tolist():
            tip = plane.positions[at][position]
            ends = np.array([[0, tip[1] * plane.is_line], tip])
            yield Curve("arrow" if layer.kind == "variables" else "spoke", at, int(layer.codes[position]), ends)


def bound(plane: Plane, correlations: Matrix) -> Iterator[Curve]:
    """Draw how far an arrow can reach: a circle, or an ellipse between axes that are correlated.

    Supplementary arrows among points get none, since they are an aside and it would cross the whole map.
    """
    arrows = [at for at, layer in enumerate(plane.layers) if layer.kind == "variables" and plane.labelled[at].any()]
    if arrows and plane.is_line:
        lanes = np.concatenate([plane.positions[at][plane.labelled[at], 1] for at in arrows])
        for side in (-plane.arrow_length, plane.arrow_length):
            ends = np.array([[side, lanes.min() - LANE / 2], [side, lanes.max() + LANE / 2]])
            yield Curve("bound", arrows[0], REST, ends)
    elif len(arrows) == len(plane.layers) or any(not plane.layers[at].is_supplementary for at in arrows):
        yield Curve("bound", arrows[0], REST, plane.arrow_length * _CIRCLE @ _half_axes(correlations))


def _half_axes(covariances: Matrix) -> Matrix:
    """Give the half axes of the ellipse x' C^-1 x = 1, one a row: each eigenvector of C times its eigenvalue's root."""
    variances, directions = np.linalg.eigh(covariances)
    return np.asarray(np.sqrt(np.maximum(variances, 0))[..., None] * directions.mT)


def _signs(centres: Matrix, points: Matrix) -> Vector:
    """Give the signs that mirror a bootstrap's axes into the model's, which `align_to` may have flipped."""
    if centres.shape == points.shape:
        signs = np.where((centres * points).sum(axis=0) < 0, -1.0, 1.0)
        if np.allclose(centres * signs, points, rtol=0, atol=1e-4 * np.abs(points).max()):
            return signs
    raise InputError(
        "The regions are not around this model's points. Give bootstrap the model, table and weights of this fit."
    )
