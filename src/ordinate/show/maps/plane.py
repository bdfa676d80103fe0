"""Where a map's points lie on one or two axes, and which of them are labelled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Mask, Matrix, Vector
from ordinate.show.maps.edges import at_edge_of, far_out
from ordinate.show.maps.importance import importance, must_label
from ordinate.show.maps.layers import Layer, Stops
from ordinate.show.maps.selection import Selection
from ordinate.show.regions import Bootstrap

LANE = 0.24
_STRIP, _ALL_STRIPS = 0.55, 5.0
_GOLDEN = (np.sqrt(5) - 1) / 2
_PRECEDENCE = {"means": 6, "variables": 3}
_CROWD = 1_000
_FEW_LABELS = 25
_BELOW_LABELS = 1.9


@dataclass(frozen=True)
class Axis:
    title: str
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Plane:
    """The layers hold every axis, so `dataclasses.replace(plane, dims=...)` gives another plane."""

    title: str
    axes: tuple[Axis, ...]
    layers: tuple[Layer, ...]
    dims: tuple[int, ...] = (1, 2)
    """One axis or two, counted from 1."""
    selection: Selection = field(default_factory=Selection)
    regions: Bootstrap | None = None
    offsets: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Where the user has put some labels, in points from their markers. A key is a label, or "layer/label"."""

    @cached_property
    def pinned(self) -> dict[tuple[int, int], tuple[float, float]]:
        """The `offsets`, by each point's layer and its position there."""
        named = [
            (at, layer)
            for at, layer in enumerate(self.layers)
            if self.offsets and (layer.is_named or isinstance(layer, Stops))
        ]
        texts = (((at, row), layer.title, layer.full_text(row)) for at, layer in named for row in range(len(layer)))
        found = ((point, self.offsets.get(f"{title}/{text}", self.offsets.get(text))) for point, title, text in texts)
        return {point: offset for point, offset in found if offset}

    def _with_pinned(self, masks: list[Mask]) -> list[Mask]:
        masks = [mask.copy() for mask in masks] if self.pinned else masks
        for at, row in self.pinned:
            masks[at][row] = True
        return masks

    @property
    def is_line(self) -> bool:
        return len(self.dims) == 1

    @property
    def shown_axes(self) -> list[int]:
        return [dim - 1 for dim in self.dims]

    @cached_property
    def positions(self) -> list[Matrix]:
        """For each layer, where its points are drawn. On a line the second coordinate only keeps them apart."""
        flat = [self._flat(layer) * self.magnification(layer) for layer in self.layers]
        for xy, far in zip(flat, self.at_edge, strict=True):
            if far.any():
                framed = np.concatenate([part[mask] for part, mask in zip(flat, self.framed, strict=True)])
                xy[far] = at_edge_of(framed, xy[far])
        return [np.column_stack([x, self._lanes(at)]) for at, x in enumerate(flat)] if self.is_line else flat

    @cached_property
    def labelled(self) -> list[Mask]:
        """For each layer, the points that get a label if there is room."""
        masks = self.selection.labelled(self.layers, self.shown_axes)
        usual = [
            layer.is_end & layer.is_tested_on(self.shown_axes)
            if isinstance(layer, Stops)
            else mask | self._is_singled_out(layer)
            for layer, mask in zip(self.layers, masks, strict=True)
        ]
        return self._with_pinned(usual)

    @cached_property
    def needed(self) -> list[Mask]:
        """The labels that are worth a long leader: those that were asked for, or that the map is about."""
        if self.selection.has_names or sum(mask.sum() for mask in self.labelled) <= _FEW_LABELS:
            return self.labelled
        axes = self.shown_axes
        usual = [
            mask & (must_label(layer, axes) | self._is_singled_out(layer) | far | (layer.kind in _PRECEDENCE))
            for layer, mask, far in zip(self.layers, self.labelled, self.at_edge, strict=True)
        ]
        return self._with_pinned(usual)

    @cached_property
    def drawn(self) -> list[Mask]:
        return [mask | self.draws_all(layer) for layer, mask in zip(self.layers, self.labelled, strict=True)]

    @cached_property
    def framed(self) -> list[Mask]:
        """These points set the frame. A rare category, or a stray from a crowd, would squeeze all the others."""
        return [mask & ~far for mask, far in zip(self._usual, self.at_edge, strict=True)]

    @cached_property
    def at_edge(self) -> list[Mask]:
        """The rare points that lie so far out that they are drawn at the edge. Naming any points brings them in."""
        if self.selection.has_names:
            return [np.zeros_like(mask) for mask in self.labelled]
        return far_out(self.layers, self.shown_axes, self._usual, self.labelled)

    @cached_property
    def _usual(self) -> list[Mask]:
        masks = []
        for layer, drawn, labelled in zip(self.layers, self.drawn, self.labelled, strict=True):
            if layer.is_rare is not None and not self.selection.has_names and not layer.is_rare.all():
                drawn = drawn & ~layer.is_rare
            if drawn.sum() >= _CROWD:
                drawn = drawn & (labelled | ~_strays(self._flat(layer)))
            masks.append(drawn)
        return masks

    def places(self, masks: Iterable[Mask]) -> Matrix:
        """Give the positions of the marked points of all layers together."""
        return np.concatenate([xy[mask] for xy, mask in zip(self.positions, masks, strict=True)])

    def region_table(self, layer: Layer) -> pd.DataFrame | None:
        """Give what the bootstrap says of a layer's points, if they have confidence regions."""
        found = self.regions and self.regions.point_sets.get(layer.source)
        return found.table if found else None

    @property
    def are_regions_chosen(self) -> bool:
        """Whether the user chose the points that have regions, which are then all drawn, and whole."""
        return self.regions is not None and (self.regions.chosen is not None or self.selection.select is not None)

    def draws_all(self, layer: Layer) -> bool:
        """Of arrows, and of a crowd of columns over individuals, only the labelled ones are drawn."""
        hides_rows = layer.is_magnified and len(layer) >= _CROWD and self.layers[0].kind == "individuals"
        return layer.kind != "variables" and not hides_rows

    def draws_spokes(self, layer: Layer) -> bool:
        """A crowd of columns gets no lines from the origin, which would be a black bundle."""
        return layer.has_spokes and (layer.kind == "variables" or self.draws_all(layer))

    def ranked(self, masks: list[Mask]) -> list[tuple[int, int]]:
        """The marked points as (layer, position), in the order in which their labels claim room."""
        places = [(at, int(position)) for at, mask in enumerate(masks) for position in np.flatnonzero(mask)]
        scores = [
            (importance(layer, self.shown_axes) + _precedence(layer))[mask]
            for layer, mask in zip(self.layers, masks, strict=True)
            if mask.any()
        ]
        return [places[at] for at in np.argsort(-np.concatenate([[], *scores]), kind="stable")]

    def magnification(self, layer: Layer) -> float:
        """Correlations and the entries of axes have no units, so they are scaled to the points beside them."""
        if layer.kind == "variables":
            return self.arrow_length
        if not layer.is_magnified or not len(self._unscaled_points):
            return 1.0
        columns = np.concatenate([self._flat(one) for one in self.layers if one.is_magnified])
        times = np.quantile(np.linalg.norm(self._unscaled_points, axis=1), 0.98) / np.linalg.norm(columns, axis=1).max()
        return float(f"{times:.1g}") if times >= 2 else 1.0

    @cached_property
    def arrow_length(self) -> float:
        """The length of the arrow of a correlation of 1."""
        if not len(points := self._unscaled_points):
            return 1.0
        # The circle fits among the points, unless they are too flat or lopsided to leave the arrows room.
        inside = 1.1 * np.abs([points.min(axis=0), points.max(axis=0)]).min()
        return float(f"{max(inside, 0.35 * np.ptp(points, axis=0).max()):.2g}") or 1.0

    @cached_property
    def _unscaled_points(self) -> Matrix:
        """The points that are drawn in their own units."""
        parts = [
            self._flat(layer)[framed] for layer, framed in zip(self.layers, self.framed, strict=True) if layer.has_units
        ]
        return np.concatenate([np.empty((0, len(self.dims))), *parts])

    def _flat(self, layer: Layer) -> Matrix:
        return layer.coordinates[:, self.shown_axes]

    def _is_singled_out(self, layer: Layer) -> Mask:
        """Mark the points whose regions were asked for and, unless the user chose what to label, those with trails."""
        marked = np.zeros(len(layer), dtype=bool)
        if layer.has_trail is not None and self.selection == Selection():
            marked |= layer.has_trail
        if self.regions and self.regions.chosen is not None and self.region_table(layer) is not None:
            labels = set(self.regions.ellipses(self.dims)[layer.source].labels)
            marked |= [label in labels for label in layer.points.labels]
        return marked

    def _lanes(self, at: int) -> Vector:
        """Under the line, each group of individuals has a strip, then each arrow has a lane, and then each wave."""
        layer, first = self.layers[at], self.layers[0]
        strips = len(np.unique(first.codes)) * (first.kind == "individuals")
        depth = min(_STRIP, _ALL_STRIPS / max(strips, 1))
        if layer.kind == "variables":
            earlier = sum(self.labelled[other].sum() for other in range(at) if self.layers[other].kind == "variables")
            rank = np.argsort(np.lexsort([-self._flat(layer)[:, 0], ~self.labelled[at]]))
            lanes = earlier + 1 + np.minimum(rank, self.labelled[at].sum())
            return np.asarray(-0.15 - depth * strips - LANE * lanes)
        if isinstance(layer, Stops):
            arrows = sum(
                mask.sum() for one, mask in zip(self.layers, self.labelled, strict=True) if one.kind == "variables"
            )
            top = _BELOW_LABELS if any(self.side(one) < 0 for one in self.layers) else 0.5 + LANE * arrows
            return np.asarray(-top - layer.waves * min(_STRIP, 0.6 * _ALL_STRIPS / max(layer.waves.max(), 1)))
        if layer.kind not in ("individuals", "means") or layer.has_trail is not None:
            return np.zeros(len(layer))
        jitter = (np.arange(len(layer)) * _GOLDEN % 1 - 0.5) * 0.65 * (layer.kind == "individuals")
        return np.asarray(-0.15 - depth * (layer.codes % max(strips, 1) + 0.5 + jitter))

    def side(self, layer: Layer) -> int:
        """On a line, whether a layer's labels stand in a row above it (1) or below (-1), or beside their points (0)."""
        if not self.is_line or (layer.kind not in ("rows", "columns") and layer.has_trail is None):
            return 0
        return -1 if layer.kind == "columns" and self.layers[0].kind == "rows" else 1


def _precedence(layer: Layer) -> Vector | int:
    """Trails are named first, and their waves next."""
    if layer.has_trail is not None:
        return 9 * layer.has_trail
    return _PRECEDENCE.get(layer.kind, -int(layer.is_supplementary))


def _strays(xy: Matrix) -> Mask:
    """The few points far outside a crowd, if the frame is much smaller without them."""
    low, high = np.quantile(xy, [0.01, 0.99], axis=0)
    room = 0.25 * (high - low).max()
    is_far = ((xy < low - room) | (xy > high + room)).any(axis=1)
    return np.asarray(is_far & (0 < np.ptp(xy[~is_far], axis=0).max() < 0.7 * np.ptp(xy, axis=0).max()))
