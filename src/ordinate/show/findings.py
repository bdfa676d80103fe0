"""What a report says before its tables: how far to trust the axes, what lies at their ends, and how to read the map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Mask
from ordinate.messages import phrase
from ordinate.ordination.points import dims
from ordinate.ordination.result import Ordination
from ordinate.show.description import Description
from ordinate.show.importance import ends
from ordinate.show.layers import Layer
from ordinate.show.maps import Map
from ordinate.show.sections import shown_percentages
from ordinate.show.summary import Section

_LEVEL = 0.05
_STABLE = 0.9
_NEAR_TIE = 0.9
_MOST_AXES = 10
_PLACES = (("On the left", "on the right"), ("At the bottom", "at the top"))
_UNDRAWN = ("At its negative end", "at its positive end")
_ORDER = {"means": 0, "rows": 1, "individuals": 1, "columns": 1, "variables": 2}


@dataclass(frozen=True)
class End:
    place: str
    names: list[tuple[str, list[str]]]
    """For each layer that has any there, the words that lead up to its names, and these."""


@dataclass(frozen=True)
class AxisReading:
    title: str
    ends: tuple[End, ...]


def readings(picture: Map) -> list[AxisReading]:
    """The drawn axes and then the others, each by the points that the picture has at its ends."""
    others = [axis for axis in range(min(len(picture.axes), _MOST_AXES)) if axis not in picture.shown_axes]
    places = dict(zip(picture.shown_axes, _PLACES, strict=False)) | dict.fromkeys(others, _UNDRAWN)
    layers = sorted(picture.layers, key=lambda layer: (layer.is_supplementary, _ORDER[layer.kind]))
    layers = [layer for layer in layers if layer.is_named and not _is_numbered(layer)] or layers
    most, found = 2 if len(layers) > 2 else None, []
    for axis, sides in places.items():
        named = [(layer, _undoubted(picture, layer, ends(layer, axis))) for layer in layers if layer.is_named]
        both = (
            End(place, [(_lead(layer), list(map(layer.text, at[side][:most]))) for layer, at in named if len(at[side])])
            for side, place in enumerate(sides)
        )
        found.append(AxisReading(picture.axes[axis].title, tuple(both)))
    return found


def _is_numbered(layer: Layer) -> bool:
    """Rows that have only their numbers tell a reader nothing. Years are names."""
    labels = layer.points.labels
    return layer.kind == "rows" and all(str(label).isdecimal() and len(str(label)) < 4 for label in labels[:20])


def _undoubted(picture: Map, layer: Layer, sides: Sequence[Codes]) -> Sequence[Codes]:
    """Without the supplementary points that the bootstrap's stricter test does not tell from the average."""
    spread = picture.regions and picture.regions.spreads.get(layer.source)
    if not spread or not layer.is_supplementary or "distinct" not in spread.table:
        return sides
    return [side[spread.table["distinct"].to_numpy()[side]] for side in sides]


def _lead(layer: Layer) -> str:
    if layer.kind == "variables":
        return "higher"
    return "the supplementary" if layer.is_supplementary and layer.source else ""


def trust(ordination: Ordination, description: Description, drawn: list[int], checks: Sequence[Section]) -> list[str]:
    """How much the `drawn` axes show, and what the tables of tests and of the bootstrap say of the axes."""
    tables = [check.table for check in checks if check.table is not None and len(check.table)]
    by_axis = [table for table in tables if list(table.index) == dims(len(table))]
    tests = [table for table in by_axis if "p_value" in table or "p" in table]
    stabilities = [table["stability"] for table in by_axis if "stability" in table]
    sentences = list(_share(ordination, description, drawn))
    for table in tests[:1]:
        sentences += _tested(table)
    sentences += _stable(stabilities[0], drawn) if stabilities else _near_tie(ordination, drawn)
    if not tests and not any(check.is_verdict for check in checks):
        remedy = phrase("ordinate.permutation_test", "--resamples 999")
        sentences.append(f"The axes were not tested against chance; {remedy} does that.")
    return sentences


def _share(ordination: Ordination, description: Description, drawn: list[int]) -> Iterator[str]:
    share = shown_percentages(ordination, description.shares)[drawn].sum()
    if not description.axis_titles and np.isfinite(share):
        yield f"The map shows {share:.1f}% of the {description.whole}."


def _tested(table: pd.DataFrame) -> Iterator[str]:
    p_values = table["p_value" if "p_value" in table else "p"].to_numpy()
    if (real := (table["verdict"] == "real").to_numpy() if "verdict" in table else p_values <= _LEVEL).any():
        p = f"p {'=' if np.ptp(p_values[real]) == 0 else '≤'} {p_values[real].max():.2g}"
        yield f"{_subject(real, 'stands', 'stand')} out from chance ({p})."
    if (weak := ~real & np.isfinite(p_values)).any():
        p = f"p {'=' if weak.sum() == 1 else '≥'} {p_values[weak].min():.2g}"
        yield f"{_subject(weak, 'is', 'are')} not shown to be more than chance ({p}), so read little into that."
    if (untested := ~real & ~weak).any():
        yield f"{_subject(untested, 'was', 'were')} not tested."


def _stable(stability: pd.Series, drawn: list[int]) -> Iterator[str]:
    is_drawn = np.isin(np.arange(len(stability)), drawn)
    if (stable := is_drawn & (stability.to_numpy() >= _STABLE)).any():
        yield f"{_subject(stable, 'keeps its', 'keep their')} direction when the data are resampled."
    if (unstable := is_drawn & ~stable).any():
        yield (
            f"{_subject(unstable, 'turns', 'turn')} when the data are resampled: "
            "rely on where points lie on the map more than on such an axis alone."
        )


def _near_tie(ordination: Ordination, drawn: list[int]) -> Iterator[str]:
    last, spectrum = max(drawn), ordination.spectrum
    if last + 1 < len(spectrum) and spectrum[last] >= spectrum[last + 1] > _NEAR_TIE * spectrum[last] > 0:
        yield f"Dimension {last + 2}, which is not drawn, is nearly as strong as dimension {last + 1}."


def _subject(axes: Mask, singular: str, plural: str) -> str:
    *others, last = (np.flatnonzero(axes) + 1).tolist()
    if not others:
        return f"Dimension {last} {singular}"
    is_run = len(others) > 1 and last - others[0] == len(others)
    return f"Dimensions {f'{others[0]} to' if is_run else ', '.join(map(str, others)) + ' and'} {last} {plural}"


def reading_guide(maps: Sequence[Map]) -> Iterator[str]:
    """A sentence or two for each kind of thing that is drawn."""
    layers = [layer for picture in maps for layer in picture.layers]
    kinds = {layer.kind for layer in layers}
    yield (
        "The dashed lines cross at the average. The farther out a point lies, the more it differs from that. "
        "One near the centre is either ordinary, or differs in a way that these axes do not show."
    )
    if any(layer.points.z_scores is not None for layer in layers):
        yield "Categories lie near each other when the same individuals tend to have both."
    if kinds & {"rows", "individuals"}:
        yield f"{'Rows' if 'rows' in kinds else 'Individuals'} that lie near each other are alike."
    if any(layer.kind == "columns" and layer.points.z_scores is None for layer in layers) and len(kinds) > 1:
        yield (
            "A row and a column that lie in the same direction from the centre go together more than is usual, and in "
            "opposite directions less. Go by that, more than by the distance between the two."
        )
    if "means" in kinds:
        yield "A name in bold marks the average of its group or category."
    if "variables" in kinds:
        yield (
            "An arrow points to where its variable is higher, and the longer it is, the better the map shows that "
            "variable. Long arrows that point the same way belong to variables that rise together."
        )
    if any(layer.is_supplementary for layer in layers):
        yield "Hollow markers and dashed arrows are supplementary: added afterwards, they did not shape the axes."
    if any(curve.role == "region" for curve in maps[0].curves):
        yield (
            "A confidence region shows how far its point might move in another sample. If it covers the centre, "
            "the point is not shown to differ from the average."
        )
