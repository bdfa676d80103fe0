"""What a map shows, as plain data. The static figure and the report both draw this."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, members
from ordinate.show.layers import REST, Groups, Layer
from ordinate.show.regions import Bootstrap
from ordinate.show.selection import Selection, importance

_FEWEST_FOR_ELLIPSE = 5
_MOST_ELLIPSES = 12
_RADIUS_95 = float(np.sqrt(-2 * np.log(0.05)))
_STRIP, _ALL_STRIPS, _LANE = 0.55, 5.0, 0.24
_FLAT = 30
_PRECEDENCE = {"means": 4, "variables": 2}
_GOLDEN = (np.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Axis:
    title: str
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Curve:
    """A line through `xy`, in the colour of one group of one layer."""

    role: Literal["spread", "region", "path", "spoke", "bound"]
    layer: int
    group: int
    xy: Matrix


@dataclass(frozen=True, eq=False)
class Map:
    """The layers hold every axis, so `dataclasses.replace(map, dims=...)` gives another plane."""

    title: str
    axes: tuple[Axis, ...]
    layers: tuple[Layer, ...]
    dims: tuple[int, ...] = (1, 2)
    """One axis or two, counted from 1."""
    remarks: tuple[str, ...] = ()
    selection: Selection = field(default_factory=Selection)
    paths: tuple[tuple[int, Codes], ...] = ()
    """A layer, and points of it to join."""
    axis_correlations: Matrix | None = None
    """Between the rows' coordinates, where the axes are not uncorrelated."""
    regions: Bootstrap | None = None
    shows_spread: bool = True
    sizes_by_mass: bool = False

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
        return [np.column_stack([x, self._lanes(at)]) for at, x in enumerate(flat)] if self.is_line else flat

    @cached_property
    def labelled(self) -> list[Mask]:
        """For each layer, the points that get a label. Of the variables, only these are drawn."""
        if self.regions is None or self.regions.chosen is None:
            return self._selected
        return [mask | self._has_region(layer) for layer, mask in zip(self.layers, self._selected, strict=True)]

    def ranked(self, masks: list[Mask]) -> list[tuple[int, int]]:
        """The marked points as (layer, position), in the order in which their labels claim room."""
        places = [(at, int(position)) for at, mask in enumerate(masks) for position in np.flatnonzero(mask)]
        scores = [
            importance(layer, self.shown_axes)[mask] + _PRECEDENCE.get(layer.kind, -int(layer.is_supplementary))
            for layer, mask in zip(self.layers, masks, strict=True)
        ]
        return [places[at] for at in np.argsort(-np.concatenate(scores), kind="stable")]

    @cached_property
    def curves(self) -> list[Curve]:
        paths = (self._curve("path", at, joined[0], self.positions[at][joined]) for at, joined in self.paths)
        return [*self._spreads(), *self._regions(), *paths, *self._spokes(), *self._bound()]

    @property
    def notes(self) -> list[str]:
        """What a reader must know to read the map rightly."""
        roles = {curve.role for curve in self.curves}
        notes = [*self.remarks, *(self.axes[axis].remark for axis in self.shown_axes)]
        spreads = self.layers[0].points.deviations[self.shown_axes]
        if spreads.max() > _FLAT * spreads.min() and any(layer.kind != "variables" for layer in self.layers):
            times = f"{spreads.max() / spreads.min():,.0f} times"
            notes.append(f"The map is flat: the rows vary {times} less along dimension {self.dims[spreads.argmin()]}.")
        if "bound" in roles:
            notes.append(self._arrows_note())
        if "spread" in roles:
            notes.append(f"{'Outlines' if 'region' in roles else 'Ellipses'} hold about 95% of each group.")
        if self.regions and "region" in roles:
            shapes, level = "Bars" if self.is_line else "Shaded ellipses", 100 * self.regions.confidence
            notes.append(
                f"{shapes} are {level:g}% bootstrap confidence regions, if {self.regions.independent} are independent."
            )
        if self.sizes_by_mass:
            notes.append("A marker's area grows with its mass.")
        notes += self.selection.sentences(self.layers, self._selected, self.shown_axes)
        return [note for note in notes if note]

    def magnification(self, layer: Layer) -> float:
        """Correlations have no units, so arrows are scaled to the points that they share the map with."""
        return self._arrow_length if layer.kind == "variables" else 1.0

    @cached_property
    def _selected(self) -> list[Mask]:
        return self.selection.labelled(self.layers, self.shown_axes)

    @cached_property
    def _arrow_length(self) -> float:
        others = [self._flat(layer) for layer in self.layers if layer.kind != "variables"]
        if not others:
            return 1.0
        cloud = np.concatenate(others)
        # The circle fits inside the cloud, unless that is too flat or lopsided to leave the arrows room.
        inside = 1.1 * np.abs([cloud.min(axis=0), cloud.max(axis=0)]).min()
        has_active = any(layer.kind == "variables" and not layer.is_supplementary for layer in self.layers)
        return float(max(inside, (0.35 if has_active else 0.2) * np.ptp(cloud, axis=0).max())) or 1.0

    def _flat(self, layer: Layer) -> Matrix:
        return layer.coordinates[:, self.shown_axes]

    def _lanes(self, at: int) -> Vector:
        """Under the line, each group of individuals has a strip, and then each arrow has a lane."""
        layer, first = self.layers[at], self.layers[0]
        strips = len(np.unique(first.codes)) * (first.kind == "individuals")
        depth = min(_STRIP, _ALL_STRIPS / max(strips, 1))
        if layer.kind == "variables":
            earlier = sum(self.labelled[other].sum() for other in range(at) if self.layers[other].kind == "variables")
            rank = np.argsort(np.lexsort([-self._flat(layer)[:, 0], ~self.labelled[at]]))
            lanes = earlier + 1 + np.minimum(rank, self.labelled[at].sum())
            return np.asarray(-0.15 - depth * strips - _LANE * lanes)
        if layer.kind not in ("individuals", "means"):
            return np.zeros(len(layer))
        jitter = (np.arange(len(layer)) * _GOLDEN % 1 - 0.5) * 0.65 * (layer.kind == "individuals")
        return np.asarray(-0.15 - depth * (layer.codes % strips + 0.5 + jitter))

    def _curve(self, role: Literal["region", "path", "spoke"], at: int, position: int, xy: Matrix) -> Curve:
        return Curve(role, at, int(self.layers[at].codes[position]), xy)

    def _spreads(self) -> Iterator[Curve]:
        for at, layer in enumerate(self.layers):
            groups = layer.colouring
            if self.is_line or not self.shows_spread or layer.kind not in ("rows", "individuals"):
                continue
            if isinstance(groups, Groups) and len(groups.names) <= _MOST_ELLIPSES:
                for group, rows in enumerate(members(groups.codes - REST, len(groups.names) + 1)[1:]):
                    if np.count_nonzero(layer.points.weights[rows]) >= _FEWEST_FOR_ELLIPSE:
                        xy, masses = self.positions[at][rows], layer.points.weights[rows]
                        spread = np.cov(xy.T, aweights=masses)
                        yield Curve("spread", at, group, ellipse(np.average(xy, 0, masses), spread, _RADIUS_95))

    def _has_region(self, layer: Layer) -> Mask:
        regions = self.regions.ellipses(self.dims) if self.regions else {}
        labels = set(regions[layer.source].labels) if layer.source in regions else set()
        return np.array([label in labels for label in layer.points.labels]) if labels else np.zeros(len(layer), bool)

    def _regions(self) -> Iterator[Curve]:
        for at, layer in enumerate(self.layers):
            if self.regions and (drawn := self._has_region(layer) & self.labelled[at]).any():
                found = replace(self.regions, chosen=None).ellipses(self.dims)[layer.source]
                signs = _signs(found.centres, layer.points.coordinates[:, self.shown_axes])
                stretches = np.broadcast_to(layer.stretch, layer.coordinates.shape)[:, self.shown_axes] * signs
                for point in np.flatnonzero(drawn):
                    covariance = found.covariances[point] * np.outer(stretches[point], stretches[point])
                    xy = ellipse(self.positions[at][point], np.pad(covariance, (0, int(self.is_line))), found.radius)
                    yield self._curve("region", at, int(point), xy)

    def _spokes(self) -> Iterator[Curve]:
        for at, layer in enumerate(self.layers):
            for position in np.flatnonzero(self.labelled[at] & layer.has_spokes).tolist():
                tip = self.positions[at][position]
                yield self._curve("spoke", at, position, np.array([[0, tip[1] * self.is_line], tip]))
            for position, start in enumerate(() if layer.origins is None else layer.origins[:, self.shown_axes]):
                yield self._curve(
                    "path",
                    at,
                    position,
                    np.array([np.pad(start, (0, int(self.is_line))), self.positions[at][position]]),
                )

    def _bound(self) -> Iterator[Curve]:
        """How far an arrow can reach: a circle, or an ellipse between axes that are correlated."""
        arrows = [at for at, layer in enumerate(self.layers) if layer.kind == "variables" and self.labelled[at].any()]
        if arrows and self.is_line:
            lanes = np.concatenate([self.positions[at][self.labelled[at], 1] for at in arrows])
            for side in (-self._arrow_length, self._arrow_length):
                ends = np.array([[side, lanes.min() - _LANE / 2], [side, lanes.max() + _LANE / 2]])
                yield Curve("bound", arrows[0], REST, ends)
        elif arrows:
            yield Curve("bound", arrows[0], REST, ellipse(np.zeros(2), self._plane_correlations, self._arrow_length))

    @property
    def _plane_correlations(self) -> Matrix:
        whole = self.axis_correlations
        return np.eye(2) if whole is None else whole[np.ix_(self.shown_axes, self.shown_axes)]

    def _arrows_note(self) -> str:
        if self.is_line:
            return "Arrows are correlations with the axis; the dotted lines mark -1 and 1."
        between = self._plane_correlations[0, 1]
        if abs(between) < 0.15:
            return "Arrows are correlations with the axes; the dotted ring marks 1."
        return f"Arrows are correlations with the axes, which correlate at {between:.2f}; the dotted ring marks 1."


def ellipse(centre: Vector, covariance: Matrix, radius: float) -> Matrix:
    """The closed outline at a Mahalanobis distance of `radius`."""
    variances, directions = np.linalg.eigh(covariance)
    angles = np.linspace(0, 2 * np.pi, 97)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(centre + radius * (circle * np.sqrt(np.maximum(variances, 0))) @ directions.T)


def _signs(centres: Matrix, points: Matrix) -> Vector:
    """What mirrors a bootstrap's axes into the model's, which `align_to` may have flipped."""
    if centres.shape == points.shape:
        signs = np.where((centres * points).sum(axis=0) < 0, -1.0, 1.0)
        if np.allclose(centres * signs, points, rtol=0, atol=1e-4 * np.abs(points).max()):
            return signs
    raise ValueError(
        "The regions are not around this model's points. Give bootstrap the model, table and weights of this fit."
    )
