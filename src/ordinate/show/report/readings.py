"""What a report says under its map: what lies at the ends of the axes, and how to read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ordinate.linalg.arrays import Codes
from ordinate.show.checks import AxisTests
from ordinate.show.maps.importance import ends, ends_of_real_axis, is_shared_out
from ordinate.show.maps.layers import Layer
from ordinate.show.maps.map import Map
from ordinate.show.summary import Section, first_of, label_text
from ordinate.show.wording import are_numbered

_MOST_AXES = 10
PLACES = (("On the left", "on the right"), ("At the bottom", "at the top"))
UNDRAWN = ("At its negative end", "at its positive end")
_ORDER = {"means": 0, "rows": 1, "individuals": 1, "columns": 1, "variables": 2}


@dataclass(frozen=True)
class End:
    place: str
    names: list[tuple[str, list[str]]]
    """For each layer with points at this end: the words that introduce them, and their names."""


@dataclass(frozen=True)
class AxisReading:
    dim: int
    is_drawn: bool
    title: str
    ends: tuple[End, ...]
    caution: str


def readings(picture: Map, checks: Sequence[Section] = ()) -> list[AxisReading]:
    """Describe each axis by the points that the picture has at its ends. The drawn axes come first."""
    if not any(layer.is_named for layer in picture.layers):
        return []
    others = [axis for axis in range(min(len(picture.axes), _MOST_AXES)) if axis not in picture.shown_axes]
    places = dict(zip(picture.shown_axes, PLACES, strict=False)) | dict.fromkeys(others, UNDRAWN)
    tests = first_of(AxisTests, checks)
    layers = sorted(picture.layers, key=lambda layer: (layer.is_supplementary, _ORDER[layer.kind]))
    layers = [layer for layer in layers if layer.is_named and not _is_numbered(layer)] or layers
    most, found = 2 if len(layers) > 2 else None, []
    for axis, sides in places.items():
        is_real = tests is not None and tests.is_real(axis)
        named = [list(_names_at_ends(layer, axis, most, is_real)) for layer in layers if layer.is_named]
        both = (End(place, [names for pair in named for names in pair[side]]) for side, place in enumerate(sides))
        caution = tests.caution(axis) if tests else ""
        found.append(AxisReading(axis + 1, axis not in others, picture.axes[axis].title, tuple(both), caution))
    return found


def _names_at_ends(layer: Layer, axis: int, most: int | None, is_real: bool) -> Iterator[list[tuple[str, list[str]]]]:
    sides = ends_of_real_axis(layer, axis) if is_real else ends(layer, axis)
    lead = "perhaps" if is_real and is_shared_out(layer, axis) else _lead(layer)
    for here, opposite in (sides, sides[::-1]):
        yield list(_names(layer, lead, here[:most], opposite[:most]))


def _names(layer: Layer, lead: str, here: Codes, opposite: Codes) -> Iterator[tuple[str, list[str]]]:
    """Name what lies at one end of an axis. A rating that points the other way has the low end of its scale here."""
    codebook, labels = layer.codebook, layer.points.labels
    if plain := [layer.text(at) for at in here if not codebook[labels[at]].ends]:
        yield lead, plain
    pointing = [(at, 1) for at in here] or [(at, 0) for at in opposite]
    ratings = ((codebook.wording(labels[at]), codebook[labels[at]].ends[end:][:1]) for at, end in pointing)
    if answers := [label_text((wording, *answer)) for wording, answer in ratings if answer]:
        yield "answers towards", answers


def _is_numbered(layer: Layer) -> bool:
    return layer.kind == "rows" and are_numbered(layer.points.labels)


def _lead(layer: Layer) -> str:
    if layer.kind == "variables":
        return "higher"
    return "the supplementary" if layer.is_supplementary and layer.source else ""


def reading_guide(maps: Sequence[Map]) -> Iterator[str]:
    """Give a sentence or two for each kind of thing that is drawn."""
    layers = [layer for picture in maps for layer in picture.layers]
    kinds = {layer.kind for layer in layers}
    yield (
        "The dashed lines cross at the average. The farther out a point lies, the more it differs from that. "
        "One near the centre is either ordinary, or differs in a way that these axes do not show."
    )
    if any(layer.points.z_scores is not None for layer in layers):
        yield "Categories lie near each other when the same individuals tend to have both."
    rows = next((layer for layer in layers if layer.kind in ("rows", "individuals")), None)
    columns = next((layer for layer in layers if layer.kind == "columns" and layer.points.z_scores is None), None)
    if rows is not None:
        yield f"Two {rows.plural} that lie near each other are alike."
    if rows is not None and columns is not None:
        yield (
            f"If {rows.singular} and {columns.singular} lie in the same direction from the centre, they go together "
            "more than is usual, and in opposite directions less. Go by that, more than by the distance between them."
        )
    if "means" in kinds:
        yield "A name in bold marks the average of its group or category."
    if "variables" in kinds:
        yield (
            "An arrow points to where its variable is higher, and the longer it is, the better the map shows that "
            "variable. Long arrows that point the same way belong to variables that rise together."
        )
    if any(entry.ends for layer in layers for entry in layer.codebook.entries.values()):
        yield "The arrow of a rating points towards the answer that its label ends with."
    if any(layer.is_supplementary and not layer.are_centroids for layer in layers):
        yield "Hollow markers and dashed arrows are supplementary: added afterwards, they did not shape the axes."
    yield from _verdict_guide(maps[0])


def _verdict_guide(picture: Map) -> Iterator[str]:
    tested = [layer.is_doubted for layer in picture.layers if layer.source and layer.is_doubted is not None]
    how = "by a test that allows for the number of points, and is not confined to the axes that are drawn"
    if any(doubted.any() for doubted in tested):
        yield f"A point with a pale label is not shown to differ from the average, {how}. Read little into it."
    elif tested:
        yield f"Every point that was tested differs from the average, {how}."
    if picture.regions and picture.regions.point_sets:
        yield "A confidence region shows how far its point might move in another sample. It is no test of the point."
