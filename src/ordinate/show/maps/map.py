"""What a map shows and what its caption says, as plain data. The static figure and the report both draw this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ordinate.linalg.arrays import Codes, Mask, Matrix
from ordinate.messages import counted
from ordinate.show.maps.curves import (
    FEWEST_FOR_ELLIPSE,
    Curve,
    bound,
    group_ellipses,
    paths,
    pointers,
    region_outlines,
    spokes,
    trails,
)
from ordinate.show.maps.layers import Groups, Stops
from ordinate.show.maps.plane import Plane

_FLAT = 30
_LISTED_AT_EDGE = 3
_MARKER = 0.016
"""A marker is about this share of the map's width."""
_ROOM_FOR_REGIONS = 0.2
"""Regions widen the frame by at most this share of its width, on each side."""


@dataclass(frozen=True, eq=False)
class Map(Plane):
    remarks: tuple[str, ...] = ()
    paths: tuple[tuple[int, Codes], ...] = ()
    """Each path is a layer's position, and the points of it to join."""
    axis_correlations: Matrix | None = None
    """The correlations between the rows' coordinates, if the axes have any."""
    ellipses: bool = True
    size_by_mass: bool = False

    @cached_property
    def curves(self) -> list[Curve]:
        return [
            *(group_ellipses(self) if self.ellipses else ()),
            *region_outlines(self),
            *paths(self, self.paths),
            *trails(self),
            *pointers(self),
            *spokes(self),
            *bound(self, self._plane_correlations),
        ]

    def curves_of(self, role: str) -> list[Curve]:
        return [curve for curve in self.curves if curve.role == role]

    @cached_property
    def extent(self) -> Matrix:
        """The lower left and upper right corners of what must be in the frame, the origin included."""
        lines = (curve.xy for curve in self.curves if curve.role not in ("path", "region"))
        core = np.concatenate([np.zeros((1, 2)), self.places(self.framed), *lines])
        room = np.inf if self.are_regions_chosen else _ROOM_FOR_REGIONS * np.ptp(core[:, : len(self.dims)], 0).max()
        regions = (
            np.clip(one.xy, core.min(axis=0) - room, core.max(axis=0) + room) for one in self.curves_of("region")
        )
        everything = np.concatenate([core, *regions])
        return np.array([everything.min(axis=0), everything.max(axis=0)])

    @property
    def notes(self) -> list[str]:
        """What a reader must know to read the map rightly, if every label finds room."""
        return self.caption(self.labelled, 0)

    def caption(self, labelled: list[Mask], beyond: int) -> list[str]:
        """Give the notes for a drawing that has these labels, and so many points `beyond` its frame."""
        notes = [*self.standing_notes, self.ellipse_note]
        if outlines := self.curves_of("region"):
            widest = max(np.ptp(outline.xy, axis=0).max() for outline in outlines)
            is_seen = widest > _MARKER * np.ptp(self.extent, axis=0)[: len(self.dims)].max()
            notes.append(self.region_note(is_seen))
            count = sum(len(layer) for layer in self.layers if self.region_table(layer) is not None)
            if is_seen and self.regions and self.regions.chosen is None and len(outlines) < count:
                notes.append(f"They are drawn for {len(outlines)} of {count:,} points.")
        lost = np.array([wanted.sum() - got.sum() for wanted, got in zip(self.labelled, labelled, strict=True)])
        is_point = np.array([layer.kind not in ("variables", "means") for layer in self.layers])
        notes.append(self.selection.sentence(self.layers, self.labelled, self.shown_axes, False, lost[is_point].sum()))
        if others := lost[~is_point].sum():
            notes.append(f"No room for {counted(others, 'label')} of arrows or groups.")
        if beyond:
            notes.append(f"{counted(beyond, 'point lies', 'points lie')} beyond the frame.")
        return [note for note in notes if note]

    @property
    def standing_notes(self) -> list[str]:
        """These notes hold however the map is zoomed."""
        notes = [*self.remarks, *(self.axes[axis].remark for axis in self.shown_axes)]
        deviations = self.layers[0].points.deviations[self.shown_axes]
        if deviations.max() > _FLAT * deviations.min() and any(layer.kind != "variables" for layer in self.layers):
            times, dim = deviations.max() / deviations.min(), self.dims[deviations.argmin()]
            notes.append(f"The map is flat: the rows vary {times:,.0f} times less along dimension {dim}.")
        notes += [*self._doubt_notes(), *self._column_notes(), *self._trail_notes(), self._edge_note()]
        notes += [self._arrows_note(), self.selection.sentence(self.layers, self.labelled, self.shown_axes, True)]
        if self.size_by_mass:
            notes.append("A marker's area grows with its mass.")
        return [note for note in notes if note]

    @property
    def ellipse_note(self) -> str:
        if not (drawn := self.curves_of("ellipse")):
            return ""
        groups = self.layers[drawn[0].layer].colouring
        shapes = "Outlines" if self.curves_of("region") else "Ellipses"
        if isinstance(groups, Groups) and len(drawn) == len(groups.names):
            return f"{shapes} hold about 95% of each group."
        lacking = f"One of under {FEWEST_FOR_ELLIPSE} rows, or with no spread, has none."
        return f"{shapes} hold about 95% of a group. {lacking}"

    def region_note(self, is_seen: bool) -> str:
        if self.regions is None:
            return ""
        named = f"{100 * self.regions.confidence:g}% bootstrap confidence regions"
        shapes = "Bars" if self.is_line else "Shaded ellipses"
        claim = f"{shapes} are {named}" if is_seen else f"The {named} are too small to see"
        low, high = self.extent
        is_cut = any(((one.xy < low) | (one.xy > high)).any() for one in self.curves_of("region"))
        cut = ", and may run past the frame" if is_seen and is_cut else ""
        return f"{claim}, if {self.regions.independent} are independent{cut}."

    @property
    def _plane_correlations(self) -> Matrix:
        whole = self.axis_correlations
        return np.eye(2) if whole is None else whole[np.ix_(self.shown_axes, self.shown_axes)]

    def _doubt_notes(self) -> Iterator[str]:
        tested = [layer for layer in self.layers if layer.is_doubted is not None]
        pale = [layer for layer in tested if layer.is_doubted is not None and layer.is_doubted.any()]
        if any(layer.source for layer in pale):
            yield "Points with pale labels are not shown to differ from the average."
            yield from (
                f"The {layer.plural} were not tested." for layer in self.layers if layer.source and layer not in tested
            )
        if any(layer.are_centroids for layer in pale):
            yield "Categories with pale labels belong to a variable that is not shown to explain anything of its own."

    def _column_notes(self) -> Iterator[str]:
        for layer in [layer for layer in self.layers if layer.is_magnified][:1]:
            if (times := self.magnification(layer)) != 1:
                yield f"{layer.name} are magnified {times:,.0f} times."
            if not self.draws_all(layer):
                yield f"Only the {layer.plural} that contribute most are drawn."

    def _trail_notes(self) -> Iterator[str]:
        for layer in (layer for layer in self.layers if isinstance(layer, Stops)):
            down = ", which run downwards" if self.is_line else ""
            yield f"A name in bold marks the average of all waves, and its trail has a dot for each of them{down}."
            if not layer.is_tested_on(self.shown_axes):
                yield "Moves were not tested on these axes, so all are drawn faintly."
            elif layer.is_real.any():
                yield "A firm arrow is a move that is more than chance; a faint line is not shown to be."
            else:
                yield "No move is shown to be more than chance, so all are drawn faintly."

    def _edge_note(self) -> str:
        places = [
            f"{layer.text(at)} at {', '.join(f'{value:z.3g}' for value in layer.coordinates[at, self.shown_axes])}"
            for layer, mask in zip(self.layers, self.at_edge, strict=True)
            for at in np.flatnonzero(mask).tolist()
        ]
        more = f"; and {len(places) - _LISTED_AT_EDGE} more" * (len(places) > _LISTED_AT_EDGE)
        listed = "; ".join(places[:_LISTED_AT_EDGE])
        return f"Rare and far out, so drawn at the edge with a dotted arrow: {listed}{more}." if places else ""

    def _arrows_note(self) -> str:
        if not self.curves_of("arrow"):
            return ""
        if self.is_line:
            return "Arrows are correlations with the axis; the dotted lines mark -1 and 1."
        between = self._plane_correlations[0, 1]
        axes = "the axes" if abs(between) < 0.15 else f"the axes, which correlate at {between:.2f}"
        scale = (
            "the dotted ring marks 1" if self.curves_of("bound") else f"one of 1 would be {self.arrow_length:g} long"
        )
        return f"Arrows are correlations with {axes}; {scale}."
