"""The colour, shape and size of everything on a map, for the figure and the report alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, members
from ordinate.show.maps.layers import REST, Groups, Layer, Stops
from ordinate.show.maps.map import Map
from ordinate.show.shortening import shortened, shortened_apart

# Okabe and Ito's colours without the yellow, then three of Paul Tol's: both sets are made for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#555555")
INK, MUTED, GREY, FAINT = "#222222", "#666666", "#a3a9b0", "#d5d8dc"
GRADIENT = "viridis"
DOUBTED_INK, DOUBTED_OPACITY = "#858b92", 0.4
"""A point that failed its test has a pale label, marker and region."""
_MOST_AVOIDED = 300
_SHADES = (0.0, -0.45, 0.5, -0.7)
"""Once the shapes have run out, the palette comes round again, mixed with this much white or, if negative, black."""
_SHAPES = {
    "rows": ("circle", "plus", "star"),
    "individuals": ("circle", "plus", "star"),
    "means": ("square",),
    "columns": ("triangle", "square", "diamond"),
    "variables": ("arrow",),
}


@dataclass(frozen=True, eq=False)
class Series:
    """One group of one layer: the points behind one entry of the legend."""

    layer: int
    group: int
    members: Codes
    heading: str
    name: str
    colour: str
    shape: str
    is_hollow: bool

    @property
    def ink(self) -> str:
        """The colour, dark enough to read as text."""
        return _shaded(self.colour, 102 / max(brightness(_rgb(self.colour)), 102) - 1)


def brightness(rgb: Vector) -> float:
    return float(rgb @ [0.2126, 0.7152, 0.0722])


def _rgb(colour: str) -> Vector:
    return np.array(list(bytes.fromhex(colour[1:])))


def _shaded(colour: str, white: float) -> str:
    mixed = _rgb(colour) * (1 - abs(white)) + 255 * max(white, 0)
    return f"#{mixed.round().astype(np.uint8).tobytes().hex()}"


def series_of(picture: Map) -> dict[tuple[int, int], Series]:
    """Split the map into its series, by layer and group."""
    # Colour means one thing at a time: where it shows the rows' groups, all else is black.
    is_taken = any(layer.colouring and layer.kind != "columns" for layer in picture.layers)
    return {
        (series.layer, series.group): series
        for at, layer in enumerate(picture.layers)
        for series in _split(at, layer, _plain_colour(layer, is_taken, len(picture.layers) == 1))
    }


def _plain_colour(layer: Layer, is_taken: bool, is_alone: bool) -> str:
    if layer.kind == "individuals" or (is_taken and layer.kind == "rows"):
        return PALETTE[0] if is_alone else GREY
    return INK if is_taken or layer.kind == "variables" else PALETTE[{"columns": 1, "means": 2}.get(layer.kind, 0)]


def _split(at: int, layer: Layer, plain: str) -> Iterator[Series]:
    colouring, shapes = layer.colouring, _SHAPES["individuals" if layer.follows_rows else layer.kind]
    names = colouring.names if isinstance(colouring, Groups) else (layer.legend_title,)
    rest = colouring.rest if isinstance(colouring, Groups) else "(missing)"
    heading = (colouring.title or layer.title) if isinstance(colouring, Groups) else ""
    parts, short = members(layer.codes - REST, len(names) + 1), shortened_apart([*names, rest])
    for group, name in (*enumerate(names), (REST, rest)):
        if len(positions := parts[group - REST]):
            turn, hue = divmod(max(group, 0), len(PALETTE))
            lap, turn = divmod(turn, len(shapes))
            own = _shaded(PALETTE[hue], _SHADES[lap % len(_SHADES)])
            colour = GREY if group == REST else own if heading else MUTED if colouring else plain
            texts = shortened(heading), short[name]
            shape = "circle" if isinstance(layer, Stops) else shapes[turn]
            yield Series(at, group, positions, *texts, colour, shape, layer.is_supplementary)


def legend_of(picture: Map, series: dict[tuple[int, int], Series]) -> dict[str, list[Series]]:
    """The entries under each heading, those with no heading first."""
    sections: dict[str, list[Series]] = {"": []}
    for entry in series.values():
        if leader_of(picture, series, entry) is entry and not _is_mean_of_rows(picture.layers[entry.layer]):
            *above, heading = _legend_headings(picture.layers[entry.layer], entry.heading)
            sections |= {line: [] for line in above}
            sections.setdefault(heading, []).append(entry)
    return sections


def _legend_headings(layer: Layer, heading: str) -> list[str]:
    """Rows that are listed by their groups or their trails still say what they are, in one line or two."""
    if layer.kind not in ("rows", "individuals") or heading in ("", shortened(layer.title)):
        return [heading]
    title = shortened(layer.title)
    return [f"{title}, by", heading] if layer.has_trail is None else [f"{title}, with trails"]


def _is_mean_of_rows(layer: Layer) -> bool:
    return layer.follows_rows and layer.has_trail is None


def leader_of(picture: Map, series: dict[tuple[int, int], Series], own: Series) -> Series:
    """The series whose entry in the legend stands for this one: means go with their rows, and trails with points."""
    layer = picture.layers[own.layer]
    leaders = [0] if _is_mean_of_rows(layer) else []
    if isinstance(layer, Stops) or layer.has_trail is not None:
        leaders = [at for at, other in enumerate(picture.layers) if other.has_trail is not None]
    return next((series[at, own.group] for at in leaders if (at, own.group) in series), own)


def diameters(picture: Map, at: int) -> Vector:
    """Give the diameters of a layer's markers, in points."""
    layer = picture.layers[at]
    if isinstance(layer, Stops):
        return np.full(len(layer), 3.2)
    if picture.size_by_mass and layer.kind in ("rows", "columns"):
        heaviest = max(other.points.weights.max() for other in picture.layers if other.kind in ("rows", "columns"))
        return np.asarray(np.maximum(20 * np.sqrt(layer.points.weights / heaviest), 2.0))
    usual = 9.0 if layer.follows_rows else 5.0 if layer.kind == "individuals" else 6.5
    return np.full(len(layer), np.clip(usual * (150 / len(layer)) ** 0.2, 1.2, usual))


def opacity(picture: Map, at: int) -> float:
    """The more points a layer has, the fainter are those with no label, so that density shows."""
    layer = picture.layers[at]
    most = 0.75 if layer.kind == "individuals" else 0.45
    return float(np.clip(most * (300 / len(layer)) ** 0.25, 0.18, most))


def ink_of(layer: Layer, position: int, series: Series) -> str:
    """Give the colour of a point's label."""
    return DOUBTED_INK if layer.doubts(position) else series.ink


def is_background(layer: Layer) -> bool:
    """Whether labels may cover a layer's markers, as they may those of individuals or of any crowd."""
    return layer.kind not in ("rows", "columns") or len(layer) > _MOST_AVOIDED


def obstacles(picture: Map) -> tuple[Matrix, Matrix]:
    """The unlabelled markers and the arrows, which labels keep off if they can."""
    layers = zip(picture.layers, picture.labelled, strict=True)
    markers = picture.places(~labelled & (not is_background(layer)) for layer, labelled in layers)
    return markers, np.reshape(
        [curve.xy for curve in picture.curves if curve.role in ("arrow", "move", "pointer")], (-1, 2, 2)
    )
