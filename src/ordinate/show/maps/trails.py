"""The trails of a tracker's points on a map."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Mask, Vector, ratio
from ordinate.ordination.points import Points
from ordinate.ordination.tracks import Tracks
from ordinate.show.maps.layers import FEWEST_TO_FRAME, REST, Groups, Layer, Stops
from ordinate.show.maps.map import Map
from ordinate.show.summary import label_text

Source = Literal["rows", "supplementary_rows", "everyone", "segments", "supplementary_columns"]
_MOST_TRAILS = 30
_ALL_COLOURED, _MOST_COLOURED = 20, 10
_NAMED_RUNS = 6


def on_axes(axes: list[int]) -> str:
    return f"on dimension{'s' * (len(axes) > 1)} {' and '.join(str(axis + 1) for axis in axes)}"


def with_trails(
    picture: Map, tracks: Tracks, sources: Mapping[Source, pd.Index], waves: pd.Index, stretch: Vector | float
) -> Map:
    """Give each followed point a colour and a trail. `stretch` takes means of individuals to the map's own scale."""
    layers, first = list(picture.layers), 0
    hosts: dict[int, Codes] = {}
    if "everyone" in sources:
        labels = sources["everyone"].append(sources.get("segments", []))
        known = np.flatnonzero(np.isfinite(tracks.places[: len(labels), :, 0]).any(axis=1))
        if len(known):
            hosts[len(layers)] = known
            layers.append(_group_means(tracks.of_points(known), labels[known], layers[0].points.deviations, stretch))
    for source, labels in sources.items():
        hosts |= {at: first + np.arange(len(labels)) for at, layer in enumerate(layers) if layer.source == source}
        first += len(labels)
    if not hosts:
        return picture
    names = {
        point: layers[at].full_text(row) for at, points in hosts.items() for row, point in enumerate(points.tolist())
    }
    movers = [point for point in dict.fromkeys(run.point for run in tracks.runs) if point in names]
    others = sorted(names.keys() - {*movers}, key=lambda point: -tracks.masses[point].sum())
    drawn = np.sort([*movers, *others][:_MOST_TRAILS])
    # With everyone last, segments have the colours of their own map.
    coloured = sorted(names if len(names) <= _ALL_COLOURED else movers[:_MOST_COLOURED])
    coloured.sort(key=lambda point: point == 0 and "everyone" in sources)
    codes = np.full(len(tracks.places), REST)
    codes[coloured] = np.arange(len(coloured))
    groups = Groups("Trails", tuple(names[point] for point in coloured), codes, "others")
    # Colour means one thing at a time, so here it is the trail that a point has.
    layers = [
        replace(layer, colouring=groups.take(hosts[at]), has_trail=np.isin(hosts[at], drawn))
        if at in hosts
        else replace(layer, colouring=None)
        for at, layer in enumerate(layers)
    ]
    if "everyone" not in sources:
        stretch = layers[next(iter(hosts))].stretch
    stops = _stops(tracks, drawn, names, waves, layers[0].points.deviations, groups)
    remarks = list(picture.remarks)
    if len(drawn) < len(names):
        remarks.append(f"Trails are drawn for {len(drawn)} of {len(names):,} points, the movers first.")
    if len(stops) < np.count_nonzero(tracks.masses[drawn]):
        remarks.append(f"A trail leaves out the waves in which it has under {FEWEST_TO_FRAME} respondents.")
    layers += [replace(stops, stretch=stretch)] if len(stops) else []
    return replace(picture, layers=tuple(layers), remarks=tuple(remarks), ellipses=False)


def _group_means(tracks: Tracks, labels: pd.Index, deviations: Vector, stretch: Vector | float) -> Layer:
    """Everyone and the segments, over all the waves in which they are shown."""
    masses = tracks.masses * np.isfinite(tracks.places[:, :, 0])
    centres = ratio((np.nan_to_num(tracks.places) * masses[:, :, None]).sum(axis=1), masses.sum(axis=1)[:, None])
    zeros = np.zeros(len(labels))
    return Layer("Groups", "means", Points(labels, centres, zeros, zeros, deviations), stretch=stretch, is_overlay=True)


def _stops(
    tracks: Tracks, drawn: Codes, names: Mapping[int, str], waves: pd.Index, deviations: Vector, groups: Groups
) -> Stops:
    # The place of a handful jumps about, and would draw the eye more than any real move.
    is_shown: Mask = tracks.bases >= FEWEST_TO_FRAME
    is_shown[:, 1:] |= tracks.is_real
    is_shown[:, :-1] |= tracks.is_real
    is_shown &= np.isfinite(tracks.places[:, :, 0]) & np.isin(np.arange(len(tracks.places)), drawn)[:, None]
    points, times = np.nonzero(is_shown)
    is_end = np.zeros_like(is_shown)
    for run in tracks.runs[:_NAMED_RUNS]:
        is_end[run.point, [run.start, run.end]] = True
    steps = np.flatnonzero((np.diff(points) == 0) & (np.diff(times) == 1))
    labels = pd.MultiIndex.from_arrays(
        [[names[point] for point in points.tolist()], list(map(label_text, waves[times]))]
    )
    zeros = np.zeros(len(points))
    return Stops(
        "Waves",
        "means",
        Points(labels, tracks.places[is_shown], zeros, zeros, deviations),
        groups.take(points),
        is_named=False,
        waves=times,
        is_end=is_end[is_shown],
        steps=steps,
        is_real=tracks.is_real[points[steps], times[steps]],
        tested_axes=tracks.axes,
    )
